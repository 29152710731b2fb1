"""Tiles of the textures in materials/, beside img2texture's. A folder there is a set: color.png, and its maps.

light: the deviation of brightness under a blur of a twelfth of the photo's side, over the photo's own.
correlations: the largest change in the correlation between any two channels of different maps.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from reporting import parser_for, photos_in, show
from scipy import ndimage

import keepform
from keepform.files.sheets import contact_sheet
from keepform.imaging.resampling import resized, scaled

CROP = 700  # pixels of the sheets' cells, which show at full size the corner where four tiles meet


def light(pixels: np.ndarray, side: float, mode: str) -> float:
    small = resized(pixels.mean(2), scaled(pixels.shape[:2], 48 / side))
    return float(ndimage.gaussian_filter(small, 4, mode=mode).std() / small.mean())


def correlations(layers: list[np.ndarray]) -> np.ndarray:
    owners = np.concatenate([[number] * np.atleast_3d(layer).shape[2] for number, layer in enumerate(layers)])
    return np.corrcoef(np.dstack(layers).reshape(-1, len(owners)).T)[owners[:, None] < owners]


def peer(path: Path) -> np.ndarray:
    """It fades the photo's opposite edges into each other, so its tile is smaller than the photo."""
    from img2texture import file_to_seamless

    with tempfile.TemporaryDirectory() as folder:
        file_to_seamless(path, made := Path(folder) / "tile.png")
        return np.asarray(Image.open(made).convert(Image.open(path).mode))


def corner(tile: np.ndarray) -> Image.Image:
    return Image.fromarray(tile[np.ix_(*(np.arange(-CROP // 2, CROP // 2) % size for size in tile.shape[:2]))])


def main(folder: Path, output: Path, size: int) -> None:
    sets = {path.stem: [path] for path in photos_in(folder)}
    sets |= {one.name: sorted(photos_in(one), key=lambda path: path.stem != "color") for one in folder.glob("*/")}
    for name, paths in sets.items():
        source, start = [np.asarray(Image.open(path)) for path in paths], time.process_time()
        flags = {"tile": True, "size": (size, size), "analysis": False, "output": output / f"{name}.png", "force": True}
        ours = [one.pixels for one in keepform.generate(paths[0], 1, maps=paths[1:], **flags)]
        row, side = {"CPU seconds": time.process_time() - start}, np.sqrt(np.prod(source[0].shape[:2]))
        made = {"keepform": ours, "img2texture": [peer(path) for path in paths]}
        for method, layers in made.items():
            row[f"{method} light"] = light(layers[0], side, "wrap") / light(source[0], side, "reflect")
            if len(paths) > 1:
                row[f"{method} correlations"] = np.abs(correlations(layers) - correlations(source)).max()
        show(name, row)
        contact_sheet([corner(layers[0]) for layers in made.values()], [*made], 2, CROP).save(
            output / f"{name}-100.png"
        )


if __name__ == "__main__":
    parser = parser_for(__doc__, "materials")
    parser.add_argument("--size", type=int, default=2048)
    arguments = parser.parse_args()
    main(arguments.data / "materials", arguments.output, arguments.size)
