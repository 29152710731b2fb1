import numpy as np
import pytest
from scipy import ndimage

from keepform.synthesis.shiftmap.arranging import Arrangement
from keepform.synthesis.shiftmap.bending import bends_of
from keepform.synthesis.shiftmap.canvas import Canvas
from keepform.synthesis.shiftmap.collage import Collage
from keepform.synthesis.shiftmap.outpainting.extension import Extension
from keepform.synthesis.shiftmap.outpainting.stock import Stock
from keepform.synthesis.shiftmap.outpainting.surround import Surround
from keepform.synthesis.shiftmap.patching import patches_for
from keepform.synthesis.shiftmap.rendering import render
from keepform.synthesis.shiftmap.seams import IN_PLACE, WHOLE_ONLY
from keepform.synthesis.shiftmap.toning import smoothing, unbanding
from keepform.synthesis.source import Source

Y, X = np.mgrid[:120, :160]


def surround_of(source, kept, corner):
    return Surround.of(Stock(source, np.zeros((1, 1)), np.zeros((1, 1))), kept, corner)


def source_of(grey, grain=0.003):
    grey = grey + np.random.default_rng(0).normal(0, grain, grey.shape)
    return Source(grey.clip(0, 1)[..., None].astype(np.float32), 1)


def halves(source, left, right, **settings):
    canvas = Canvas(source, source.shape, **settings)
    return Collage(canvas, canvas.level(source.shape), (X >= 80).astype(np.int32), np.array([left, right], np.int32))


@pytest.fixture(scope="module")
def shore():
    return source_of(np.where(Y < 60, 0.8, 0.3))


def horizon(picture):
    """Its height in each column, to a fraction of a pixel."""
    column = picture[48:72, :, 0]
    return 48 + ((column - column[-1]) / (column[0] - column[-1])).sum(0)


def test_a_stepped_line_meets_across_a_seam(shore):
    collage = halves(shore, [0, 0, 0, 0, 0], [4, -30, 0, 0, 0])
    assert np.ptp(horizon(render(collage, full=False))[[74, 86]]) > 3
    assert np.ptp(horizon(render(collage))[74:87]) < 1


def test_a_line_that_already_meets_is_not_bent(shore):
    assert not bends_of(halves(shore, [0, 0, 0, 0, 0], [0, -30, 0, 0, 0]))


def test_texture_is_not_bent():
    assert not bends_of(halves(source_of(np.full(X.shape, 0.5), 0.15), [0, 0, 0, 0, 0], [4, -30, 0, 0, 0]))


@pytest.mark.parametrize(("right", "settings"), [(IN_PLACE, {"kept": X < 76}), (WHOLE_ONLY, {})])
def test_what_is_kept_and_the_subject_stay_straight_while_the_other_side_gives_way(shore, right, settings):
    collage = halves(shore, [0, 0, 0, 0, right], [4, -30, 0, 0, 0], **settings)
    assert list(bends_of(collage)) == [1]
    assert np.abs(horizon(render(collage))[:87] - 60).max() < 1


def test_a_crease_is_smoothed_in_a_calm_place_only():
    crease = (0.5 + 0.004 * np.abs(X - 79.5))[..., None].astype(np.float32)

    def change(grain, **settings):
        source = source_of(np.full(X.shape, 0.5), grain)
        return smoothing(halves(source, [0, 0, 0, 0, 0], [0, -30, 0, 0, 0], **settings), crease)

    def sharpness(picture):
        return np.abs(np.diff(picture[60, 60:100, 0], 2)).max()

    assert sharpness(crease + change(0.003)) < 0.4 * sharpness(crease)
    assert np.abs(change(0.003)[:, :55]).max() < 1e-5
    assert np.abs(change(0.2)).max() < 0.05 * np.abs(change(0.003)).max()
    assert not change(0.003, kept=X < 76)[:, :76].any()


@pytest.mark.parametrize("barred", [False, True])
def test_the_search_finds_the_place_where_two_pieces_truly_meet_unless_it_is_barred(barred):
    grey = np.random.default_rng(1).uniform(0.2, 0.8, X.shape)
    grey[40:80, 10:50] = np.hstack([grey[40:80, 60:80], grey[40:80, 110:130]])
    collage = halves(source_of(grey), [0, 0, 0, 0, 0], [0, 30, 0, 0, 0], barred=(np.abs(X - 30) < 20) & barred)
    shifts = [tuple(shift) for shift in patches_for(collage, np.array([60, 80]), 10, 3)]
    assert len(set(shifts) - {(0, 0), (0, 30)}) == 3
    assert (shifts[0] == (0, -50)) != barred


@pytest.mark.parametrize("spots", [0, 2])
def test_polishing_covers_a_plain_seam_with_the_piece_that_joins_both_sides(spots):
    grey = ndimage.gaussian_filter(np.random.default_rng(1).normal(0.5, 0.8, X.shape), 2)
    grey[:, 10:50] = np.hstack([grey[:, 60:80], grey[:, 110:130]])
    source = source_of(grey, 0)
    collage = halves(source, [0, 0, 0, 0, 0], [0, 30, 0, 0, 0])
    draft = source.features(X.shape)[*collage.positions()]
    arrangement = Arrangement(collage.canvas, draft, np.random.default_rng(0), side=200, fidelity=4)
    arrangement.collage = collage
    arrangement.polish(spots)
    assert ((collage.positions()[1, :, 78:82] == np.arange(28, 32)).mean() > 0.9) == bool(spots)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_thin_band_of_sky_extended_upwards_holds_no_ground(seed):
    rng, sky = np.random.default_rng(seed), Y < 12
    ground = np.array([0.4, 0.45, 0.3]) + rng.normal(0, 0.08, (120, 160, 1))
    source = Source(np.where(sky[..., None], (0.6, 0.7, 0.9), ground).clip(0, 1).astype(np.float32), 3)
    kept = np.pad(np.ones_like(sky), [(60, 0), (0, 0)])
    plain = Canvas(source, kept.shape, kept=kept, origin=(60, 0), gravity=1.2)
    surround = surround_of(source, kept, (60, 0))
    # A draft that wavers between sky and ground.
    draft = sum(np.pad(source.features(X.shape), [(60, 0), (0, 0), (0, 0)], way) for way in ("edge", "reflect")) / 2

    def ground_above(kind, canvas):
        return (render(kind(canvas, draft, rng, 70, 0.6).collage)[:60, :, 2] < 0.75).mean()

    assert ground_above(Extension, surround) < 0.01 < 0.2 < ground_above(Arrangement, plain)


def test_a_mark_on_the_floor_stays_hidden_while_seams_are_refined():
    y, x = np.mgrid[:300, :400]
    rng = np.random.default_rng(0)
    grey = 0.6 + ndimage.gaussian_filter(rng.normal(0, 0.1, y.shape), 1) - 0.4 * (np.hypot(y - 260, x - 200) < 6)
    source, kept = source_of(grey), np.pad(np.ones(y.shape, bool), [(0, 200), (200, 200)])
    draft = np.broadcast_to(source.features((30, 40)).mean((0, 1)), (50, 80, 2))
    extension = Extension(surround_of(source, kept, (0, 200)), draft, rng, 90, 0.4)
    extension.polish(20)
    assert ndimage.label(ndimage.gaussian_filter(render(extension.refined())[..., 0], 2) < 0.4)[1] == 1


def test_bands_above_the_photo_are_evened_out_and_calm_over_busy_rows_is_left_alone():
    busy = (Y >= 60) * np.random.default_rng(0).normal(0, 0.2, Y.shape)
    source, kept = source_of(0.4 + Y / 300 + busy), np.pad(np.ones_like(X, bool), [(60, 0), (0, 0)])
    canvas, rows = Canvas(source, kept.shape, kept=kept, origin=(60, 0)), np.arange(180)[:, None].repeat(160, 1)

    def above(labels, shifts):
        pieces = np.int32([[shift, 0, 0, 0, 0] for shift in (-60, *shifts)])
        collage = Collage(canvas, canvas.level(X.shape), np.int32(labels * ~kept), pieces)
        picture = source.pixels[*collage.positions()]
        return picture[:50], (picture + unbanding(collage, picture))[:50]

    before, after = above(1 + rows // 20, (0, -20, -40))
    assert after.mean(1).std() < before.mean(1).std() / 2
    before, after = above(1 + (rows > 45), (0, 40))
    assert np.abs(after - before).max() < 0.1
