"""Five prompts on three photos, before and after, scored on views that guidance never sees.

Guidance looks at crops of 60% or more and at the whole picture, upright. These views are turned by a few degrees,
blurred a little and saved as JPEG, which also wipes out noise that only fools the model. Judge by the sheet too.
"""

import io
import time

import numpy as np
from PIL import Image, ImageFilter, ImageOps
from reporting import parser_for, save_sheet, show, show_summary

import keepform
from keepform.perception.features import ImageEncoder
from keepform.perception.hub import TEXT_MODEL

PROMPTS = ["snow in winter", "a forest fire", "a painting by Van Gogh", "sand dunes in a desert", "a starry night"]


def unseen_views(image: Image.Image) -> list[Image.Image]:
    views = []
    for degrees in (-7, 7):
        turned = ImageOps.crop(image.rotate(degrees, Image.Resampling.BICUBIC), max(image.size) // 16)
        turned.filter(ImageFilter.GaussianBlur(0.7)).save(buffer := io.BytesIO(), "JPEG", quality=60)
        views.append(Image.open(buffer))
    return views


def main() -> None:
    parser = parser_for(__doc__, "text")
    parser.add_argument("--photos", nargs="+", default=["places_36.jpg", "places_46.jpg", "places_41.jpg"])
    options, encoder, rows, images, captions = parser.parse_args(), ImageEncoder(TEXT_MODEL), [], [], []
    goals = encoder.embed_text([prompt.lower() for prompt in PROMPTS])
    for name in options.photos:
        plain = keepform.generate(options.data / "scenes" / name, 1)[0].image
        before = goals @ encoder.embed(unseen_views(plain)).mean(0)
        images.append(plain)
        for index, prompt in enumerate(PROMPTS):
            started = time.perf_counter()
            images.append(keepform.generate(options.data / "scenes" / name, 1, text=prompt)[0].image)
            seconds, after = time.perf_counter() - started, goals @ encoder.embed(unseen_views(images[-1])).mean(0)
            row = {"before": before[index], "after": after[index], "own_prompt_wins": after.argmax() == index}
            rows.append(
                show(f"{name}: {prompt}", {key: float(np.asarray(v)) for key, v in row.items()} | {"seconds": seconds})
            )
            captions = ["before", *PROMPTS] * len(options.photos)
            save_sheet(options.output / "text.jpg", images, 1 + len(PROMPTS), captions)
    show_summary("text", rows, ("mean", "max"))


if __name__ == "__main__":
    main()
