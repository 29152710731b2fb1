"""The photo with its land raised or lowered towards a sketch's skyline.

Patches can only draw the outlines that their source has, and a level horizon has no slope to lend to a hill.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from keepform.imaging.guided import guided
from keepform.imaging.remapping import remapped
from keepform.imaging.resampling import dilated, push_pull, resized, resized_mask, shape_of
from keepform.synthesis.sketching.reading import Labelled
from keepform.synthesis.source import Source

# Lengths are shares of the width or the height.
SMOOTHING = 0.022, 0.06  # for the sketch's skyline, and for the photo's, which keeps its own small shapes
ROUGHNESS = 0.05  # of the rise: a stroke is straighter than any hill
STEEPEST = 1.1  # the most that land is sheared
DEPTH = 2.2  # land gives way down to this many times the height by which its outline moves
CLIFF = 0.12  # a skyline that drops so far within a twentieth of the width has upright outlines to keep


def with_skyline(
    source: Source, labels: Labelled, kinds: dict[str, np.ndarray], rng: np.random.Generator
) -> tuple[Source, Labelled]:
    """`kinds` are the probe's. Columns only slide up and down, so that trees stay upright."""
    shape = shape_of(labels.photo)
    sky, water = (resized_mask(kinds[kind], shape) for kind in ("sky", "water"))
    skies = [label for label in np.unique(labels.photo) if sky[labels.photo == label].mean() > 0.6]
    sky, step = np.isin(labels.photo, skies), 1 + shape[1] // 20
    own, drawn = _skyline(sky, shape[1]), _skyline(np.isin(labels.canvas, [-1, *skies]), shape[1])
    at_sea = (water & dilated(sky, 0.04 * shape[0])).any(0).mean() > 0.3
    if at_sea or np.median(own) == 0 or drawn.min() == 1 or np.abs(own[step:] - own[:-step]).max() > CLIFF:
        return source, labels
    level, painted = gaussian_filter1d(own, SMOOTHING[1] * shape[1]), _skyline(~labels.painted, shape[1]) < 1
    rise = gaussian_filter1d((level - drawn) * painted, SMOOTHING[0] * shape[1])
    for width in (0.008, 0.02):
        noise = gaussian_filter1d(rng.standard_normal(shape[1]), width * shape[1])
        rise += ROUGHNESS * width / 0.02 * np.abs(rise) * noise / noise.std()
    rise *= min(1, STEEPEST / (np.quantile(np.abs(np.diff(rise)), 0.95) * shape[0] + 1e-6))
    rise, depth = np.minimum(rise, level), DEPTH * np.abs(rise).max() + 1e-3

    def moved(image: np.ndarray) -> np.ndarray:
        def origins(rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            top, by = (np.interp(columns, np.linspace(0, image.shape[1] - 1, shape[1]), x) for x in (level, rise))
            share = 1 - (rows[:, None] / len(image) - top + by) / depth
            return rows[:, None] + by * len(image) * share.clip(0, 1), np.broadcast_to(columns, share.shape)

        return remapped(image.astype(np.float32, copy=False), shape_of(image), origins)

    # The sky stays where it is: through a matte, its moved tone is exchanged for that of its place.
    small, clear = source.at(shape), ~dilated(~sky, 2)
    matte = guided(sky[..., None].astype(np.float32), small, 2, source.pixels).clip(0, 1)
    plate = resized(push_pull(small, clear if clear.any() else sky), source.shape)
    plate += resized(~dilated(~clear, 2), source.shape)[..., None] * (source.pixels - plate)
    pixels = moved(source.pixels) + moved(matte) * (plate - moved(plate))
    surfaces = np.dstack([moved(labels.photo[..., None] == label) for label in range(labels.photo.max() + 1)]).argmax(2)
    return Source(pixels.clip(0, 1), source.colours), replace(labels, photo=surfaces)


def _skyline(sky: np.ndarray, count: int) -> np.ndarray:
    """In `count` columns: the height at which a mask first ends, from 0 at the top to 1 where it never does."""
    return resized(np.minimum.accumulate(sky).mean(0)[None], (1, count))[0]
