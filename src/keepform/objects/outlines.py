"""From a rough mask to the object's outline, as a retoucher's pen draws it: on the photo's edges, and without wobble.

Each contour is a snake (Kass et al., 1988). Its points move along their normals, by evidence that is pooled along the
contour, so that an edge counts for more than the texture that crosses it.
"""

import cv2
import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import blurred, distance_to, shape_of
from keepform.objects.colour_models import Points, colour_models

# Against the gain of lying on a clear edge, which is 1.
COLOUR, PRIOR = 0.06, 0.55
REACH = 2  # times the doubt: the furthest that an outline moves
INWARDS = 3  # losing a rim of the object is worse than keeping one of the background
SUREST = 5.0  # the most that one pixel's colour can say, in log likelihood
FAINT = 0.012  # a step between pixels that is an edge where all else is flat
ROUNDS = (4.0, 1.5), (1.0, 0.7), (0.3, 0.3)  # times the doubt: how far evidence is pooled, and how far a point moves
WOBBLE = 0.1, 0.55  # times the doubt: what is smoothed away along a clear edge, and along none
TEMPERATURE = 0.08  # a point moves to the mean of its places, weighted by exp(-cost / this)
MOST = 40  # contours. The shorter ones of a mesh or a fence stay as the mask has them


def signed_distance(inside: np.ndarray) -> np.ndarray:
    """From the outline, positive within."""
    distance = np.where(inside, distance_to(~inside) - 0.5, 0.5 - distance_to(inside))
    return distance.clip(-sum(inside.shape), sum(inside.shape))


def outline_of(image: np.ndarray, mask: np.ndarray, doubt: float) -> np.ndarray:
    """The signed distance from an outline that lies within about `doubt` pixels of the mask's."""
    image, given = blurred(image, 0.6), signed_distance(mask)
    band, odds = np.abs(given) <= (REACH + 1) * doubt, np.zeros_like(given)
    front, back = (model.surprise(image[band], Points(band)) for model in colour_models(image, given, doubt))
    odds[band] = np.clip(back - front, -SUREST, SUREST)
    # The middle of a thin part or a narrow gap is as sure as the inside of a thick one, or it would be closed.
    girth = np.where(mask, *(cv2.dilate(side, np.ones((2 * round(doubt) + 1,) * 2)) for side in (given, -given)))
    prior = PRIOR * doubt / 2 * np.square(given / girth.clip(0.5, doubt)) * np.where(mask, INWARDS, 1)
    margin = round(4 * doubt)  # where the frame cuts the object, its contour passes outside
    padded = np.pad(mask, margin, "edge").view(np.uint8)
    contours = [
        one[:, 0] - np.float32(margin) for one in cv2.findContours(padded, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    ]
    fields = np.dstack([given, odds, prior])
    contours.sort(key=len, reverse=True)
    snakes = [_snake(one, image, fields, doubt) for one in contours[:MOST]]
    return _depth_from(snakes + [one + 0.5 * _normals(one) for one in contours[MOST:]], shape_of(mask))


def _snake(points: np.ndarray, image: np.ndarray, fields: np.ndarray, doubt: float) -> np.ndarray:
    """N x 2 as (x, y). The `fields` are the mask's signed distance, the odds by colour, and the prior's cost."""
    points = _along(points, 1)
    points = _faired(points + 0.5 * _normals(points), np.full(len(points), 0.5 + WOBBLE[0] * doubt), doubt)
    for pooling, reach in ROUNDS:
        normals, steps = _normals(points), np.arange(-(count := round(2 * reach * doubt) + 2), count + 1) / 2
        places = (points[:, None] + steps[:, None] * normals[:, None]).astype(np.float32)
        colours, (depth, odds, prior) = _read(image, places), np.moveaxis(_read(fields, places), 2, 0)
        slope = np.linalg.norm(_along(2 * np.gradient(colours, axis=1), min(pooling * doubt, 3)), axis=2)
        clutter = np.linalg.norm(2 * np.gradient(colours, axis=1), axis=2).clip(max=0.04).mean(1, keepdims=True)
        edges = slope / (slope + 2 * (_along(clutter, doubt) + FAINT))
        cost = prior - COLOUR * np.cumsum(odds, 1) / 2 - 2 * edges
        # A normal that crosses a thin part or a narrow gap must not take the edge on its far side.
        cost += np.maximum(np.abs(depth - depth[:, [count]] + steps) - 1, 0)
        cost = _along(cost, pooling * doubt)
        chances = np.exp((cost.min(1, keepdims=True) - cost) / TEMPERATURE)
        chances /= chances.sum(1, keepdims=True)
        points = points + _along(chances @ steps, pooling * doubt / 2)[:, None] * normals
        clear = _along((chances * edges).sum(1), doubt)
        points = _faired(points, doubt * np.interp(clear, (0.3, 0.65), WOBBLE[::-1]), doubt)
    return points


def _faired(points: np.ndarray, tolerance: np.ndarray, doubt: float) -> np.ndarray:
    """Smooths each stretch at the widest scale that keeps all of it within its `tolerance`, which spares corners."""
    fair, normals, fits = points, _normals(points), np.ones(len(points))
    for sigma in doubt * np.array([0.25, 0.5, 1, 2, 4, 8]):
        if 12 * sigma < len(points):
            wide = _along(points, sigma)
            wide += _along(points - wide, sigma)  # twicing, or curves would shrink
            error = np.abs(((wide - points) * normals).sum(1)) / tolerance
            error = ndimage.maximum_filter1d(error, 2 * round(sigma) + 1, mode="wrap")
            fits = np.minimum(fits, _along(np.clip(3 - 2 * error, 0, 1), sigma / 2))
            fair = fair + fits[:, None] * (wide - fair)
    return fair


def _depth_from(contours: list[np.ndarray], shape: tuple[int, int]) -> np.ndarray:
    """The signed distance, which near the contours is exact to a fraction of a pixel."""
    corners = [np.rint(16 * one).astype(np.int32) for one in contours]
    depth = signed_distance(cv2.fillPoly(np.zeros(shape, np.uint8), corners, 1, shift=4).view(bool)) - np.float32(0.5)
    exact, points, normals = depth.copy(), np.vstack(contours), np.vstack([_normals(one) for one in contours])
    for step in sorted(np.arange(-3, 3.5, 0.5), key=abs, reverse=True):  # the nearest point has the last word
        pixels = np.rint(points + step * normals).astype(int)
        shown = ((pixels >= 0) & (pixels < shape[::-1])).all(1)
        exact[*pixels[shown].T[::-1]] = ((points - pixels) * normals).sum(1)[shown]
    return np.where(np.abs(exact - depth) < 1.5, exact, depth)


def _along(values: np.ndarray, sigma: float) -> np.ndarray:
    return ndimage.gaussian_filter1d(values, sigma, 0, mode="wrap", truncate=3)


def _normals(points: np.ndarray) -> np.ndarray:
    """Outwards. OpenCV runs round an object anticlockwise, and round a hole clockwise."""
    tangents = _along(np.roll(points, -1, 0) - np.roll(points, 1, 0), 1.5)
    return tangents[:, ::-1] * (-1, 1) / (np.linalg.norm(tangents, axis=1, keepdims=True) + 1e-6)


def _read(field: np.ndarray, places: np.ndarray) -> np.ndarray:
    """OpenCV takes no side over 32,767."""
    parts = np.split(places, range(30000, len(places), 30000))
    values = [cv2.remap(field, one, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) for one in parts]
    return np.vstack(values).reshape(*places.shape[:2], *field.shape[2:])
