"""From a rough mask to the object's outline: on the photo's edges where it shows some, and smooth where it does not."""

import cv2
import numpy as np

from keepform.imaging.resampling import blurred, distance_to, mean_over, shape_of
from keepform.objects.colour_models import Points, colour_models
from keepform.synthesis.shiftmap.kernels import DIRECTIONS
from keepform.synthesis.shiftmap.maxflow import min_cut

# Against the cost of a pixel's length of outline that follows no edge.
COLOUR, PRIOR, ANY_OUTLINE = 0.06, 0.55, 0.08
REACH = 2  # times the doubt: the furthest that an outline moves
INWARDS = 3  # losing a rim of the object is worse than keeping one of the background
SUREST = 5.0  # the most that one pixel's colour can say, in log likelihood
FAINT = 0.012  # a step between pixels that is an edge where all else is flat


def signed_distance(inside: np.ndarray) -> np.ndarray:
    """From the outline, positive within."""
    distance = np.where(inside, distance_to(~inside) - 0.5, 0.5 - distance_to(inside))
    return distance.clip(-sum(inside.shape), sum(inside.shape))


def outline_of(image: np.ndarray, mask: np.ndarray, doubt: float) -> np.ndarray:
    """The signed distance from an outline that lies within about `doubt` pixels of the mask's."""
    image = blurred(image, 0.6)
    down, across = (cv2.Sobel(image, -1, *axis).reshape(image.shape) / 8 for axis in ((0, 1), (1, 0)))
    slope = np.sqrt((down**2 + across**2).sum(2))
    contrast = blurred(np.minimum(slope, 0.04), doubt) + FAINT
    inside = _graph_cut(image, given := signed_distance(mask), contrast, doubt)
    return _smoothed(signed_distance(inside) if inside.any() else given, given, slope / contrast, doubt)


def _girth(depth: np.ndarray, doubt: float) -> np.ndarray:
    """Half the width of the part nearby, up to about `doubt`."""
    return cv2.dilate(depth, np.ones((2 * round(doubt) + 1,) * 2)).clip(0.5, doubt)


def _graph_cut(image: np.ndarray, depth: np.ndarray, contrast: np.ndarray, doubt: float) -> np.ndarray:
    """One step of GrabCut (Rother et al., 2004), with local colour models, and the mask as a prior."""
    shape, inside, band = shape_of(depth), depth > 0, np.abs(depth) <= REACH * doubt
    at, nodes = np.argwhere(band), np.full(shape, -1, np.int32)
    nodes[band] = np.arange(len(at))
    front, back = (model.surprise(image[band], Points(band)) for model in colour_models(image, depth, doubt))
    # The middle of a thin part is as sure as the inside of a thick one, or the shortest outline would leave it out.
    sureness = depth / np.where(inside, np.square(_girth(depth, doubt)) / doubt / INWARDS, doubt)
    excess = COLOUR * np.clip(back - front, -SUREST, SUREST) + PRIOR * sureness[band]
    neighbours, capacity = np.empty((len(at), 4), np.int32), np.empty((len(at), 4), np.float32)
    for way, step in enumerate(DIRECTIONS):
        other = tuple((at + step).clip(0, np.subtract(shape, 1)).T)
        change = np.linalg.norm(image[band] - image[other], axis=1) / (contrast[band] + contrast[other]) * 2
        capacity[:, way] = ANY_OUTLINE + np.exp(-np.square(change))
        neighbours[:, way] = np.where(nodes[other] == nodes[band], -1, nodes[other])
        excess += capacity[:, way] * (nodes[other] < 0) * np.where(inside[other], 1, -1)
    inside[band] = min_cut(neighbours, capacity, -excess.astype(np.float32))
    return inside


def _smoothed(depth: np.ndarray, given: np.ndarray, edges: np.ndarray, doubt: float) -> np.ndarray:
    """Blurs the signed distance the more, the less of an edge the outline follows.

    With none, it blurs the `given` one instead, since a cut that follows nothing runs along the rows and columns.
    """
    clear = mean_over(np.minimum(edges, 3.5)[..., None], np.abs(depth) < 1, doubt)[..., 0]
    smooth, most = blurred(depth, 1), 0.6 * np.minimum(_girth(depth, doubt), _girth(-depth, doubt))
    for rough, sigma, least_clear in ((depth, 0.5 * doubt, 3), (given, 2.5 * doubt, 1.4)):
        wide = blurred(rough, sigma)
        wide += blurred(rough - wide, sigma)  # twicing, or curves would shrink
        smooth += np.clip((least_clear - clear) / 0.7, 0, 1) * np.clip(wide - smooth, -most, most)
    return smooth
