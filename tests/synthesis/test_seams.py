import numpy as np
import pytest
from scipy import ndimage

from keepform.synthesis.contents import Contents
from keepform.synthesis.shiftmap.bending import bends_of
from keepform.synthesis.shiftmap.blend import preview, render
from keepform.synthesis.shiftmap.canvas import Canvas
from keepform.synthesis.shiftmap.defects import visible_seams
from keepform.synthesis.shiftmap.energy import Energy, Term
from keepform.synthesis.shiftmap.features import Access
from keepform.synthesis.shiftmap.labelling import LabelSet, ShiftMap
from keepform.synthesis.shiftmap.moves import rematch
from keepform.synthesis.shiftmap.outpainting.padded import PaddedSource
from keepform.synthesis.shiftmap.polish import covering_shifts, polish
from keepform.synthesis.shiftmap.solver import Search, Solver
from keepform.synthesis.shiftmap.tone import band_correction
from keepform.synthesis.shiftmap.weights import SEAM, outpainting_energy
from keepform.synthesis.source import Source

Y, X = np.mgrid[:120, :160]
MOVES = [rematch]


def outpainting_canvas(source, kept, corner):
    return PaddedSource(source, Contents(), np.zeros((1, 1))).canvas(kept, corner)


def source_of(grey, grain=0.003):
    grey = grey + np.random.default_rng(0).normal(0, grain, grey.shape)
    return Source(grey.clip(0, 1)[..., None].astype(np.float32), 1)


def halves(source, shift, access=Access.ANY, **settings):
    """The left half stays in place, with this `access`, and the right half has this `shift`."""
    canvas, label_set = Canvas(source, source.shape, **settings), LabelSet()
    label_set.add((0, 0), access=access)
    label_set.add(shift)
    return ShiftMap(canvas, canvas.level(source.shape, SEAM), (X >= 80).astype(np.int32), label_set)


@pytest.fixture(scope="module")
def shore():
    return source_of(np.where(Y < 60, 0.8, 0.3))


def horizon(picture):
    """Its height in each column, to a fraction of a pixel."""
    column = picture[48:72, :, 0]
    return 48 + ((column - column[-1]) / (column[0] - column[-1])).sum(0)


def test_a_stepped_line_meets_across_a_seam(shore):
    shift_map = halves(shore, (4, -30))
    assert np.ptp(horizon(preview(shift_map))[[74, 86]]) > 3
    assert np.ptp(horizon(render(shift_map))[74:87]) < 1


def test_a_line_that_already_meets_is_not_bent(shore):
    assert not bends_of(halves(shore, (0, -30)))


def test_texture_is_not_bent():
    assert not bends_of(halves(source_of(np.full(X.shape, 0.5), 0.15), (4, -30)))


@pytest.mark.parametrize(("access", "settings"), [(Access.IN_PLACE, {"kept": X < 76}), (Access.GROUP, {})])
def test_what_is_kept_and_the_subject_stay_straight_while_the_other_side_gives_way(shore, access, settings):
    shift_map = halves(shore, (4, -30), access, **settings)
    assert list(bends_of(shift_map)) == [1]
    assert np.abs(horizon(render(shift_map))[:87] - 60).max() < 1


@pytest.mark.parametrize("excluded", [False, True])
def test_the_search_finds_the_place_where_two_pieces_truly_meet_unless_it_is_excluded(excluded):
    grey = np.random.default_rng(1).uniform(0.2, 0.8, X.shape)
    grey[40:80, 10:50] = np.hstack([grey[40:80, 60:80], grey[40:80, 110:130]])
    shift_map = halves(source_of(grey), (0, 30), excluded=(np.abs(X - 30) < 20) & excluded)
    shifts = [tuple(shift) for shift in covering_shifts(shift_map, np.array([60, 80]), 10, 3)]
    assert len(set(shifts) - {(0, 0), (0, 30)}) == 3
    assert (shifts[0] == (0, -50)) != excluded


@pytest.mark.parametrize("trials", [0, 5])
def test_polishing_covers_a_visible_seam_with_the_piece_that_joins_both_sides(trials):
    grey = ndimage.gaussian_filter(np.random.default_rng(1).normal(0.5, 0.8, X.shape), 2)
    grey[:, 10:50] = np.hstack([grey[:, 60:80], grey[:, 110:130]])
    source = source_of(grey, 0)
    shift_map = halves(source, (0, 30))
    draft = source.features(X.shape)[*shift_map.origins()]
    solver = Solver(
        shift_map.canvas,
        Energy(SEAM, 0.4, defects=[Term(visible_seams, 1)], ranking=[]),
        Search(200),
        draft,
        np.random.default_rng(0),
    )
    left, right = (solver.label_set.add(shift) for shift in shift_map.label_set.shifts)
    solver.shift_map.labels[:] = np.where(X < 80, left, right)
    polish(solver, trials)
    assert ((solver.shift_map.origins()[1, :, 78:82] == np.arange(28, 32)).mean() > 0.9) == bool(trials)


def test_a_mark_on_the_floor_stays_hidden_while_seams_are_refined():
    y, x = np.mgrid[:300, :400]
    rng = np.random.default_rng(0)
    grey = 0.6 + ndimage.gaussian_filter(rng.normal(0, 0.1, y.shape), 1) - 0.4 * (np.hypot(y - 260, x - 200) < 6)
    source, kept = source_of(grey), np.pad(np.ones(y.shape, bool), [(0, 200), (200, 200)])
    draft = np.broadcast_to(source.features((30, 40)).mean((0, 1)), (50, 80, 2))
    solver = Solver(outpainting_canvas(source, kept, (0, 200)), outpainting_energy(), Search(90, MOVES), draft, rng)
    polish(solver, 20)
    assert ndimage.label(ndimage.gaussian_filter(render(solver.refined())[..., 0], 2) < 0.4)[1] == 1


def test_bands_above_the_photo_are_evened_out_and_calm_over_textured_rows_is_left_alone():
    texture = (Y >= 60) * np.random.default_rng(0).normal(0, 0.2, Y.shape)
    source, kept = source_of(0.4 + Y / 300 + texture), np.pad(np.ones_like(X, bool), [(60, 0), (0, 0)])
    canvas, rows = Canvas(source, kept.shape, kept=kept, origin=(60, 0)), np.arange(180)[:, None].repeat(160, 1)

    def above(labels, shifts):
        label_set = LabelSet()
        for shift in (-60, *shifts):
            label_set.add((shift, 0))
        shift_map = ShiftMap(canvas, canvas.level(X.shape, SEAM), np.int32(labels * ~kept), label_set)
        picture = source.pixels[*shift_map.origins()]
        return picture[:50], (picture + band_correction(shift_map, picture))[:50]

    before, after = above(1 + rows // 20, (0, -20, -40))
    assert after.mean(1).std() < before.mean(1).std() / 2
    before, after = above(1 + (rows > 45), (0, 40))
    assert np.abs(after - before).max() < 0.1
