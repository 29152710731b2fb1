"""Lettered labels drawn under perspective, whose true text is known. They need no font but Pillow's own."""

import random
import string

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from keepform.dataset.vocabulary import WORDS

FACE = (480, 320)
HANZI = sorted(set("".join(WORDS["zh"][0] + WORDS["zh"][1])))


def label(lines, paper="white", ink="black", font_file=None):
    face = Image.new("RGB", FACE, paper)
    draw = ImageDraw.Draw(face)
    for index, line in enumerate(lines):
        size = min(64, int(FACE[0] * 0.85 / max(_font(font_file, 100).getlength(line), 1) * 100))
        middle = (FACE[0] / 2, FACE[1] * (index + 1) / (len(lines) + 1))
        draw.text(middle, line, ink, _font(font_file, size), anchor="mm")
    return face


def photograph(face, rng, side=512):
    """`face` turned up to 40 degrees sideways, 20 upwards and 10 in its plane, with shading, blur and noise."""
    yaw, pitch, roll = (np.radians(rng.uniform(-limit, limit)) for limit in (40, 20, 10))
    turn = cv2.Rodrigues(np.array([0, 0, roll]))[0] @ cv2.Rodrigues(np.array([pitch, yaw, 0]))[0]
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * face.size
    space = np.pad((corners - np.divide(face.size, 2)) / face.width, ((0, 0), (0, 1))) @ turn.T
    seen = side * (0.5 + rng.uniform(1.2, 1.6) * space[:, :2] / (2 + space[:, 2:]))
    noise = np.random.default_rng(rng.getrandbits(32))
    canvas = cv2.resize(noise.integers(60, 200, (4, 4, 3), np.uint8), (side, side), interpolation=cv2.INTER_CUBIC)
    homography = cv2.getPerspectiveTransform(np.float32(corners), np.float32(seen))
    cv2.warpPerspective(np.asarray(face), homography, (side, side), canvas, borderMode=cv2.BORDER_TRANSPARENT)
    lit = canvas * np.linspace(rng.uniform(0.7, 1), rng.uniform(0.7, 1), side)[None, :, None]
    lit = cv2.GaussianBlur(lit, (0, 0), rng.uniform(0.4, 1)) + noise.normal(0, 4, lit.shape)
    return Image.fromarray(lit.clip(0, 255).astype(np.uint8))


def random_lines(rng, language="en"):
    lines = [rng.choice(words) for words in WORDS[language]]
    if language == "zh":
        lines = ["".join(lines)]
    elif rng.random() < 0.5:
        lines = [line.upper() for line in lines]
    return [*lines, f"Batch {rng.randint(1, 999)}"] if rng.random() < 0.5 else lines


def one_character_changed(lines, rng):
    """Any letter, digit or Chinese character becomes any other of its kind."""
    row, column = rng.choice([(r, c) for r, line in enumerate(lines) for c, char in enumerate(line) if char != " "])
    old = lines[row][column]
    kind = next(kind for kind in (string.ascii_uppercase, string.ascii_lowercase, string.digits, HANZI) if old in kind)
    new = lines[row][:column] + rng.choice([char for char in kind if char != old]) + lines[row][column + 1 :]
    return [*lines[:row], new, *lines[row + 1 :]]


def drawn_pair(seed, changed, language="en", font_file=None):
    """Two views of one label, and the lines on each."""
    rng = random.Random(seed)
    lines = random_lines(rng, language)
    texts = [lines, one_character_changed(lines, rng) if changed else lines]
    colours = [tuple(rng.randint(*bounds) for _ in range(3)) for bounds in ((190, 255), (0, 90))]
    rng.shuffle(colours)
    return [photograph(label(text, *colours, font_file), rng) for text in texts], texts


def _font(file, size):
    return ImageFont.truetype(file, size) if file else ImageFont.load_default(size)
