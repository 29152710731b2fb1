"""Drawn boxes and cans whose labels are known, and the ways in which a generator spoils lettering."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from skimage import data

FONTS = Path(matplotlib.get_data_path()) / "fonts/ttf"
FACES = ["DejaVuSans-Bold", "DejaVuSans", "DejaVuSerif-Bold", "DejaVuSerif-Italic", "STIXGeneralBol", "DejaVuSansMono"]
BRANDS = "HARBOUR MERIDIAN Juniper FALCON Windmill SUMMIT Bramble KESTREL Lantern ALPINE Thistle MARBLE".split()  # noqa: SIM905
KINDS = ["Green Tea", "Dark Roast", "Sea Salt", "Wild Honey", "Pale Ale", "Rye Crackers", "Lemon Soda", "Hand Cream"]
NOTES = ["Since 1987", "Small batch", "Made in Peru", "Keep chilled", "Extra fine", "Best served cold", "Batch 42"]
AMOUNTS = ["Net 250 g", "330 ml", "24 pieces", "750 ml", "Net 1.5 kg", "48 bags"]
BACKGROUNDS = ["coffee", "rocket", "chelsea", "brick", "grass", "gravel"]
WIDTH, HEIGHT = 800, 1100  # of a label
Colour = tuple[int, ...]


@dataclass(frozen=True)
class Product:
    lines: tuple[str, ...]
    faces: tuple[str, ...]
    sizes: tuple[int, ...]
    rows: tuple[int, ...]
    paper: Colour
    ink: Colour
    accent: Colour
    corners: int  # of the star in its emblem
    cylinder: bool

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Product":
        light, dark = tuple(rng.integers(170, 250, 3).tolist()), tuple(rng.integers(10, 100, 3).tolist())
        paper, ink = (light, dark) if rng.random() < 0.6 else (dark, light)
        lines = tuple(str(rng.choice(words)) for words in (BRANDS, KINDS, NOTES, AMOUNTS))
        sizes = tuple(int(size * rng.uniform(0.85, 1.1)) for size in (100, 72, 54, 50))
        rows = (150, 270, 840, 960) if rng.random() < 0.5 else (560, 680, 820, 950)
        accent = tuple(rng.permutation([220, 130, 40]).tolist())
        faces = tuple(map(str, rng.choice(FACES, 4)))
        return cls(lines, faces, sizes, rows, paper, ink, accent, int(rng.integers(4, 9)), bool(rng.random() < 0.5))

    def misspelt(self, rng: np.random.Generator) -> "Product":
        """About a third of each line's characters, and at least one, become others of their kind."""
        kinds = ["ABCDEFGHKNPRSTUVZ", "abcdeghknopqrsuvz", "0123456789"]

        def spoilt(line: str) -> str:
            letters, places = list(line), [at for at, letter in enumerate(line) if letter.isalnum()]
            for at in rng.choice(places, max(1, len(places) // 3), replace=False):
                kind = kinds[2 if line[at].isdigit() else int(line[at].islower())]
                letters[at] = rng.choice([other for other in kind if other != line[at]])
            return "".join(letters)

        return replace(self, lines=tuple(map(spoilt, self.lines)))

    def label(self) -> np.ndarray:
        image = Image.new("RGB", (WIDTH, HEIGHT), self.paper)
        draw = ImageDraw.Draw(image)
        for line, face, size, row in zip(self.lines, self.faces, self.sizes, self.rows, strict=True):
            draw.text((WIDTH / 2, row), line, self.ink, ImageFont.truetype(FONTS / f"{face}.ttf", size), "mm")
        centre = np.array([WIDTH / 2, 550 if self.rows[0] < 500 else 270])
        draw.ellipse([*(centre - 150), *(centre + 150)], self.accent, self.ink, 10)
        angles = np.arange(2 * self.corners) * np.pi / self.corners
        star = np.resize([115, 50], len(angles))[:, None] * np.column_stack([np.sin(angles), -np.cos(angles)])
        draw.polygon((centre + star).ravel().tolist(), self.ink)
        for top in (0, HEIGHT - 40):
            draw.rectangle((0, top, WIDTH, top + 40), self.accent)
        return np.asarray(image, np.float32) / 255


@dataclass(frozen=True)
class View:
    """Angles are in degrees. `height` and `centre` are shares of the picture's side."""

    yaw: float = 0
    pitch: float = 8
    roll: float = 0
    height: float = 0.75
    centre: tuple[float, float] = (0.5, 0.5)
    light: tuple[float, ...] = (1, 1, 1)
    light_from: float = 0

    @classmethod
    def random(cls, rng: np.random.Generator) -> "View":
        light = rng.uniform(0.65, 1.05) * rng.uniform(0.85, 1.1, 3)
        angles = rng.uniform(-35, 35), rng.uniform(0, 18), rng.uniform(-12, 12)
        return cls(*angles, rng.uniform(0.45, 0.7), tuple(rng.uniform(0.4, 0.6, 2)), tuple(light), rng.uniform(-50, 50))


def backdrop(name: str, side: int = 1024) -> np.ndarray:
    image = ImageOps.fit(Image.fromarray(getattr(data, name)()).convert("RGB"), (side, side))
    return cv2.GaussianBlur(np.asarray(image, np.float32) / 255, (0, 0), side / 300)


def rendered(product: Product, view: View, behind: np.ndarray, label: np.ndarray | None = None) -> np.ndarray:
    """Casts a perspective camera's rays at the product, which is one unit high, in front of a square picture."""
    side, distance, half, radius = len(behind), 3.5, WIDTH / HEIGHT / 2, 0.36
    turn = np.eye(3, dtype=np.float32)
    for axis, angle in ((1, view.yaw), (0, -view.pitch), (2, view.roll)):
        turn = turn @ cv2.Rodrigues(np.eye(3, dtype=np.float32)[axis] * np.float32(np.radians(angle)))[0]
    across, down = np.meshgrid(*((np.arange(side) / side - at) / view.height for at in view.centre))
    rays = np.dstack([across, down, np.full_like(down, distance)]).astype(np.float32) @ turn.T
    eye = turn @ np.array([0, 0, -distance], np.float32)
    with np.errstate(divide="ignore", invalid="ignore"):
        limits = np.array([radius, 0.5, radius] if product.cylinder else [half, 0.5, 0.16], np.float32)
        ends = (-limits - eye) / rays, (limits - eye) / rays
        near, far = np.minimum(*ends), np.maximum(*ends)
        if product.cylinder:
            a, b = (rays[..., ::2] ** 2).sum(2), rays[..., ::2] @ eye[::2]
            root = np.sqrt(b**2 - a * (eye[::2] @ eye[::2] - radius**2))
            near[..., 0], far[..., 0], near[..., 2], far[..., 2] = (-b - root) / a, (-b + root) / a, 0, np.inf
        hit, face = near.max(2) < far.min(2), near.argmax(2)
    points = np.where(hit[..., None], eye + np.nan_to_num(near.max(2))[..., None] * rays, 0)
    normals = np.eye(3, dtype=np.float32)[face] * np.sign(points)
    along, printed = points[..., 0], face == 2
    if product.cylinder:
        along, printed = radius * np.arctan2(points[..., 0], -points[..., 2]), face == 0
        normals[printed] = points[printed] * (1, 0, 1) / radius
    label = cv2.GaussianBlur(product.label() if label is None else label, (0, 0), 0.4 * HEIGHT / (side * view.height))
    where = (along * HEIGHT + WIDTH / 2).astype(np.float32), ((points[..., 1] + 0.5) * HEIGHT).astype(np.float32)
    colours = cv2.remap(label, *where, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    colours[~printed] = 0.7 if product.cylinder else np.array(product.paper) / 255
    lamp = turn @ np.array([np.sin(np.radians(view.light_from)), -0.3, -np.cos(np.radians(view.light_from))])
    shading = (0.5 + 0.5 * np.clip(normals @ lamp, 0, 1)) * (1 - 0.2 * points[..., 1] - 0.1)
    cover = cv2.GaussianBlur(hit.astype(np.float32), (0, 0), 0.6)[..., None] * hit[..., None]
    return (behind + cover * (colours * shading[..., None] * view.light - behind)).astype(np.float32)


def photographed(pixels: np.ndarray, seed: int = 0) -> np.ndarray:
    """8 bits, with a sensor's noise."""
    noise = np.random.default_rng(seed).normal(0, 1.5, pixels.shape)
    return np.clip(np.rint(255 * pixels + noise), 0, 255).astype(np.uint8)


def garbled(pixels: np.ndarray, rng: np.random.Generator, deviation: float = 2.2, reach: float = 2.5) -> np.ndarray:
    """A random warp of `deviation` px, smoothed over `reach` px, and then a blur of 1 px."""
    shifts = cv2.GaussianBlur(rng.standard_normal((*pixels.shape[:2], 2), np.float32), (0, 0), reach)
    grid = np.dstack(np.meshgrid(np.arange(pixels.shape[1]), np.arange(pixels.shape[0]))).astype(np.float32)
    warped = cv2.remap(
        pixels, grid + deviation * shifts / shifts.std(), None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )
    return cv2.GaussianBlur(warped, (0, 0), 1)


def drawn_case(seed: int, side: int = 1024) -> tuple[Product, np.ndarray, np.ndarray, np.ndarray]:
    """A product, its photo, another view of it, and that view with its letters swapped, misshapen or both."""
    rng = np.random.default_rng(seed)
    product, view = Product.random(rng), View.random(rng)
    first, second = (backdrop(name, side) for name in rng.choice(BACKGROUNDS, 2, replace=False))
    label = (product if seed % 3 == 1 else product.misspelt(rng)).label()
    if seed % 3:
        label = garbled(label, rng, 4, 6)
    views = rendered(product, View(), first), rendered(product, view, second), rendered(product, view, second, label)
    photo, truth, spoilt = (photographed(pixels, seed) for pixels in views)
    return product, photo, truth, spoilt


def dial(numerals: str, hands: tuple[float, float], colour: str = "black") -> np.ndarray:
    """A label with a clock's face. `numerals` are twelve words, and `hands` point at hours."""
    image = Image.new("RGB", (WIDTH, HEIGHT), "#c03030")
    draw, centre = ImageDraw.Draw(image), np.array([WIDTH, HEIGHT]) / 2
    draw.ellipse([*(centre - 370), *(centre + 370)], "white")

    def towards(hour: float, length: float) -> tuple[float, ...]:
        return tuple(centre + length * np.array([np.sin(hour * np.pi / 6), -np.cos(hour * np.pi / 6)]))

    for hour, numeral in enumerate(numerals.split(), 1):
        draw.text(towards(hour, 285), numeral, "black", ImageFont.truetype(FONTS / "DejaVuSans-Bold.ttf", 76), "mm")
    for hour, length in zip(hands, (200, 320), strict=True):
        draw.line([*centre, *towards(hour, length)], colour, 12)
    return np.asarray(image, np.float32) / 255
