"""`stylize` on nine pairs at 1024 px: three paintings of `edits/`, and three of `photos/`.

With --against, a folder of another release's results under the same names, it also draws each pair of results in
a random order for a judge, whole and at 100%. `key.json` says which side is this release's.
"""

import itertools
import json
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from reporting import parser_for, save_sheet, show, show_summary

import keepform
from keepform.evaluate import sifid, structure

STYLES, CONTENTS = ("starry_night", "poppies", "seascape"), ("rm_88", "rm_10", "rm_20")


def main() -> None:
    parser = parser_for(__doc__, "stylize")
    parser.add_argument("--against", type=Path)
    options, rows, pictures, key = parser.parse_args(), [], [], {}
    options.output.mkdir(parents=True, exist_ok=True)
    photos = {name: Image.open(options.data / f"photos/{name}.jpg") for name in CONTENTS}
    contents = {name: ImageOps.contain(photo, (1024, 1024), Image.Resampling.LANCZOS) for name, photo in photos.items()}
    for style, content in itertools.product(STYLES, CONTENTS):
        name, path, started = f"{style}-{content}.png", options.data / f"edits/{style}.png", time.process_time()
        pictures.append(result := keepform.stylize(path, contents[content]).image)
        row = {"seconds": time.process_time() - started}
        near = {other: structure(contents[other], result) for other in CONTENTS}
        middles = [ImageOps.crop(image, 200) for image in (result, contents[content])]
        row["lead_over_other_contents"] = near.pop(content) - max(near.values())
        rows.append(show(name, row | {"sifid_share": sifid(path, middles[0]) / sifid(path, middles[1])}))
        result.save(options.output / name)
        if options.against:
            key[name] = side = ("left", "right")[np.random.default_rng().integers(2)]
            pair = [result, Image.open(options.against / name)][:: 1 if side == "left" else -1]
            views = [np.hstack([x.reduce(2) for x in pair]), np.hstack([x.crop((400, 150, 912, 500)) for x in pair])]
            Image.fromarray(np.vstack(views)).save(options.output / f"pair-{name}")
    (options.output / "key.json").write_text(json.dumps(key))
    show_summary("stylize", rows, ("mean", "min", "max"))
    save_sheet(options.output / "stylize.jpg", pictures, 3)


if __name__ == "__main__":
    main()
