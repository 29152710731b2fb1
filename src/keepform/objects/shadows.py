"""An object's shadow on the ground: found, carried along, or made up."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from keepform.detail.resampling import blurred, distance_to, extended, grown, resized, shape_of
from keepform.detail.source import Source, shrunk_to
from keepform.objects.warps import Warp, Window, bounds

SIDE = 200
DARKER = 0.2  # in log brightness, than the ground beside it
FAINT, PENUMBRA = 0.05, 0.12  # the same for its soft edge, which reaches this share of the object's width further
SAME_HUE = 0.1  # in chromaticity: a shadow darkens the ground and barely tints it
DEEPEST = 0.88


@dataclass(frozen=True)
class Shadow:
    """`shade` is the share of light that is lost, on a coarse grid over `window` of the photo."""

    shade: np.ndarray
    window: Window

    def cast(self, picture: np.ndarray, colours: int, warp: Warp) -> None:
        shade, target = warp.pull(self.shade, self.window, shape_of(picture), sharp=False)
        picture[target][..., :colours] *= 1 - shade[..., None]


def find_shadow(source: Source, mask: np.ndarray) -> np.ndarray:
    """At a small size: ground that touches the object's lower part, is darker than its row, and has the floor's hue."""
    shape = shrunk_to(source.shape, SIDE)
    subject = resized(mask, shape) > 0.3
    if not subject.any():
        return subject
    rows, columns = bounds(subject)
    height, width = rows.stop - rows.start, columns.stop - columns.start
    y = np.arange(shape[0])[:, None]
    feet = subject & (y >= rows.stop - 0.3 * height)
    away = distance_to(feet)
    ground = ~grown(subject, 1) & (y >= rows.stop - 0.45 * height) & (y < rows.stop + 0.12 * max(height, width))
    brightness, hue = _ground(source, subject, 2)
    floor = ground & (y >= rows.stop - 0.08 * height) & (away < 0.5 * width)
    if not floor.any():
        return floor
    floor &= brightness >= np.median(brightness[floor])
    darkness = np.zeros(shape, np.float32)
    for row in np.flatnonzero(ground.any(1)):
        near = np.s_[max(row - 2, 0) : row + 3]
        if (sample := ground[near] & (away[near] < 0.8 * width)).any():
            lit = min(np.quantile(brightness[near][sample], 0.7), np.median(brightness[floor]))
            darkness[row] = lit - brightness[row]
    ground &= np.linalg.norm(hue - np.median(hue[floor], 0), axis=2) < SAME_HUE
    darkness *= ground
    dark = ndimage.binary_opening((darkness > DARKER) & (away < 0.7 * width), iterations=1)
    underside = feet & ~np.roll(subject, -1, 0)
    found = ndimage.binary_propagation(dark & grown(underside, 4), mask=dark)
    # Grain hides a faint shadow, but cannot fake one over a wide area.
    faint = (blurred(np.minimum(darkness, DARKER), 1 + width / 30) > FAINT) & ground & grown(found, PENUMBRA * width)
    found = ndimage.binary_propagation(found, mask=found | faint & (y >= rows.stop - 0.3 * height))
    return grown(ndimage.binary_fill_holes(found | subject) & ~subject | grown(underside, 1), 2 + width / 40) & ~subject


def with_surroundings(source: Source, mask: np.ndarray, shadow_reach: float = 1 / 16) -> np.ndarray:
    """At a small size: the object, its shadow up to a share of the side, and room for a feather and a missed part."""
    shadow = find_shadow(source, mask)
    away = distance_to(resized(mask, shape_of(shadow)) > 0.1)
    return shadow & (away < SIDE * shadow_reach) | (away <= 4)


def lift_shadow(source: Source, mask: np.ndarray, region: np.ndarray) -> Shadow:
    """How much darker the region is than the ground around it. It goes on under the object's edge, to leave no gap."""
    shape = shrunk_to(source.shape, SIDE)
    subject, region = resized(mask, shape) > 0.3, resized(region, shape) > 0.3
    brightness = _ground(source, subject, 0.9)[0][..., None]
    around = grown(region, 6) & ~region & ~grown(subject, 2)
    whole = slice(0, source.shape[0]), slice(0, source.shape[1])
    if not around.any():
        return Shadow(np.zeros((1, 1), np.float32), whole)
    shade = (1 - np.exp(brightness - extended(brightness, around)))[..., 0].clip(0, DEEPEST)
    fade = np.clip(distance_to(~(region | subject)) / 3, 0, 1) * grown(region, 3)
    shade = blurred(shade * fade, 0.7)
    window = bounds(shade > 0.004, 2)
    if not shade[window].size:
        return Shadow(np.zeros((1, 1), np.float32), whole)
    rows, columns = (
        slice(round(span.start * full / small), round(span.stop * full / small))
        for span, full, small in zip(window, source.shape, shape, strict=True)
    )
    return Shadow(np.maximum(shade[window] - 0.004, 0), (rows, columns))


def _ground(source: Source, subject: np.ndarray, smoothing: float) -> tuple[np.ndarray, np.ndarray]:
    """Log brightness and chromaticity, continued under the object so that its own colours do not bleed in."""
    colour = source.at(shape_of(subject))[..., : source.colours]
    colour = blurred(extended(colour, ~grown(subject, 1)), smoothing) + 0.03
    return np.log(colour.mean(2)), colour / colour.sum(2, keepdims=True)


def contact_shadow(matte: np.ndarray, window: Window, lean: float) -> Shadow:
    """For an object that brings none: dark where it meets the ground, and a soft pool that leans by -1 to 1."""
    small = resized(matte, shrunk_to(shape_of(matte), SIDE))
    rows, columns = bounds(small >= small.max() / 2)
    height, width = rows.stop - rows.start, columns.stop - columns.start
    margin = max(height, width) // 2 + 2
    small = np.pad(small, margin)
    above = (rows.stop + margin - np.arange(len(small), dtype=np.float32))[:, None]
    feet = small * np.clip(1.5 - above / (0.12 * min(height, 1.5 * width) + 1), 0, 1)
    tight = blurred(np.roll(feet, max(1, round(0.018 * width)), 0), 0.6 + 0.012 * width)
    spread = ndimage.gaussian_filter(feet, (0.05 * width + 1, 0.12 * width + 1))
    pool = ndimage.shift(spread, (0.04 * width, 0.18 * width * lean), order=1) / max(spread.max(), 1e-6)
    shade = 1 - (1 - 0.8 * np.minimum(1.6 * tight, 1)) * (1 - 0.6 * np.minimum(1.5 * pool, 1))
    reach = [
        round(margin * (span.stop - span.start) / (cells - 2 * margin))
        for span, cells in zip(window, shade.shape, strict=True)
    ]
    down, across = (slice(span.start - extra, span.stop + extra) for span, extra in zip(window, reach, strict=True))
    return Shadow(np.maximum(shade - 0.004, 0).astype(np.float32), (down, across))
