"""python examples/demo.py FOLDER: eight variations of a public-domain launch photo, and their contact sheet."""

import sys
from pathlib import Path

from PIL import Image
from skimage import data

from keepform.cli.main import main

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
Image.fromarray(data.rocket()).save(photo := folder / "rocket.png")
main(["generate", str(photo), "-n", "8", "-o", f"{folder}/variations/", "--sheet", f"{folder}/sheet.jpg", "--force"])
