"""Quality and time of `keepform generate -n 8`: a whole process for each photo, which is not fitted yet.

`--baseline SCRIPT` also times `python SCRIPT PHOTO OUT_DIR`, in turn with ours, on the first scenes.
`--scorer SCRIPT` also prints what `python SCRIPT PHOTO DIR ...` makes of the same samples.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image
from reporting import mask_of, parser_for, photos_in, save_sheet, show, show_summary

from keepform import evaluate


def seconds(*command: object, cache: str | None = None) -> float:
    started, environment = time.perf_counter(), os.environ | ({"KEEPFORM_CACHE": cache} if cache else {})
    subprocess.run([sys.executable, *map(str, command)], env=environment, check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    parser = parser_for(__doc__, "variations")
    parser.add_argument("--sets", nargs="+", default=["scenes", "subjects"])
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these photos, without their suffix")
    parser.add_argument("--preset", default="fast")
    parser.add_argument("--masked", action="store_true", help="give each photo its mask")
    parser.add_argument("--cached", action="store_true", help="use the usual model cache, and so time no fit")
    parser.add_argument("--baseline", type=Path)
    parser.add_argument("--baseline-photos", type=int, default=10)
    parser.add_argument("--scorer", type=Path)
    options = parser.parse_args()
    for name in options.sets:
        rows, pairs, images = [], [], []
        photos = [photo for photo in photos_in(options.data / name) if photo.stem in (options.only or [photo.stem])]
        for index, photo in enumerate(photos):
            folder = options.output / name / photo.stem
            flags = ["--preset", options.preset, "--force", *(["--mask", mask_of(photo)] * options.masked)]
            with tempfile.TemporaryDirectory() as scratch:
                command = "-m", "keepform", "generate", photo, "-n", 8, "-o", f"{folder}/", *flags
                row = {"seconds": seconds(*command, cache=None if options.cached else scratch)}
                if options.baseline and name == "scenes" and index < options.baseline_photos:
                    row["baseline_seconds"] = seconds("-B", options.baseline, photo, scratch)
                    row["time_ratio"] = row["seconds"] / row["baseline_seconds"]
            rows.append(show(photo.name, row | evaluate.variations(photo, folder, lpips=False).scores))
            pairs += [photo, folder]
            images += [Image.open(path) for path in (photo, *sorted(folder.iterdir())[:6])]
        show_summary(name, rows)
        save_sheet(options.output / f"{name}.jpg", images, 7)
        if options.scorer:
            print(
                "scorer:", subprocess.check_output([sys.executable, options.scorer, *pairs], text=True).splitlines()[-1]
            )


if __name__ == "__main__":
    main()
