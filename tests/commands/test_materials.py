import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from scipy.stats import qmc
from skimage import data, morphology

import keepform
from keepform.files.reading import read_picture
from keepform.operations.generate import Generate
from keepform.operations.tiles.material import material_of
from keepform.perception.analysis.models import chosen_models
from keepform.scene.scene import Scene
from keepform.synthesis.materials.light import evenly_lit, tamed
from keepform.synthesis.materials.normals import carried_normals, is_normal_map
from keepform.synthesis.materials.paths import cheapest_path
from keepform.synthesis.materials.perspective import View, view_of
from tests.commands.test_reframe import analysed_as

Y, X = np.mgrid[:160, :180].astype(float)
GRAVEL = data.gravel()[:256:2, :256:2]
CLOCKWISE = View(np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]))


def studs(x=X, y=Y, across=(23.4, 0), down=(11.7, 19.3)):
    """Heights from 0 to 1 of round studs on a lattice, each 6 px in radius."""
    basis = np.transpose([across, down])
    cells = np.dstack([x, y]) @ np.linalg.inv(basis).T
    return np.clip(6.5 - np.linalg.norm((cells - np.rint(cells)) @ basis.T, axis=2), 0, 1)


def photo_of(heights):
    return np.uint8(70 + 110 * heights + np.random.default_rng(0).normal(0, 4, heights.shape))


def normals_of(heights, green=1):
    down, across = np.gradient(ndimage.gaussian_filter(heights, 1.2))
    vectors = np.dstack([-4 * across, 4 * green * down, np.ones_like(down)])
    return (vectors / np.linalg.norm(vectors, axis=2, keepdims=True) + 1) / 2


def stud_areas(tile):
    """Of the studs in 2 x 2 copies, but for those that the outer frame cuts."""
    parts, _ = ndimage.label(np.tile(tile, (2, 2)) > 125)
    cut = np.unique(np.concatenate([parts[[0, -1]].ravel(), parts[:, [0, -1]].ravel(), [0]]))
    return np.delete(np.bincount(parts.ravel()), cut)


@pytest.mark.parametrize("size", [None, (301, 215)])
def test_studs_in_perspective_stay_whole_and_on_their_lattice(size):
    depth = 1 + 0.0009 * (Y - 80)
    photo = photo_of(studs((X - 90) / depth, (Y - 80) / depth))
    tile = keepform.generate(photo, 1, tile=True, size=size)[0].pixels
    areas = stud_areas(tile)
    assert np.allclose(areas, np.pi * 6**2, rtol=0.35 if size else 0.2)  # whole periods are scaled to a given size
    assert len(areas) > 0.75 * 4 * tile.size / (23.4 * 19.3)
    if size:
        assert tile.shape == size[::-1]


@settings(max_examples=4)
@given(st.floats(19, 28), st.floats(19, 28), st.floats(-0.3, 0.3), st.floats(0, 3))
def test_studs_on_any_lattice_stay_whole(width, height, shear, angle):
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    photo = photo_of(studs(across=turn @ (width, 0), down=turn @ (shear * width, height)))
    assert np.allclose(stud_areas(keepform.generate(photo, 1, tile=True)[0].pixels), np.pi * 6**2, rtol=0.2)


@pytest.mark.parametrize("cyclic", [False, True])
def test_the_cheapest_path_follows_a_planted_one_that_wanders_and_drifts(cyclic):
    columns, across = [2, 2, 3, 4, 4, 3, 2, 2], [1, 2, 2, 3, 3, 2, 2, 2]
    costs = np.random.default_rng(0).uniform(1, 2, (8, 6, 3, 5)).astype(np.float32)
    planted = {(row, column, 1, across[row]) for row in range(8) for column in (columns[row - 1], columns[row])}
    costs[*np.transpose([*planted])] = 0.01
    path = cheapest_path(costs, cyclic, 0.1, 100)
    assert len({*map(tuple, path.tolist())} - planted) <= cyclic and {*path[:, 0]} == {*range(8)}


def test_a_grid_in_perspective_is_seen_straight_on_and_gravel_is_left_alone():
    y, x = np.indices((300, 300)) - 149.5
    u, v = np.array([x + 0.08 * y, y - 0.08 * x]) / (1 + 0.001 * y)
    grid = np.float32(np.maximum(np.cos(u / 5), np.cos(v / 5)).clip(0) ** 8)[..., None]
    flat = view_of(grid).of(grid)[50:-50, 50:-50, 0]
    assert flat[:, flat.mean(0) > 0.9].min() > 0.5 and flat[flat.mean(1) > 0.9].min() > 0.5
    assert view_of(np.float32(GRAVEL / 255)[..., None]).homography is None


def test_the_cracks_between_plates_do_not_stop_dead():
    places = qmc.PoissonDisk(2, radius=0.075, rng=np.random.default_rng(0)).fill_space() * 300
    first, second = np.sort(np.linalg.norm(np.indices((300, 300)).T[:, :, None] - places, axis=3))[..., :2].T
    photo = photo_of((second - first - 2).clip(0, 1))

    def loose_ends(pixels):
        lines = morphology.skeletonize(np.pad(pixels, 20, "wrap") < 125)
        return (lines & (ndimage.convolve(np.uint8(lines), np.ones((3, 3))) == 2))[20:-20, 20:-20].sum()

    assert loose_ends(keepform.generate(photo, 1, tile=True, keep_light=True)[0].pixels) <= 4 < 20 < loose_ends(photo)


def test_courses_run_on_where_their_joints_are_irregular():
    rng, course = np.random.default_rng(0), (Y // 13.3).astype(int)
    joints = rng.random((course.max() + 1, 180)) < 0.02
    photo = photo_of(np.maximum(np.clip(2 - np.abs(Y % 13.3 - 2), 0, 1), joints[course, X.astype(int)]))
    tile = keepform.generate(photo, 1, tile=True, size=(260, 200))[0].pixels
    beds = np.flatnonzero(tile.mean(1) > 150)
    assert len(beds) >= 15
    assert ndimage.maximum_filter1d(tile, 3, 0, mode="wrap")[beds].min() > 130


def test_maps_share_the_arrangement_at_their_own_depth_and_replay(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(GRAVEL).convert("RGB").save("stone.png")
    cv2.imwrite("normal.png", np.uint16(np.rint(65535 * normals_of(GRAVEL / 255)))[..., ::-1])
    Image.fromarray(np.dstack([255 - GRAVEL, GRAVEL, GRAVEL, 0 * GRAVEL])).save("packed.png")
    flags = "-n 1 --tile --size 200x150 --map normal.png --map packed.png --sheet s.png"
    run = cli("generate", "stone.png", *flags.split())
    paths = [f"out/stone-seed0-0{name}.png" for name in ("", "-normal", "-packed")]
    assert run.out.split() == [*paths, "s.png"]
    colour, normal, packed = (read_picture(path, packed=True).pixels for path in paths)
    assert (normal.dtype, normal.shape, packed.dtype, packed.shape) == (
        np.uint16,
        (150, 200, 3),
        np.uint8,
        (150, 200, 4),
    )
    assert np.corrcoef(colour[..., 0].ravel(), packed[..., 0].ravel())[0, 1] < -0.95
    assert np.abs(packed[..., :2].sum(2) - 255.0).max() <= 1
    assert np.abs(np.linalg.norm(normal / 32767.5 - 1, axis=2) - 1).max() < 1e-3
    expected = normals_of(np.tile(colour[..., 0], (3, 3)) / 255)[150:300, 200:400]
    assert min(np.corrcoef(normal[..., k].ravel(), expected[..., k].ravel())[0, 1] for k in (0, 1)) > 0.9
    assert np.array_equal(np.asarray(Image.open("s.png"))[6:456, 6:606], np.tile(colour, (3, 3, 1)))
    assert np.array_equal(keepform.replay(paths[1]).pixels, normal)


def test_a_data_map_is_never_levelled():
    steps = np.uint8(np.where(np.arange(128) < 64, 40, 200) + 0 * GRAVEL)
    tile = keepform.generate(GRAVEL, 1, tile=True, maps=[steps])[1].pixels
    assert (tile.min(), tile.max()) == (40, 200)
    assert np.isin(tile, (40, 200)).mean() > 0.8


@pytest.mark.parametrize("green", [1, -1])
def test_normals_turn_with_their_picture_in_either_convention(green):
    heights = GRAVEL / 255
    turned = carried_normals(np.float32(normals_of(heights, green)), CLOCKWISE.of, CLOCKWISE)
    assert np.abs(turned - normals_of(np.rot90(heights, -1), green)).max() < 1e-4


def test_normals_stay_square_to_grooves_that_a_view_shears_upright():
    view = View(np.array([[1, -0.3, 0], [0, 1, 0], [0, 0, 1]]))
    normals = np.float32(normals_of(np.sin((X - 0.3 * Y) / 4)))
    across, down = (2 * carried_normals(normals, view.of, view)[40:-40, 40:-40, :2] - 1).std((0, 1))
    assert down < 0.02 * across


def test_uneven_light_is_evened_out_unless_it_is_kept():
    photo = np.uint8(photo_of(studs()) * (0.45 + X / 200))
    even, kept = (keepform.generate(photo, 1, tile=True, keep_light=keep)[0].pixels for keep in (False, True))
    source, even, kept = (x[ndimage.maximum_filter(x, 15) == x].std() for x in (photo, even, kept))  # the studs' tops
    assert even < 0.15 * source and kept > 0.3 * source


def test_a_constant_blue_stays_so_while_the_normals_turn():
    heights = GRAVEL / 255
    for blue in (0, 0.5, 1):
        normals = np.float32(normals_of(heights) * (1, 1, 0) + (0, 0, blue))
        turned = carried_normals(normals, CLOCKWISE.of, CLOCKWISE)
        assert is_normal_map(normals) and (turned[..., 2] == blue).all()
        assert np.abs(turned - normals_of(np.rot90(heights, -1)))[..., :2].max() < 1e-4


def test_blotches_of_colour_are_evened_out():
    y, x = np.indices(GRAVEL.shape)
    tint = 35 * np.sin(x / 14)[..., None] * np.cos(y / 17)[..., None] * (1, -1, 1)
    photo = np.uint8(70 + GRAVEL[..., None] / 2 + tint)
    tile = keepform.generate(photo, 1, tile=True, maps=[GRAVEL])[0].pixels
    before, after = (np.std(one[..., 0] - np.float32(one[..., 1])) for one in (photo, tile))
    assert after < 0.15 * before


def test_pebbles_keep_their_own_colours():
    rng = np.random.default_rng(0)
    places, colours = rng.uniform(0, 200, (50, 2)), rng.uniform(0.2, 0.8, (50, 3)).astype(np.float32)
    nearest = np.linalg.norm(np.indices((200, 200)).T[:, :, None] - places, axis=3).argmin(2)
    photo = colours[nearest]
    assert np.ptp(evenly_lit(photo, 3), axis=2).mean() > 0.8 * np.ptp(photo, axis=2).mean()


def test_blurred_parts_and_a_slanted_groove_are_left_out():
    y, x = np.indices((256, 256))
    grain = 140 + 14 * np.random.default_rng(0).standard_normal(y.shape)
    photo = np.where(y < 150, grain, ndimage.gaussian_filter(grain, 2)) - 90 * (np.abs(x - 150 - y / 2) < 3)
    tile = np.float32(keepform.generate(np.uint8(photo), 1, tile=True, keep_light=True)[0].pixels)
    detail = ndimage.uniform_filter(np.abs(tile - ndimage.uniform_filter(tile, 3)), 15)
    assert detail.min() > 0.5 * np.median(detail)
    assert ndimage.uniform_filter(tile, 4).min() > 110


def test_uneven_grooves_a_little_askew_run_right_round_the_tile():
    rows = Y - 0.05 * X
    grooves = np.any([np.abs(rows - at) < 1.5 for at in (9, 31, 78, 97, 139)], 0)
    tile = keepform.generate(photo_of(1.0 - grooves), 1, tile=True, size=(260, 200), keep_light=True)[0].pixels
    dark = tile < 130
    lines, count = ndimage.label(ndimage.binary_dilation(dark))
    inner = set(range(1, count + 1)) - {*lines[0], *lines[-1]}
    assert len(inner) >= 3 and all((lines == line).any(0).all() for line in inner)


def test_a_tile_from_a_narrow_band_of_focus_says_how_small_it_is():
    grain = 140 + 14 * np.random.default_rng(0).standard_normal((300, 300))
    photo = np.where(np.abs(np.arange(300) - 150)[:, None] < 35, grain, ndimage.gaussian_filter(grain, 2))
    (tile,) = keepform.generate(np.uint8(photo), 1, tile=True, keep_light=True)
    assert "A tile of {}x{} shows".format(*tile.image.size) in tile.report[0] and "give --size" in tile.report[0]


def test_scale_sets_the_size_of_the_studs_and_a_small_tile_tells_of_it():
    photo = photo_of(studs())
    tile = keepform.generate(photo, 1, tile=True, size=(150, 150), scale=0.6)[0].pixels
    assert np.median(stud_areas(tile)) == pytest.approx(np.pi * 3.6**2, rel=0.15)
    assert "give --scale 0.41" in keepform.generate(photo, 1, tile=True, size=(70, 70))[0].report[-1]
    assert "--scale" not in "".join(keepform.generate(photo, 1, tile=True, size=(16, 16))[0].report)  # none is allowed


def test_one_striking_pebble_is_toned_down_and_the_others_are_not():
    rng = np.random.default_rng(0)
    places, colours = rng.uniform(0, 200, (40, 2)), np.float32(rng.uniform(0.3, 0.4, (40, 3)))
    colours[np.linalg.norm(places - 100, axis=1).argmin()] = 0.9, 0.8, 0.1
    photo = colours[np.linalg.norm(np.indices((200, 200)).T[:, :, None] - places, axis=3).argmin(2)]
    even, striking = tamed(photo, 3), photo[..., 0] > 0.8
    assert np.median(np.ptp(even[striking], axis=1)) < 0.4 and np.median(np.abs(even - photo)[~striking]) < 0.005


def test_further_tiles_differ():
    first, second = (one.pixels for one in keepform.generate(GRAVEL, 2, tile=True, size=(100, 100)))
    assert cv2.matchTemplate(np.tile(first, (2, 2)), second, cv2.TM_CCOEFF_NORMED).max() < 0.7


@pytest.mark.parametrize("radius", [14, 29])
def test_a_black_spot_is_left_out_of_every_tile_and_the_studs_keep_their_height(radius):
    y, x = np.mgrid[:240, :240].astype(float)
    photo = np.where(np.hypot(y - 120, x - 120) < radius, 0, photo_of(studs(x, y)) // 4 + 94)
    for tile in keepform.generate(photo, 6, tile="x", keep_light=True):
        assert tile.pixels.min() > 90
        heights = [rows.stop - rows.start for rows, _ in ndimage.find_objects(ndimage.label(tile.pixels > 125)[0])]
        assert np.median(heights) == 12


def test_the_real_critic_passes_gravel_and_doubts_a_tile_of_a_face():
    assert not keepform.generate(data.gravel()[::2, ::2], 1, tile=True, keep_light=True, analysis=True)[0].doubts
    (result,) = keepform.generate(data.astronaut()[::4, ::4], 1, tile=True, keep_light=True, analysis=True)
    assert "Seams may show" in result.doubts[0].text


@pytest.mark.filterwarnings("ignore:Without")
@pytest.mark.parametrize(("label", "is_material"), [("dog", False), ("apple", True)])
def test_a_photo_with_a_figure_is_no_material(label, is_material, toy, monkeypatch):
    analysed_as(monkeypatch, (label, np.hypot(Y[:120, :160] - 70, X[:120, :160] - 50) < 8))
    scene = Scene(read_picture(toy.pixels + len(label)), analysis=chosen_models(True))
    assert bool(material_of(scene, Generate(tile="both"), False, [])) == is_material


@pytest.mark.parametrize("shape", [(16, 16), (16, 300), (70, 33, 4)])
@pytest.mark.parametrize("axes", [True, "y"])
def test_small_odd_and_transparent_photos_tile(shape, axes):
    photo = np.random.default_rng(0).integers(90, 160, shape, np.uint8)
    tile, copy = (one.pixels for one in keepform.generate(photo, 1, tile=axes, maps=[photo]))
    assert tile.shape == copy.shape and np.allclose(np.divide(tile.shape, shape), 0.75, atol=0.25)
    assert 90 <= copy.min() < copy.max() < 160


def test_narrow_strips_tile():
    assert keepform.generate(np.uint8(200 * (np.indices((16, 400)).sum(0) % 9 < 4)), 1, tile=True)[0].pixels.any()
    strip = data.brick()[:120:2, :32:2].copy()
    assert keepform.generate(strip, 1, tile="y", size=(150, 31), maps=[strip])[0].pixels.shape == (31, 150)


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        ("--map toy.png", "--map is for tiles. Add --tile."),
        ("--scale 0.5", "--scale is for tiles"),
        ("--tile --scale 0.05", "--scale 0.05 leaves too little of toy.png"),
        ("--keep-light", "--keep-light is for tiles"),
        ("--tile --map small.png", "--map small.png is 40x30, and toy.png is 160x120"),
        ("--tile --map lost.png", "lost.png"),
        ("--tile --map toy.png --mask mask.png", "Leave out --mask"),
        ("--tile --map toy.png -n 1 -o -", "each --map makes another"),
        ("--tile --map mask.png -n 1 -o taken.png", "taken-mask.png"),
    ],
)
def test_bad_requests_are_refused_before_anything_is_written(flags, problem, toy_files, cli):
    for name in ("small.png", "taken-mask.png"):
        Image.new("L", (40, 30)).save(name)
    run = cli("generate", "toy.png", *flags.split())
    assert (run.status, problem in run.err) == (2, True), run.err
    assert len(list(toy_files.iterdir())) == 4
