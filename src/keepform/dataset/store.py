"""Made pictures, each filed under the request that made it, so that no request is ever paid for twice."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from threading import Lock

from filelock import FileLock
from PIL import Image, ImageOps

from keepform.dataset.damage import read_whole
from keepform.dataset.digests import digest, file_digest, hashed_path
from keepform.dataset.makers import ImageMaker, Size, ViewMaker
from keepform.files.reading import read_picture
from keepform.files.source_type import SourceType
from keepform.files.writing import write_picture


class PictureStore:
    """Makes each picture once. It is safe to share between threads, and its folder between processes."""

    def __init__(self, folder: Path, size: Size) -> None:
        self.folder, self.size = folder, size
        self.made = self.reused = 0
        self._counting = Lock()

    def drawn(self, maker: ImageMaker, prompt: str, seed: int) -> Path:
        name = digest(maker.identity, prompt, self.size, seed)
        return self._once(name, lambda: maker.draw(prompt, self.size, seed))

    def redrawn(self, maker: ViewMaker, photo: Path, prompt: str, seed: int) -> Path:
        name = digest(maker.identity, prompt, self.size, seed, file_digest(photo))
        return self._once(name, lambda: maker.redraw(self._reference(photo), prompt, self.size, seed))

    def _reference(self, photo: Path) -> Image.Image:
        """The photo as a maker gets it: shrunk, and without metadata, so that its position stays private."""
        image, side = read_whole(photo), max(self.size)
        return ImageOps.contain(image, (side, side), Image.Resampling.LANCZOS) if max(image.size) > side else image

    def _once(self, name: str, make: Callable[[], Image.Image]) -> Path:
        path = hashed_path(self.folder, f"{name}.png")
        made = False
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = path.with_name(f".{name}.lock")
            with FileLock(lock):
                if made := not path.exists():
                    write_picture(read_picture(make(), min_side=1).made_by(SourceType.GENERATED), path)
            with contextlib.suppress(OSError):  # only now that the picture is there can no one need the lock
                lock.unlink()
        with self._counting:
            self.made, self.reused = self.made + made, self.reused + (not made)
        return path
