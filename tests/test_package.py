import os
import subprocess
import sys
import zipfile
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).parent.parent


def test_the_wheel_is_whole_and_runs_outside_the_checkout(toy_files):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", toy_files, ROOT], check=True)
    with zipfile.ZipFile(next(toy_files.glob("*.whl"))) as wheel:
        wheel.extractall("site")
    sources = {p.relative_to(ROOT / "src") for p in (ROOT / "src").rglob("*.*") if p.is_file()}
    assert [p for p in sources if "__pycache__" not in p.parts and not (Path("site") / p).exists()] == []
    code = "import keepform; print(keepform.__file__); keepform.generate('toy.png', 1, fit_steps=2, output='a.png')"
    home = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": "site"}, text=True)
    assert Path(home.strip()).resolve() == toy_files / "site/keepform/__init__.py"
    assert Image.open("a.png").size == (160, 120)
