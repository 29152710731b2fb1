"""An object's shadow as a loss of light: measured against the fill that replaces it, and cast again elsewhere."""

from dataclasses import dataclass

import numpy as np

from keepform.files.picture import Floats
from keepform.imaging.resampling import blurred, dilated, distance_to, mean_over, resized_mask, shape_of
from keepform.imaging.windows import Window, parts_of, widened, within
from keepform.objects.ground import FLARE, log_of
from keepform.objects.parts import objects_in
from keepform.objects.traces import find_traces
from keepform.objects.warps import Warp
from keepform.synthesis.source import Source, shrunk_to

SIDE = 200


@dataclass(frozen=True)
class Shadow:
    """`depth` is the log of the light that is lost, over a `window` of the photo, which may pass its edges."""

    depth: np.ndarray
    window: Window

    def cast(self, picture: Floats, colours: int, warp: Warp) -> None:
        depth, target = warp.pull(self.depth, self.window, shape_of(picture), sharp=False)
        pixels = picture[target]
        colour, opacity = pixels[..., :colours], pixels[..., colours:] if pixels.shape[2] > colours else np.float32(1)
        colour += (colour + np.float32(FLARE) * opacity) * np.expm1(-depth)
        picture[target] = pixels


def find_shadows(pixels: Floats, colours: int, mask: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
    """Booleans: the shadows of what stands on something in `mask`, as far as they can be told without the models."""
    objects = np.zeros_like(mask)
    for box, part in objects_in(pixels, mask):
        in_corner = box[0].start == 0 and (box[1].start == 0 or box[1].stop == mask.shape[1])
        objects[box] |= part & (not in_corner)
    return find_traces(pixels, colours, objects, mask & ~objects if others is None else others | mask & ~objects)


def shadows_under(before: Floats, after: Floats, colours: int, region: np.ndarray, mask: np.ndarray) -> list[Shadow]:
    """The light that each part of a `region` gained by being filled. It runs on under the object's `mask`."""
    shadows = []
    for box, part in parts_of(region):
        window = widened(box, 8, shape_of(region))
        inside, sigma = within(window, box, part), max(1, max(part.shape) / 100)
        lit, dark = (log_of(mean_over(each[window][..., :colours], inside, sigma)) for each in (after, before))
        extent = blurred(inside | dilated(inside, 3 * sigma) & mask[window], sigma)
        # Where the frame cuts it, it fades out beyond that, since a move may bring that end into view.
        more = (
            max(part.shape) // 2 * np.array([(s.start == 0, s.stop == n) for s, n in zip(box, mask.shape, strict=True)])
        )
        depth = np.pad(np.maximum((lit - dark).mean(2), 0) * extent, more, "linear_ramp")
        rows, columns = (slice(span.start - a, span.stop + b) for span, (a, b) in zip(window, more, strict=True))
        shadows.append(Shadow(depth[..., None], (rows, columns)))
    return shadows


def with_surroundings(source: Source, mask: np.ndarray, shadow_reach: float = 1 / 16) -> np.ndarray:
    """At a small size: the object, its shadow up to a share of the side, and room for a feather and a missed part."""
    shape, shaded = shrunk_to(source.shape, SIDE), find_shadows(source.pixels, source.colours, mask)
    away = distance_to(resized_mask(mask, shape, "any"))
    return dilated(resized_mask(shaded, shape, "any"), 2) & (away < SIDE * shadow_reach) | (away <= 4)
