"""The folder of fitted models and analyses: one lock an entry, and a cap on its size."""

import contextlib
import json
import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open

from keepform.errors import InputError
from keepform.files.atomic import PARTIAL_SUFFIX

DEFAULT_CAP_MB = 2048
ENTRY = re.compile(r"([0-9a-f]{32})(\.unfinished)?\.safetensors")
ABANDONED_AFTER = 3600  # seconds, for the temporary file of a killed write


@dataclass(frozen=True)
class Entry:
    path: Path
    size: int
    used: float

    @property
    def description(self) -> str:
        try:
            with safe_open(self.path, "np") as file:
                header = json.loads((file.metadata() or {})["keepform"])
            if "labels" in header:
                return f"{header['photo']['name']}  analysis"
            state = f"unfinished, at step {header['done']}" if "done" in header else "fitted"
            return f"{header['photo']['name']}  {header['preset']['name']}{', masked' * bool(header['mask'])}, {state}"
        except (OSError, SafetensorError, KeyError, ValueError):
            return "damaged; will be fitted again"


def cache_root() -> Path:
    return Path(os.environ.get("KEEPFORM_CACHE") or platformdirs.user_cache_dir("keepform")).expanduser()


class ModelCache:
    def __init__(self) -> None:
        self.folder = cache_root() / "models"
        cap = os.environ.get("KEEPFORM_CACHE_MB") or str(DEFAULT_CAP_MB)
        if not re.fullmatch(r"\d+(\.\d+)?", cap):
            raise InputError(f"KEEPFORM_CACHE_MB is {cap!r}. Set it to a number of megabytes, such as 500.")
        self.cap = float(cap) * 2**20

    def path(self, key: str, finished: bool = True) -> Path:
        return self.folder / f"{key}{'' if finished else '.unfinished'}.safetensors"

    @contextlib.contextmanager
    def holding(self, key: str, while_waiting: Callable[[], None]) -> Iterator[str | None]:
        """Holds an entry against other commands. The system lets go of it if this process is killed.

        Where no lock can be made, as in a read-only folder, yields the cause. The entry may then only be read, which
        is safe because writes are atomic.
        """
        lock, fault = self._lock(key), None
        while not lock.is_locked and fault is None:
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
                lock.acquire(timeout=0.5)
            except Timeout:
                while_waiting()
            except OSError as error:
                fault = error.strerror or str(error)
        try:
            yield fault
        finally:
            lock.release()

    def entries(self) -> list[Entry]:
        """The models and analyses in the cache, most recently used first."""
        found = []
        for path in self.folder.glob("*.safetensors"):
            with contextlib.suppress(FileNotFoundError):  # another command may be trimming
                if ENTRY.fullmatch(path.name):
                    found.append(Entry(path, path.stat().st_size, path.stat().st_mtime))
        return sorted(found, key=lambda entry: -entry.used)

    def trim(self, cap: float | None = None) -> int:
        """Drops the least recently used entries that are past the cap and not held, and counts them."""
        if cap == 0 and self.entries() and not os.access(self.folder, os.W_OK):
            raise InputError(f"Cannot clear the model cache {self.folder}: it is read-only.")
        total = dropped = 0
        for entry in self.entries():
            total += entry.size
            if total > (self.cap if cap is None else cap) or cap == 0:
                with contextlib.suppress(Timeout, OSError), self._lock(entry.path.name[:32]).acquire(blocking=False):
                    entry.path.unlink(missing_ok=True)
                    dropped += 1
        for path in self.folder.glob(f".*{PARTIAL_SUFFIX}"):
            with contextlib.suppress(OSError):
                if time.time() - path.stat().st_mtime > ABANDONED_AFTER:
                    path.unlink()
        return dropped

    def _lock(self, key: str) -> FileLock:
        return FileLock(self.folder / f"{key}.lock")
