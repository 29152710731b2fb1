"""Puts both rubrics to a real endpoint, on public-domain photos, and counts the valid replies.

    python benchmarks/evaluate_judge.py http://127.0.0.1:8080/v1 MODEL OUT

Each rubric runs twice: the second run should ask again only what failed. The cache is a temporary one.
"""

import argparse
import json
import os
import tempfile

import numpy as np
from PIL import Image, ImageFilter
from skimage import data

from keepform import evaluate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("endpoint", "model", "out"):
        parser.add_argument(name)
    arguments = parser.parse_args()
    photo = Image.fromarray(data.chelsea())
    pictures = [
        photo.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
        photo.filter(ImageFilter.GaussianBlur(6)),
        Image.fromarray(np.roll(data.chelsea(), (150, 225), (0, 1))),
    ]
    options = {"endpoint": arguments.endpoint, "model": arguments.model, "jobs": 1, "max_tokens": 400}
    with tempfile.TemporaryDirectory() as cache:
        os.environ["KEEPFORM_CACHE"] = cache
        for rubric, prompt in {"siqs": None, "subject": "a tabby cat, close up"}.items():
            first, second = (evaluate.judge(photo, pictures, prompt=prompt, **options) for _ in range(2))
            first.save(f"{arguments.out}/{rubric}/", force=True)
            print(json.dumps({"rubric": rubric, **first.scores, "cached_on_second_run": second["cached"]}), flush=True)


if __name__ == "__main__":
    main()
