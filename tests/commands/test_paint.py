import numpy as np
import pytest
from scipy import ndimage

import keepform
from keepform.errors import InputError
from keepform.imaging.guided import guided
from keepform.operations import paint as painting
from keepform.perception.analysis.analyst import Analyst
from keepform.perception.hub import ENCODER
from keepform.perception.probe import KINDS
from keepform.synthesis.terrain import Terrain

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

Y, X = np.mgrid[:120, :200]
SKY, LAND, GRASS = (150, 185, 235), (130, 90, 60), (70, 140, 40)
GRADIENT = np.dstack([110 + Y, 160 + 0.7 * Y, 235 + 0 * Y])
HILL = (30 + 0.55 * np.abs(X - 50) < Y) & (Y < 58)
MARK = np.hypot(X - 50, Y - 62) < 2.5


@pytest.fixture
def kinds(monkeypatch):
    """The true kinds of surface, in place of the probe's."""
    shares = dict.fromkeys(KINDS, np.zeros(Y.shape, np.float32)) | {
        "sky": np.float32(Y < 50),
        "rock": np.float32(Y >= 50),
    }
    monkeypatch.setattr(painting, "fine_shares", lambda *_: shares)
    monkeypatch.setattr(Analyst, "model", lambda *_: ENCODER)
    monkeypatch.setattr("keepform.scene.judging.Critic", lambda *_: None)
    return shares


@pytest.fixture
def plain(kinds):
    """Rough land with one white stone and a lawn in front, under a sky that pales downwards."""
    grain = np.random.default_rng(0).normal(0, 8, (*Y.shape, 1))
    land = np.where(MARK[..., None], 255, np.where((Y > 85)[..., None], GRASS, LAND) + grain)
    return np.uint8(np.where((Y < 50)[..., None], GRADIENT, land).clip(0, 255))


def painted(photo, where, colour=LAND):
    return np.where(where[..., None], np.uint8(colour), photo)


def land_in(pixels):
    return pixels[..., 2] < 160


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def test_a_painted_hill_is_the_photos_own_land_under_the_same_sky_and_replays(plain, tmp_path):
    result = keepform.paint(plain, edit := painted(plain, HILL), output=tmp_path / "a.png")
    pixels = result.pixels
    assert iou(land_in(pixels) & (Y < 50), HILL & (Y < 50)) > 0.7
    assert pixels[42:50, 42:58, 0].std() > 5
    assert ndimage.label(pixels.min(2) > 225)[1] == 1  # the stone has risen, and is not repeated
    assert np.abs(pixels - GRADIENT)[~ndimage.binary_dilation(HILL | (Y >= 50), iterations=6)].max() < 5
    assert np.array_equal(pixels[:, 160:], plain[:, 160:])
    assert np.array_equal(keepform.replay(tmp_path / "a.png", photo=plain, inputs=[edit]), result)


def test_the_skys_colour_cuts_a_valley(plain):
    valley = (64 - 0.4 * np.abs(X - 140) > Y) & (Y > 44)
    pixels = keepform.paint(plain, painted(plain, valley, SKY)).pixels
    assert iou(~land_in(pixels) & (Y >= 50) & (X > 80), valley & (Y >= 50)) > 0.6


def test_a_whole_sketch_moves_the_skyline_and_the_borders_within_the_land(plain):
    land, lawn = Y > 38 + 0.1 * X, Y > 76
    sketch = painted(painted(painted(plain, Y >= 0, SKY), land), lawn, GRASS)
    pixels = keepform.paint(plain, sketch[::2, ::2]).pixels
    assert pixels.shape == plain.shape
    assert (land_in(pixels) != land).sum() < 0.35 * (land_in(plain) != land).sum()
    assert iou((pixels[..., 1] > pixels[..., 0]) & land_in(pixels), lawn) > 0.92 > iou(Y > 85, lawn)


def test_things_in_front_of_a_hill_stay_put(plain, kinds):
    kinds["thing"] = np.float32((np.abs(X - 50) < 10) & (np.abs(Y - 92) < 12))
    pixels = keepform.paint(plain, painted(plain, HILL)).pixels
    assert np.abs(pixels.astype(int) - plain)[84:100, 44:56].max() <= 1


@pytest.mark.parametrize(
    ("where", "message"),
    [
        (np.hypot(X - 100, Y - 20) < 10, "does not cross the skyline"),
        (np.hypot(X - 100, Y - 90) < 10, "does not cross the skyline"),
        ((np.abs(X - 100) < 10) & (Y > 5) & (Y < 58), "stretched too far"),
    ],
)
def test_paint_that_is_no_hill_is_refused(plain, where, message):
    with pytest.raises(InputError, match=message):
        keepform.paint(plain, painted(plain, where))


@pytest.mark.parametrize("kind", ["water", "plants"])
def test_no_hill_is_made_of_water_or_of_trees(plain, kinds, kind):
    kinds[kind], kinds["rock"] = kinds["rock"], kinds[kind]
    with pytest.raises(InputError, match=f"skyline there is .*{kind}"):
        keepform.paint(plain, painted(plain, HILL))


def test_a_piece_of_a_plain_backdrop_is_pasted_and_no_paint(plain):
    things = [np.hypot(X - x, Y - 80) < 14 for x in (50, 150)]
    photo = np.where(np.any(things, 0)[..., None], plain, np.uint8(255))
    assert keepform.paint(photo, painted(photo, things[0], (255, 255, 255))).pixels[things[0]].min() > 240


def test_land_that_passes_for_sky_far_below_the_skyline_moves_with_the_rest(plain):
    sky, patch = Y < 50, np.hypot(X - 50, Y - 75) < 6
    terrain, pixels = Terrain(sky, np.where(HILL.any(0), HILL.argmax(0), 50) / 120, 0 * sky), np.float32(plain / 255)
    clean, misread = (
        terrain.moved(pixels, np.float32(x)[..., None], 1, np.random.default_rng(0)) for x in (sky, sky | patch)
    )
    assert np.array_equal(clean, misread)


def test_a_photo_without_sky_is_refused(plain, kinds):
    kinds["sky"], kinds["rock"] = 0 * kinds["sky"], kinds["rock"] + kinds["sky"]
    with pytest.raises(InputError, match="No daylit sky"):
        keepform.paint(plain, painted(plain, HILL))


@pytest.mark.parametrize("channels", [[0], [0, 3], [0, 1, 2, 3]])
def test_grey_and_transparent_photos_keep_their_kind(plain, channels):
    photo = np.dstack([plain[..., ::-1], np.uint8(255 * (Y < 118))])[..., channels]
    layer = np.dstack([painted(plain, HILL)[..., [2, 2, 2]], np.uint8(255 * HILL)])
    pixels = keepform.paint(photo, layer).picture.pixels
    assert pixels.shape == photo.shape
    assert pixels[40:46, 44:56, 0].max() < 160


def test_a_sketch_is_refused_without_the_analysis(toy):
    with pytest.raises(InputError, match="--no-analysis"):
        keepform.paint(toy.pixels, np.full((30, 40, 3), LAND, np.uint8))


def test_the_guided_filter_puts_a_blurred_mask_back_on_the_edge():
    edge = np.float32(X > Y)[..., None]
    rough = ndimage.gaussian_filter(edge, (1.5, 1.5, 0))
    assert np.abs(guided(rough[::2, ::2], edge[::2, ::2], 4, edge) - edge).max() < 0.6 * np.abs(rough - edge).max()
