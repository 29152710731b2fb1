"""Where a picture's sky, water, plants and ground are, and how far away: the probe's patches, led to real outlines."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.spatial import KDTree

from keepform.imaging.colour import lab_of
from keepform.imaging.guided import guided
from keepform.imaging.resampling import blurred, push_pull, resized, shape_of
from keepform.imaging.smoothing import smoothed
from keepform.perception.hub import ENCODER
from keepform.perception.patches import patch_features
from keepform.perception.probe import kind_shares, skin_in
from keepform.synthesis.source import shrunk_to, side_of

SIDE = 480
PATCHES = 44  # a side, which shows small faces and gaps of sky
CALM_THINGS, CALM_BUILT = 0.45, 0.1
LEAST_SKY = 0.004  # of the picture
EDGE, NIGHT = 0.008, 0.2  # in CIELAB over 100


@dataclass(frozen=True)
class Scenery:
    """H x W x 1 maps from 0 to 1. `sky` has the picture's size, and the others a small one."""

    sky: np.ndarray
    water: np.ndarray
    plants: np.ndarray
    ground: np.ndarray
    rock: np.ndarray
    made: np.ndarray  # buildings and things, which no season changes
    distance: np.ndarray  # 0 at the bottom of the picture, and 1 at the horizon
    horizon: float  # as a share of the height


def ramp(values: np.ndarray, zero: float, one: float) -> np.ndarray:
    return np.clip((values - zero) / (one - zero), 0, 1)


def fine_shares(colours: np.ndarray, device: str | None) -> dict[str, np.ndarray]:
    """The probe's shares of each kind in RGB `colours`, on a finer grid than the analysis has."""
    small = np.rint(255 * resized(colours, shrunk_to(shape_of(colours), 1000))).astype(np.uint8)
    return kind_shares(patch_features(Image.fromarray(small), ENCODER, device, PATCHES))


def calm_in(colours: np.ndarray, patches: dict[str, np.ndarray]) -> np.ndarray:
    """H x W x 1: how closely a style must follow the picture. It is 1 on skin, less on things, and 0 on scenery."""
    things = ramp(patches["thing"] + patches["skin"], 0.1, 0.6)
    closeness = np.maximum(CALM_THINGS * things, CALM_BUILT * patches["built"])
    return np.maximum(skin_in(colours, patches), resized(closeness[..., None], shape_of(colours)))


def scenery_of(colours: np.ndarray, patches: dict[str, np.ndarray]) -> Scenery:
    """`colours` are RGB, and `patches` are the probe's shares of them."""
    small = resized(colours, shape := shrunk_to(shape_of(colours), SIDE))
    rough, lab = {kind: resized(share, shape) for kind, share in patches.items()}, lab_of(small)
    if np.average(lab[..., 0], weights=rough["sky"] ** 2 + 1e-9) < NIGHT:  # it has no outline against the dark
        rough["sky"] *= 0
    # A patch that shows sky between other things is named after those, so its pixels are judged by their colour.
    # Far water and hills can have the sky's colour, so they speak for theirs too.
    sure = blurred(rough["sky"], side_of(shape) / 150) > 0.7
    far = blurred(rough["water"] + rough["rock"] + rough["ground"], side_of(shape) / 25) > 0.7
    gap, open_sky = _gap_to(sure, lab), ramp(blurred(sure, side_of(shape) / 7), 0, 0.1)
    skyish = open_sky * ramp(gap, 0.085, 0.035)
    skyish *= ramp(_gap_to(far & (blurred(rough["sky"], 20) < 0.05), lab) - gap, 0.02, 0.06)
    # No leaf is bright and blue, so a looser likeness will do among branches at the sky's height.
    leafy = ramp(rough["plants"] + rough["sky"], 0.3, 0.7) * (np.cumsum(sure.sum(1)[::-1])[::-1, None] > 0)
    skyish = np.maximum(
        skyish, leafy * ramp(gap, 0.3, 0.22) * ramp(lab[..., 2], -0.04, -0.1) * ramp(lab[..., 0], 0.45, 0.6)
    )
    skyish *= ramp(rough["water"] + rough["skin"] + rough["rock"] / 2, 0.5, 0.15)
    rough["sky"] *= ramp(gap, 0.25, 0.12)
    rough = {kind: share + skyish * ((kind == "sky") - share) for kind, share in rough.items()}
    shares = np.square(smoothed(np.square(np.dstack(list(rough.values()))), lab, side_of(shape) / 6, EDGE)) + 1e-12
    kinds = dict(zip(patches, np.moveaxis(shares / shares.sum(2, keepdims=True), 2, 0)[..., None], strict=True))
    sky = _sky_matte(colours, small, kinds["sky"], open_sky * ramp(rough["plants"], 0.1, 0.5))
    rows = np.nonzero(kinds["sky"] > 0.5)[0]
    horizon = max(0.25, float(np.quantile(rows, 0.99)) / shape[0]) if sky.any() else 0.25
    water, plants, ground, rock = (ramp(kinds[kind], 0.1, 0.7) for kind in ("water", "plants", "ground", "rock"))
    made = ramp(kinds["built"] + kinds["thing"] + kinds["skin"], 0.5, 0.95)
    return Scenery(sky, water, plants, ground, rock, made, _distance(kinds, small, horizon), horizon)


def _gap_to(sure: np.ndarray, lab: np.ndarray) -> np.ndarray:
    """Each pixel's distance to the nearest calm pixel of `sure`, in colour and, much less, in place."""
    calm = sure & (blurred(np.linalg.norm(lab - blurred(lab, 1.5), axis=2), 1.5) < 0.02)
    if calm.mean() < LEAST_SKY:
        return np.ones(sure.shape, np.float32)
    points = np.dstack([lab, *np.indices(sure.shape) * np.reshape((0.12, 0.04), (2, 1, 1)) / side_of(shape_of(sure))])
    tree = KDTree(points[calm][:: 1 + calm.sum() // 1500])
    return tree.query(points, eps=0.5, distance_upper_bound=0.3)[0].clip(0, 1).astype(np.float32)


def _sky_matte(colours: np.ndarray, small: np.ndarray, sky: np.ndarray, branches: np.ndarray) -> np.ndarray:
    """Near the outline and among branches, each pixel is a mix of the sky behind it and the land beside it."""
    shape = shape_of(colours)
    if (sure := blurred(sky, 1)[..., 0] > 0.85).mean() < LEAST_SKY:
        return np.zeros((*shape, 1), np.float32)
    behind = push_pull(small, sure)
    unlike = np.linalg.norm(small - behind, axis=2)
    land = push_pull(small, ramp(sky[..., 0], 0.5, 0) * (0.01 + ramp(unlike, 0, 0.6)) ** 3)
    near = np.maximum(ramp(blurred(sure, 2.5), 0, 0.1), branches * ramp(blurred(sky[..., 0], 10), 0, 0.05))
    trust = near[..., None] * ramp(np.linalg.norm(behind - land, axis=2, keepdims=True), 0.12, 0.3)
    outlined = ramp(guided(ramp(sky, 0.2, 0.7), small, 1.5, colours), 0.05, 0.95)

    way, gap = resized(behind - land, shape), colours - resized(land, shape)
    mix = (gap * way).sum(2, keepdims=True) / (np.square(way).sum(2, keepdims=True) + 1e-4)
    astray = np.linalg.norm(gap - mix * way, axis=2, keepdims=True)
    return np.maximum(outlined, resized(trust, shape) * ramp(mix, 0.15, 0.92) * ramp(astray, 0.2, 0.08))


def _distance(kinds: dict[str, np.ndarray], small: np.ndarray, horizon: float) -> np.ndarray:
    """Level ground recedes to the horizon, and a thing is as far away as its foot."""
    height = np.broadcast_to(np.linspace(1, 0, len(small), dtype=np.float32)[:, None], shape_of(small))
    level = np.minimum(height / (1.001 - horizon), 1)[..., None]
    things = kinds["thing"] + kinds["skin"]
    parts, count = ndimage.label(things[..., 0] > 0.5)
    feet = np.append(0, ndimage.minimum(level[..., 0], parts, np.arange(1, count + 1)))[parts]
    distance = level * (1 - 0.3 * kinds["built"] - 0.12 * kinds["plants"] - 0.2 * kinds["rock"])
    # A thing's outline is rough, so the air thins gradually around it. A step beside the true edge would be a halo.
    near = ramp(blurred(things, side_of(shape_of(small)) / 22), 0, 0.7)
    return distance + 0.6 * near * (push_pull(feet[..., None], parts > 0) - distance).clip(max=0) * (count > 0)
