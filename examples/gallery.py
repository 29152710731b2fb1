"""python examples/gallery.py [NAME...]: redraws the manual's pictures by running the commands that it prints.

The README credits the photos. Work goes to out/gallery, pictures to docs/images.
"""

import contextlib
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps
from skimage import data

from keepform.cli.main import keepform

ROOT = Path(__file__).resolve().parent.parent
HEIGHT = 260
# Name: the inputs to show, then commands. What they write to NAME/ is shown after the inputs.
FIGURES = {
    "variations": (["mountains.jpg"], "generate mountains.jpg -n 3"),
    "compact": (["mountains.jpg"], "generate mountains.jpg -n 3 --preset compact"),
    "wider": (["gravel.png"], "generate gravel.png -n 1 --size 1536x512"),
    "material": (["brick.png"], "generate brick.png -n 1 --tile"),
    "cutout": (["coffee.png"], "cutout coffee.png --box 70,10,490,395 --background white --size 800x800 --shadow"),
    "move": (["rocket.png"], "move rocket.png --mask rocket-mask.png --by -90,0"),
    "copy": (
        ["rocket.png"],
        "move rocket.png --mask rocket-mask.png --copy --by -80,0 --by 70,0 --scale 0.7 --scale 0.6",
    ),
    "remove": (["rocket.png"], "remove rocket.png --mask rocket-mask.png"),
    "reshape": (["coffee.png", "outline.png"], "reshape coffee.png --mask cup-mask.png --to outline.png"),
    "outpaint": (["mountains.jpg"], "outpaint mountains.jpg --aspect 21:9"),
    "reframe": (["rocket.png"], "reframe rocket.png --aspect 1:1 --aspect 21:9 --aspect 9:16 --mask rocket-mask.png"),
    "paint": (["mountains.jpg", "sketch.png"], "paint mountains.jpg sketch.png"),
    "harmonize": (["composite.png"], "harmonize composite.png --mask cup-mask.png"),
    "stylize": (["grass.png", "cat.png"], "stylize grass.png cat.png"),
    "place": (
        ["gravel.png", "coffee.png"],
        "place gravel.png coffee.png --box 70,10,490,395 --at 256,400 --height 270",
    ),
    "restore": (["tin.png", "garbled.png"], "restore tin.png garbled.png"),
    "text": (["mountains.jpg"], "stylize mountains.jpg --text 'at sunset'"),
}


def run(command: str) -> None:
    keepform.main([*shlex.split(command), "--force"], standalone_mode=False)


def draw_inputs() -> None:
    shutil.copy(ROOT / "examples/mountains.jpg", ".")
    for name in ("rocket", "coffee", "cat", "gravel", "grass", "brick"):
        Image.fromarray(getattr(data, name)()).convert("RGB").save(f"{name}.png")
    run("mask rocket.png --box 300,120,345,410 -o rocket-mask.png")
    run("mask coffee.png --box 168,14,412,310 -o cup-mask.png")
    cup = Image.open("cup-mask.png")
    cup.transform(cup.size, Image.Transform.AFFINE, (0.8, 0, 58, 0, 1, 0)).save("outline.png")
    coffee = Image.open("coffee.png")
    Image.composite(
        coffee.convert("RGB", tuple(np.eye(3, 4).ravel() * np.repeat((0.62, 0.7, 0.8), 4))), coffee, cup
    ).save("composite.png")
    _, tin, _, garbled = runpy.run_path(str(ROOT / "benchmarks/products.py"))["drawn_case"](17)
    for name, pixels in (("tin", tin), ("garbled", garbled)):
        Image.fromarray(pixels).save(f"{name}.png")
    sketch = Image.new("RGB", (1024, 768), "#5c86bd")
    peaks = [(0, 330), (220, 120), (450, 300), (700, 200), (1024, 380), (1024, 768), (0, 768)]
    ImageDraw.Draw(sketch).polygon(peaks, "#85848c")
    ImageDraw.Draw(sketch).polygon([(0, 520), (1024, 470), (1024, 768), (0, 768)], "#57512e")
    sketch.save("sketch.png")


def draw_figure(name: str) -> None:
    inputs, command = FIGURES[name]
    run(f"{command} -o {name}/")
    images = [Image.open(path).convert("RGB") for path in (*inputs, *sorted(Path(name).iterdir()))]
    if name == "material":
        images[-1] = Image.fromarray(np.tile(images[-1], (2, 2, 1)))
    cells = [ImageOps.expand(ImageOps.contain(image, (9999, HEIGHT)), (3, 0), "white") for image in images]
    Image.fromarray(np.hstack(cells)).save(ROOT / f"docs/images/{name}.jpg", quality=85)


if __name__ == "__main__":
    for folder in ("out/gallery", "docs/images"):
        (ROOT / folder).mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(ROOT / "out/gallery"):
        if not Path("sketch.png").exists():
            draw_inputs()
        for figure in sys.argv[1:] or FIGURES:
            draw_figure(figure)
