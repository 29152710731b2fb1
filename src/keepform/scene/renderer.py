"""The one renderer: the network drafts a canvas, the photo's patches build it, and a critic checks it.

A picture that the critic faults is drafted again with larger patches. On a large canvas only that place is.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from keepform.imaging.resampling import Shape, dilated, resized, shape_of
from keepform.scene.judging import JUDGED_SIDE, Judge, Verdict
from keepform.synthesis.scenes.drawing import Brief, Drawing
from keepform.synthesis.scenes.pyramid import SPARE, Pyramid, stretched
from keepform.synthesis.source import side_of

if TYPE_CHECKING:
    from keepform.structdiff.model import Model

TRUST = 0.7  # patches follow a draft this closely where it nearly keeps what is known
FOLLOWED = 4  # a draft shares what is about this many pixels wide with the rough picture that it follows
TRIED = 1.2  # drafts are compared on the first level that is this much larger than the coarsest


@dataclass(frozen=True, eq=False)
class Renderer:
    """What the pictures of one canvas share. Without a `model`, what a brief knows is the draft."""

    pyramid: Pyramid
    model: "Model | None"
    drafted: Shape
    judge: Judge
    things: np.ndarray  # a mask of the photo, whose colours stay exact
    drafts: int  # for each attempt
    ancestral: bool = True

    def render(
        self, briefs: Callable[[int], Brief], attempts: int, rng: np.random.Generator
    ) -> tuple[Drawing, Verdict]:
        """Returns the best drawing. `briefs` gives a brief for each fresh start, by its number."""
        best = self._attempt(briefs(0), rng, caution := 0)
        # On a large canvas some place is always flawed, so starting again would gain nothing.
        last_stage = self.pyramid.stages[-1]
        large = last_stage.canvas is not None or side_of(last_stage.shape) > 1.2 * last_stage.side
        for attempt in range(1, attempts):
            if self.judge.accepts(best.verdict):
                break
            caution = caution % SPARE + 1
            last = (
                self._attempt(best.brief, rng, caution, best) if large else self._attempt(briefs(attempt), rng, caution)
            )
            best = min(best, last, key=lambda each: each.verdict.worst)
        return best.drawing, best.verdict

    def _attempt(
        self, brief: Brief, rng: np.random.Generator, caution: int, earlier: "_Attempt | None" = None
    ) -> "_Attempt":
        """With an `earlier` attempt, only its flawed places are drawn."""
        squeezed = partial(stretched, shape=self.drafted, rows=self.pyramid.rows[::-1])
        known, keep, kept = squeezed(brief.known), squeezed(brief.keep), None
        if earlier:
            kept = earlier.drawing, earlier.verdict.region()
            shown = squeezed(earlier.drawing.matches.picture()[..., 1 : 1 + known.shape[2]])
            outside = 1 - squeezed(kept[1])
            known, keep = np.where((outside > keep)[..., None], shown, known), np.maximum(keep, outside)
        shape = round(self.drafted[1] * self.pyramid.shape[0] / self.pyramid.shape[1]), self.drafted[1]
        drafts = [
            stretched(x, max(shape, self.drafted), self.pyramid.rows)
            for x in self._drafts(known, keep, brief.follow, rng)
        ]
        trust = TRUST * brief.keep * (brief.keep < 1)  # what is wholly kept is pinned, or is only a backdrop
        if brief.follow is not None:
            drafts = [resized(draft, shape_of(brief.known)) for draft in drafts]
            trust = np.maximum(trust * (self.pyramid.corner is not None), TRUST * brief.follow)
        pins = earlier.drawing.pins if earlier else None  # things stay where they were put
        drawings = (
            Drawing(self.pyramid, draft, pins if earlier else brief.pins(draft), rng, kept, caution, trust)
            for draft in drafts
        )
        tried = (drawing.advance(TRIED * drawing.first.side) for drawing in drawings)
        drawing = min(tried, key=Drawing.score).advance(JUDGED_SIDE)
        # A carried thing is the photo's own, though the critic sees it otherwise in other surroundings.
        stage = drawing.stage
        drawn = ~dilated(~drawing.matches.level.active, stage.side / 30) if stage.canvas is None else stage.free
        return _Attempt(brief, drawing, self.judge.verdict(drawing.preview(self.things), drawn))

    def _drafts(
        self, known: np.ndarray, keep: np.ndarray, follow: float | None, rng: np.random.Generator
    ) -> np.ndarray:
        if self.model is None:
            return np.broadcast_to(known, (self.drafts, *known.shape))
        guides, wrap = [self.model.keeping(known, keep)] if keep.any() else [], self.pyramid.wrap
        if follow is not None:
            guides.insert(0, self.model.following(known, FOLLOWED ** (1.4 - follow)))
        return self.model.draft(shape_of(keep), rng, self.drafts, guides=guides, wrap=wrap, ancestral=self.ancestral)


class _Attempt(NamedTuple):
    brief: Brief
    drawing: Drawing
    verdict: Verdict
