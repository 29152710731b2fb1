"""What each candidate frame loses, how it is composed, and what it invents. A cost of 1 ruins a picture."""

import numpy as np

from keepform.imaging.resampling import dilated
from keepform.synthesis.retargeting.frames import FADE, PANEL, ROOM, Frames, Space
from keepform.synthesis.retargeting.maps import BAND, OUTLINE, Maps, sums_within
from keepform.synthesis.retargeting.things import NEVER, Protected, box_of

LOSS = 0.6  # of the logarithm of the importance that the fullest crop holds, over that in this frame
FULLER = 1.5  # times as much should show and be spared where room is made, since the frame may then grow anyway
ZOOM = 0.25  # of the logarithm of a closer crop's enlargement, which costs pixels
# Of each new border, as far as this power mean of the interest along it is above average. A lost top shows most.
BORDERS, PEAKS = ((0.08, 0.025), (0.04, 0.04)), 8
SPECK = 0.015  # of a thing: less than this, in or out, is only partly a cut
SHOWN, CUT = (0, SPECK, 0.3, 0.55, 1 - SPECK, 1), (0, 1.2, 1.2, 1.1, 0.8, 0)  # a sliver looks most like a mistake
# By the share of a standing figure's height that shows: a cut at the knees or the ankles looks like an amputation.
HEIGHTS, JOINTS = (0, 0.55, 0.7, 0.78, 0.84, 0.99, 1), (1.3, 0.5, 0.9, 0.9, 1.8, 1.8, 0)
SHOULDERS = 0.45  # of a head's height, which should show below it
MARGIN, CROWDING = 0.06, 0.12  # of the frame, round a subject or a head; and the cost of each side that has none
PLACING, LEAN = (1.0, 5.0), 0.5  # without a subject and with one; and the room gained by leaning a body's width
MOST_PLACING = 0.2  # so that nothing is invented only to move the subject
EYE_LINE = 0.25, 0.42  # of the frame, from the top
# The cost of a sliver beyond a divider, its largest share of the frame by axis, and the cost of a central horizon.
DIVIDER = 0.25, (0.14, 0.45), 0.03
# Each way to fill a frame costs something to use at all, so that a crop wins where it will do, and then by its share.
STRETCHING, OUTPAINTING, PADDING = (0.2, 0.3), (0.14, 0.3), (1.5, 2.0)
FADING = 0.9, 8.0  # likewise, by the square of the share that is plain beyond the least
INVENTED_ROOM = 0.6  # more for outpainting a headline's room, which the critic seldom passes
GROWTH = 3.0  # of the fourth power of the share on outpainted sides, so that most of a picture stays the photo
RISK, MOST_RISK = 0.6, 1.1
LOPSIDED, THIN = 4.0, 0.2  # of the square of the difference between two sides' shares; and of two bars
BUSY, CALM = 1.5, 0.6  # of the square of the busyness in a headline's room; and the most under which one can be read


class Costs:
    """Each term has one value a frame. In a `faded` one, the room for a headline is a plain colour."""

    def __init__(self, maps: Maps, frames: Frames, space: Space | None, faded: bool = False) -> None:
        self.maps, self.frames, self.space, self.faded = maps, frames, space, faded
        ends = np.array([frames.start, frames.stop], float)
        self._whole = sums_within(maps.importance, *map(maps.cells, ends))
        if space and faded:
            ends[space[::-1]] += (1 - 2 * space[1]) * PANEL * frames.size[space[0]]
        self.first, self.last = map(maps.cells, ends)
        self._cell = np.divide(maps.shape, maps.grid)[:, None]
        self._kept = sums_within(maps.importance, self.first, self.last)

    def framing(self) -> np.ndarray:
        """All that does not depend on how the frame is filled."""
        # Ten people cut at the waist spoil a picture little more than one does.
        harm = np.sqrt(sum(np.square(self._harm(one)) for one in self.maps.things))
        total = self._loss() + self._cutting_borders() + self._placing() + self._dividers()
        if self.space:
            total += self._veiled(self.space) if self.faded else self.clutter(self.space)
        return total + harm * (FULLER if self.space else 1)

    def shown(self, mask: np.ndarray) -> np.ndarray:
        return sums_within(mask, self.first, self.last) / mask.sum()

    def broken(self, thing: Protected) -> np.ndarray:
        """Whether a frame cuts what is never to be cut, or lacks the subject."""
        shown = np.ones(len(self._kept)) if thing.vital is None else self.shown(thing.vital)
        return (shown < 1) & ((shown > 0) | thing.leads)

    def growing(self) -> tuple[np.ndarray, np.ndarray]:
        """The cost of stretching the margins and outpainting the rest, and 2 x 2 x N pixels that are outpainted."""
        frames, outpainted = self.frames, np.zeros_like(self.frames.extension)
        shares = frames.extension / frames.size[:, None]
        total = STRETCHING[0] * shares.any((0, 1)) + STRETCHING[1] * shares.sum((0, 1)) + self._lopsidedness(shares)
        for axis, side in np.argwhere(frames.extension.any(2)):
            codes, back = np.unique(self.first[1 - axis] << 16 | self.last[1 - axis], return_inverse=True)
            spans = np.array(np.divmod(codes, 1 << 16))  # the distinct ones across this edge
            limits = self.maps.stretch_limits(axis, side, spans)
            lack = frames.extension[axis, side] - (self._cell[axis] * limits.sum(1))[back]
            outpainted[axis, side] = np.ceil(lack.clip(0) / (1 + limits[back, 0]))  # which is then stretched too
            share = outpainted[axis, side] / frames.size[axis]
            risk = np.where(share > 0, self.maps.edge_risk(axis, side, spans)[back], 0)
            # A broken edge shows at once, and a long extension repeats itself.
            risk = RISK * risk * (np.sqrt(share) + share)
            total = total + np.where(risk < np.inf, risk.clip(0, MOST_RISK), risk) + OUTPAINTING[1] * share
        total += GROWTH * (shares * (outpainted > 0)).sum((0, 1)) ** 4
        if self.space:
            total += INVENTED_ROOM * (outpainted[self.space] > 0)
        return total + OUTPAINTING[0] * outpainted.any((0, 1)), outpainted

    def padding(self) -> np.ndarray:
        """The last resort is a blurred copy of the photo behind it, though a faded room needs none."""
        shares, cost = self.frames.extension / self.frames.size[:, None], np.inf
        lopsidedness = self._lopsidedness(shares)
        if self.space:
            cost = FADING[0] + FADING[1] * (shares[self.space] - PANEL).clip(0) ** 2
            shares[self.space] = 0
        widths = np.maximum(shares, (shares > 0) * THIN - shares)  # a thinner bar looks like a mistake
        bars = PADDING[0] + PADDING[1] * widths.sum((0, 1)) + 10 * lopsidedness
        return np.where(shares.any((0, 1)), bars + (cost if self.space else 0), cost)

    def _lopsidedness(self, shares: np.ndarray) -> np.ndarray:
        axes = [axis for axis in (0, 1) if not self.space or axis != self.space[0]]
        return LOPSIDED * np.square(shares[axes, 0] - shares[axes, 1]).sum(0)

    def _loss(self) -> np.ndarray:
        crops = ~self.frames.extension.any((0, 1))
        sound = crops & ~np.any([self.broken(one) for one in self.maps.things if one.leads], 0)
        fullest = self._whole[sound if sound.any() else crops].max() * (FULLER if self.space else 1)
        zoom = np.log(self.frames.size[0, crops].max() / self.frames.size[0]).clip(0)
        lost = np.log(fullest / (self._kept + 1e-6)).clip(0)
        return LOSS * lost * np.maximum(lost, 1) + ZOOM * zoom

    def _harm(self, thing: Protected) -> np.ndarray:
        """Of cutting, crowding or dropping it."""
        head, shown = thing.head, self.shown(thing.mask)
        if thing.cut >= NEVER:
            outlined = self.shown(dilated(thing.mask, 1))
            cost = thing.cut * (outlined > 0) * (outlined < 1) * (2 - outlined)
        else:
            # With the frame open where the photo itself cuts the thing, or below a figure, what is lost is a new cut.
            opened = thing.runs_off | [[False, head is not None], [False, False]]
            last = np.where(opened[:, 1:], np.array(self.maps.grid)[:, None], self.last)
            uncut = sums_within(thing.mask, self.first * ~opened[:, :1], last) / thing.mask.sum()
            cost = thing.cut * np.interp(uncut, SHOWN, CUT) * (shown > 0)
        cost += min(2.0, 2 * thing.cut + thing.leads / 2) * self._crowding(thing.box) * (shown > 1 - SPECK)
        if head is not None:
            cost += self._harm_to_figure(thing, head, shown)
            shown = np.maximum(shown, self.shown(head))
        return cost + thing.drop * (1 - shown) ** 2

    def _harm_to_figure(self, figure: Protected, mask: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """`mask` is its head."""
        head, box = self.shown(dilated(mask, 1)), box_of(mask)
        cost = figure.behead * (head < 1) * np.maximum((head > 0) * (2 - head) / 2, np.minimum(shown / 0.2, 1) / 2)
        below = (self.last[0] - box[0, 1]) / (box[0, 1] - box[0, 0])
        neck = (1 - below / SHOULDERS).clip(0, 1) * (self.last[0] < figure.box[0, 1])
        height = (self.last[0] - figure.box[0, 0]) / (figure.box[0, 1] - figure.box[0, 0])
        legs = 0.5 * (1 - height).clip(0) if figure.runs_off[0, 1] else np.interp(height, HEIGHTS, JOINTS)
        return cost + (figure.cut * (legs + 2 * neck) + 2 * min(figure.behead, 1) * self._crowding(box)) * (head > 0)

    def _crowding(self, box: np.ndarray) -> np.ndarray:
        """Where a box has less than a margin to the frame, and had more in the photo."""
        had = np.column_stack([box[:, 0], self.maps.grid - box[:, 1]]).T[..., None] * self._cell
        has = np.stack([box[:, :1] * self._cell - self.frames.start, self.frames.stop - box[:, 1:] * self._cell])
        margin = MARGIN * np.sqrt(self.frames.size.prod(0))
        wanted = np.where(self.frames.extension.any(1), margin, np.minimum(had, margin))
        return CROWDING * np.square(((wanted - has) / margin).clip(0, 1)).sum((0, 1))

    def _place(self, cells: np.ndarray) -> np.ndarray:
        """2 x N: where a point of the grid lies in each frame, from 0 to 1."""
        return (cells.reshape(2, -1) * self._cell - self.frames.start) / self.frames.size

    def _placing(self) -> np.ndarray:
        """The subject, or else the centre of importance, lies between the middle and where the photographer put it.

        That keeps the room in front of it. A figure also gets room on the side that it looks or leans to.
        """
        leader, grid = next((one for one in self.maps.things if one.leads), None), np.array(self.maps.grid)
        if leader:
            own = (centre := leader.box.mean(1)) / grid
        else:
            weighted = self.maps.importance * (np.indices(self.maps.grid) + 0.5)
            centre = np.array([sums_within(one, self.first, self.last) for one in weighted]) / (self._kept + 1e-9)
            own = weighted.sum((1, 2)) / grid
        low, high = np.sort([0.5 + 0.3 * (own - 0.5), own], 0)
        cost = np.zeros(len(self._kept))
        if leader and leader.head is not None:
            head = box_of(leader.head).mean(1)
            lean = LEAN * np.clip(leader.gaze / 5 or (head[1] - centre[1]) / np.ptp(leader.box[1]), -0.2, 0.2)
            centre, eyes = np.array([head[0], (head[1] + centre[1]) / 2]), head[0] / grid[0]
            low, high = np.array([[min(EYE_LINE[0], eyes), low[1] - lean], [max(EYE_LINE[1], eyes), high[1] - lean]])
            if self.space and self.space[0]:  # the headline should not be behind its back
                cost += abs(lean) * (self.space[1] != (lean > 0))
        if self.space:
            low[self.space[0]], high[self.space[0]] = (0.25, 0.42) if self.space[1] else (0.58, 0.75)
        place = self._place(centre)
        cost += PLACING[bool(leader)] * np.square(place - place.clip(low[:, None], high[:, None])).sum(0)
        return MOST_PLACING * np.tanh(cost / MOST_PLACING)

    def _dividers(self) -> np.ndarray:
        """No sliver of sky or of a panel at a new border, and no horizon across the middle."""
        total, (sliver, widths, central) = np.zeros(len(self._kept)), DIVIDER
        for axis in (0, 1):
            cropped = np.stack([self.first[axis] > 0, self.last[axis] < self.maps.grid[axis]])
            for at, strength in self.maps.dividers(axis):
                place = self._place(np.full(2, at + 0.5))[axis]
                beyond = np.stack([place, 1 - place])
                thin = cropped * (beyond > -0.01) * (2 - 2 * beyond / widths[axis]).clip(0, 1)
                total += strength * sliver * thin.sum(0)
                total += strength * central * (axis == 0) * cropped.any(0) * (1 - np.abs(place - 0.5) / 0.1).clip(0)
        return total

    def _cutting_borders(self) -> np.ndarray:
        """A crop should end where little is going on, which spares things that no model has named."""
        density, total = (self.maps.interest / self.maps.interest.mean()) ** PEAKS, np.zeros(len(self._kept))
        for axis, side in np.ndindex(2, 2):
            at = (self.first, self.last)[side][axis]
            excess = self._mean(density, axis, at - OUTLINE, at + OUTLINE).clip(1) ** (1 / PEAKS) - 1
            total += BORDERS[axis][side] * np.square(excess).clip(0, 4) * (at % self.maps.grid[axis] > 0)
        return total

    def clutter(self, space: Space) -> np.ndarray:
        """In the room for a headline. What is invented there is as busy as the edge that it continues."""
        (axis, side), frames = space, self.frames
        outer, inward = (frames.start, frames.stop)[side][axis] / self._cell[axis], 1 - 2 * side
        inner = np.rint(outer + inward * ROOM * frames.size[axis] / self._cell[axis]).astype(int)
        edge = (self.first, self.last)[side][axis]
        depth = (inward * (inner - edge)).clip(0)
        busy = self._mean(self.maps.busyness, axis, edge, edge + inward * np.maximum(depth, BAND // 2))
        cost = BUSY * busy**2 + self._covered(axis, edge, edge + inward * depth)
        return cost + (cost > CALM)

    def _veiled(self, space: Space) -> np.ndarray:
        """Of the things that stand where the photo fades out."""
        (axis, side), cells = space, FADE / 2 * self.frames.size[space[0]] / self._cell[space[0]]
        edge = (self.first, self.last)[side][axis]
        return self._covered(axis, edge, edge + (1 - 2 * side) * cells.astype(int))

    def _covered(self, axis: int, one_end: np.ndarray, other_end: np.ndarray) -> np.ndarray:
        first, last = self._band(axis, one_end, other_end)
        shares = ((one, sums_within(one.mask, first, last) / one.mask.sum()) for one in self.maps.things)
        return np.sqrt(sum((one.cut + one.drop) ** 2 * share for one, share in shares))

    def _band(self, axis: int, one_end: np.ndarray, other_end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The corners of each frame, with other ends along one axis."""
        first, last = self.first.copy(), self.last.copy()
        first[axis], last[axis] = np.sort([one_end, other_end], 0).clip(0, self.maps.grid[axis])
        return first, last

    def _mean(self, plane: np.ndarray, axis: int, one_end: np.ndarray, other_end: np.ndarray) -> np.ndarray:
        first, last = self._band(axis, one_end, other_end)
        return sums_within(plane, first, last) / np.maximum((last - first).prod(0), 1)
