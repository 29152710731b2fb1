"""How soon the studio previews a drag, against the full-resolution render of the same drag.

    python benchmarks/studio_preview.py [PHOTO] [--side 2048] [--drags 5]

It sends what the page sends, and polls as often. The photo is scaled to `--side` and its main subject is dragged.
Times start once the photo is fitted and the mask learned, which the page does while the user selects. The page also
has the background behind the object prepared then; a second row shows drags that find it missing.
"""

import argparse
import json
import secrets
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

from PIL import Image

from keepform.files.reading import read_picture
from keepform.studio import running

POLL_SECONDS = 0.1
TARGET = 1 / 5


class Page:
    """What the studio's page sends about one photo."""

    def __init__(self, url: str) -> None:
        base, _, self.photo = url.partition("?photo=")
        self.url, self.opener = f"{base}api/projects/{self.photo}", build_opener(ProxyHandler({}))

    def send(self, path: str, body: dict[str, Any] | bytes | None = None) -> bytes:
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        with self.opener.open(Request(self.url + path, data, {"Content-Type": "application/json"})) as response:
            return response.read()

    def upload(self, path: Path) -> str:
        return json.loads(self.send(f"/pictures?name={quote(path.name)}", path.read_bytes()))["id"]

    def select(self, **prompt: Any) -> str:
        return json.loads(self.send(f"/pictures/{self.photo}/selection", prompt))["id"]

    def submit(self, operation: str, inputs: dict[str, str], **settings: Any) -> str:
        order = {"id": secrets.token_hex(8), "tab": "0" * 16, "photo": self.photo, "inputs": inputs}
        return json.loads(self.send("/jobs", order | {"operation": operation, "settings": settings}))["id"]

    def wait(self, job_id: str, field: str = "state", value: object = "done") -> dict[str, Any]:
        while (job := next(job for job in json.loads(self.send("/jobs")) if job["id"] == job_id))[field] != value:
            if job["error"]:
                raise SystemExit(job["error"])
            time.sleep(POLL_SECONDS)
        return job

    def drag(self, mask: str, by: tuple[int, int], seed: int = 0) -> tuple[float, float]:
        """Seconds until the preview has arrived, and from then until the result is saved."""
        start = time.perf_counter()
        job = self.submit("move", {"mask": mask}, seed=seed, objects=[{"to": [{"by": by}]}])
        self.wait(job, "previewed", True)
        self.send(f"/jobs/{job}/preview")
        previewed = time.perf_counter()
        self.wait(job)
        return previewed - start, time.perf_counter() - previewed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photo", nargs="?", help="Default: scikit-image's cup of coffee.")
    parser.add_argument("--side", type=int, default=2048)
    parser.add_argument("--drags", type=int, default=5)
    parser.add_argument("--fit-steps", type=int)
    arguments = parser.parse_args()
    if arguments.photo is None:
        from skimage import data

        arguments.photo = data.coffee()
    photo = read_picture(arguments.photo).rgb()
    size = [round(side * arguments.side / max(photo.size)) for side in photo.size]
    photo = photo.resize((size[0], size[1]), Image.Resampling.LANCZOS)

    with tempfile.TemporaryDirectory() as folder, running(photo, workspace=folder, fit_steps=arguments.fit_steps) as at:
        page = Page(at.url)
        mask, start = page.select(), time.perf_counter()
        page.select(points=[(size[0] / 2, size[1] / 2)])
        click = time.perf_counter() - start
        page.wait(page.submit("fit", {"mask": mask}))
        places = [(arguments.side // 8 * drag // arguments.drags, 0) for drag in range(1, arguments.drags + 1)]
        page.drag(mask, places[0])  # loads the full render's kernels
        rows = {
            "Background prepared": [page.drag(mask, by) for by in places],
            "Not prepared": [page.drag(mask, by, seed) for seed, by in enumerate(places, 1)],
        }

    print(f"{size[0]}x{size[1]}, medians of {arguments.drags} drags. A click on an embedded photo: {click:.2f} s")
    for name, times in rows.items():
        preview, full = (statistics.median(column) for column in zip(*times, strict=True))
        ratio = f"{preview / full:.2f} ({'within' if preview / full <= TARGET else 'over'} the target of {TARGET})"
        print(f"{name}: preview {preview:.2f} s, full render {full:.2f} s, ratio {ratio}")


if __name__ == "__main__":
    main()
