"""Whether a new picture of a scene may be handed over: whether the critic finds a flaw, and how new it is."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from keepform.imaging.colour import as_rgb
from keepform.imaging.resampling import Shape, blurred, dilated, resized, resized_mask, shape_of
from keepform.perception.critic import Critic, Flaws
from keepform.results import Doubt
from keepform.scene.scene import Scene
from keepform.synthesis.source import Source, shrunk_to

JUDGED_SIDE = 280  # a picture is judged at the first level that has this side
CRITIC_SIDE = 420
DOUBTFUL = 0.33  # in the critic's `worst`: a flaw above this is reported
LARGER = 0.05  # allowed for each doubling of the area, since the worst of more places is worse
REDRAWN, REACH = 0.8, 2.5  # a place with this share of the worst flaw is redrawn, and so many patches around it
FEATURELESS = (0.002, 0.012), (0.65, 1)  # slopes, and a flaw's weight there: DINOv2 is erratic where nothing shows
SAME_SIDE, SAME = 128, 0.03  # a picture is compared with the photo at this size, to within this tone


@dataclass(frozen=True)
class Verdict:
    flaws: Flaws | None  # without DINOv2 there is no critic
    slack: float = 0.0

    @property
    def worst(self) -> float:
        return self.flaws.worst - self.slack if self.flaws else 0.0

    @property
    def doubtful(self) -> bool:
        return self.worst > DOUBTFUL

    def region(self) -> np.ndarray:
        """A mask of the canvas around the flaws."""
        assert self.flaws is not None
        return dilated(self.flaws.distance >= REDRAWN * self.flaws.worst, REACH)

    def doubts(self, shape: Shape) -> list[Doubt]:
        """Says where a flaw remains in a picture of this shape."""
        if self.flaws is None or not self.doubtful:
            return []
        left, top, right, bottom = (round(x) for x in np.multiply(self.flaws.box, shape[::-1] * 2))
        text = (
            f"Check the picture around {(left + right) // 2},{(top + bottom) // 2}: it is unlike anything in the photo."
        )
        return [Doubt(f"{text} Another --seed may do better.", (left, top, right, bottom))]


class Judge:
    """For a canvas of `shape`."""

    def __init__(self, scene: Scene, shape: Shape) -> None:
        self._limit, self._source, self._size = (
            scene.preset.limit,
            scene.source,
            tuple(np.divide(shape, scene.shape).tolist()),
        )
        self._critic, self.attempts = None, scene.preset.attempts
        if name := scene.analyst.model("encoder"):
            self._critic = Critic(self._rgb(scene.source.at(shrunk_to(scene.shape, CRITIC_SIDE))), name, scene.device)

    def verdict(self, picture: np.ndarray, drawn: np.ndarray | None = None) -> Verdict:
        """The picture may have any resolution. Flaws count only in and beside the mask of what is `drawn`."""
        area = math.prod(self._size)
        picture = resized(picture, shrunk_to(shape_of(picture), CRITIC_SIDE * math.sqrt(area))).clip(0, 1)
        flaws = self._critic.flaws(self._rgb(picture), self._size) if self._critic else None
        if flaws:
            grid = shape_of(flaws.distance)
            slopes = np.abs(np.gradient(blurred(picture, 1), axis=(0, 1))).max((0, 3))
            weight = np.interp(np.sqrt(resized(slopes**2, grid)), *FEATURELESS)
            flaws = Flaws(flaws.distance * weight * (drawn is None or dilated(resized_mask(drawn, grid, "any"), 1.5)))
        slack = LARGER * max(0.0, math.log2(area))
        return Verdict(flaws, slack)

    def accepts(self, verdict: Verdict) -> bool:
        return verdict.worst <= self._limit

    def _rgb(self, pixels: np.ndarray) -> np.ndarray:
        return as_rgb(pixels[..., : self._source.colours])


def likeness(source: Source, picture: np.ndarray) -> float:
    """The share of the picture's detail that equals the photo or its mirror image, under the best shift."""
    shape = shrunk_to(source.shape, SAME_SIDE)
    ours, photo = resized(picture, shape).mean(2), source.at(shape).mean(2)
    weights, shares = 0.003 + np.hypot(*np.gradient(ours)).clip(0, 0.05), []
    for theirs in (photo, np.ascontiguousarray(photo[:, ::-1])):
        (x, y), _ = cv2.phaseCorrelate(theirs.copy(), ours.copy())
        moved = cv2.warpAffine(theirs, np.array([[1, 0, x], [0, 1, y]]), shape[::-1], borderValue=(-1,))
        shares.append(float(np.average(np.abs(ours - moved) < SAME, weights=weights)))
    return max(shares)
