"""Contact sheets."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

GAP, CAPTION, SIDE = 6, 20, 384


def repeated(image: Image.Image, copies: tuple[int, int]) -> Image.Image:
    """Repeats a tile across and down, at `SIDE` px at most. A box filter shrinks its edges as it does the rest."""
    if max(image.size) > SIDE:
        image = ImageOps.contain(image, (SIDE, SIDE), Image.Resampling.BOX)
    return Image.fromarray(np.tile(np.asarray(image), (copies[1], copies[0], 1)))


def contact_sheet(
    images: Sequence[Image.Image], captions: Sequence[str] = (), columns: int | None = None, side: int = SIDE
) -> Image.Image:
    """A grid of the images, each shrunk to at most `side` px, with a caption under those that have one."""
    cells = [ImageOps.contain(image, (side, side)) if max(image.size) > side else image for image in images]
    columns = columns or math.ceil(math.sqrt(len(cells)))
    width = max(cell.width for cell in cells) + GAP
    rows = [cells[start : start + columns] for start in range(0, len(cells), columns)]
    heights = [max(cell.height for cell in row) + GAP + CAPTION * bool(captions) for row in rows]
    sheet = Image.new("RGB", (columns * width + GAP, sum(heights) + GAP), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
    for index, cell in enumerate(cells):
        left, top = GAP + index % columns * width, GAP + sum(heights[: index // columns])
        sheet.paste(cell, (left, top))
        if index < len(captions):
            draw.text((left, top + cell.height + 2), captions[index], "#222", font)
    return sheet
