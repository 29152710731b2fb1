"""python examples/demo.py FOLDER: eight variations of the README's photo, and their contact sheet."""

import sys
from pathlib import Path

from keepform.cli.main import main

folder, photo = Path(sys.argv[1]), Path(__file__).with_name("mountains.jpg")
folder.mkdir(parents=True, exist_ok=True)
main(["generate", str(photo), "-n", "8", "-o", f"{folder}/variations/", "--sheet", f"{folder}/sheet.jpg", "--force"])
