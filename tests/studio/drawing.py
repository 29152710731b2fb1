"""A red disc on grass: an object that the segmenter finds, and that a test can find again by its colour."""

import io

import numpy as np
from PIL import Image, ImageDraw

SIZE, CENTRE, RADIUS = (160, 120), (45, 62), 17
SECOND = (115, 62)


def disc(centre=CENTRE, radius=RADIUS, on=None, colour=255):
    image = Image.new("L", SIZE) if on is None else on.copy()
    ImageDraw.Draw(image).circle(centre, radius, colour)
    return image


def photo():
    grain = np.random.default_rng(0).integers(-12, 12, (SIZE[1], SIZE[0], 1))
    return disc(on=Image.fromarray(np.uint8(grain + np.array([70, 130, 80]))), colour=(220, 40, 30))


def patchwork():
    """No two places look alike, so that every edit shows, and no variation is taken for a copy."""
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)).resize(SIZE)


def two_discs():
    return disc(SECOND, on=photo(), colour=(220, 40, 30))


def strokes(kind, on, *points, size=2 * RADIUS + 6, **more):
    """A drawing of one stroke, as the page sends it."""
    return {"kind": kind, "on": on, "strokes": [{"points": points, "size": size, **more}]}


def cut_out():
    return disc(on=Image.new("RGBA", SIZE), colour=(30, 60, 230, 255))


def png(image):
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()


def image(content):
    return Image.open(io.BytesIO(content))


def where(content, channel=0):
    """The pixels of a file that are plainly red, or with channel 2, blue."""
    pixels = np.asarray(image(content).convert("RGB"), int)
    return pixels[..., channel] - pixels[..., 1] > 60


def middle(mask):
    return tuple(np.argwhere(mask).mean(0)[::-1])
