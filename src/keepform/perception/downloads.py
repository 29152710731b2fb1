"""Bringing a hub repository's files up to date in Hugging Face's cache."""

import contextlib
import errno
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from huggingface_hub.utils import are_progress_bars_disabled
from tqdm import tqdm

UNWRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC, errno.EDQUOT)


def snapshot(name: str, download: Callable[..., Any]) -> Path:
    """`download` is a bound `snapshot_download`. A cache that cannot take a newer revision gives the one it holds."""
    try:
        with _byte_counter(name) as counter:
            return Path(download(tqdm_class=counter))
    except OSError as error:
        if error.errno in UNWRITABLE:
            with contextlib.suppress(OSError):  # it holds none
                return Path(download(local_files_only=True))
        raise


@contextlib.contextmanager
def _byte_counter(name: str) -> Iterator[type[tqdm]]:
    """Stands in for the hub's bars, which show even when nothing is fetched. Shows one, from the first byte."""
    shown: list[tqdm] = []
    lock = threading.Lock()  # files arrive on several threads

    class Counter(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            self._of_bytes = options.get("unit") == "B"
            options.pop("name", None)
            options["disable"] = True
            super().__init__(*arguments, **options)

        def update(self, n: float | None = 1) -> None:
            if not (self._of_bytes and n) or are_progress_bars_disabled():
                return
            with lock:
                self.n += n
                if not shown:
                    shown.append(tqdm(desc=f"Downloading {name}", unit="B", unit_scale=True, mininterval=1))
                # The hub counts the same bytes as received and as written, and adds to the total file by file.
                shown[0].total = max(shown[0].total or 0, self.total or 0)
                shown[0].update(max(self.n - shown[0].n, 0))

    try:
        yield Counter
    finally:
        for bar in shown:
            bar.close()
