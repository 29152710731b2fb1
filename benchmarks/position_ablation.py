"""StructDiff's ablation of position, on the network's raw rendering of a shifted object.

Each variant is fitted from the start, and sees its own kind of layout at every step.
"""

from dataclasses import replace

import numpy as np
import torch
from control import table_three, towards_freer_side
from PIL import Image
from reporting import mask_of, parser_for, save_sheet, show, show_summary

from keepform.files.masks import read_mask
from keepform.files.reading import read_picture
from keepform.imaging.resampling import resized
from keepform.objects.warps import EditedObject, Warp
from keepform.operations.core.scene import Scene
from keepform.placement import Placement
from keepform.structdiff.layout import edited_layout, layout_of
from keepform.structdiff.model import Model, as_tensor
from keepform.structdiff.presets import FAST
from keepform.structdiff.training import Trainer

VARIANTS = [("none", True), *((kind, fourier) for kind in ("2D", "separate 2D", "3D") for fourier in (True, False))]


def of_kind(layout: np.ndarray, kind: str, own: np.ndarray) -> np.ndarray:
    """`own` is the photo's layout, from which the object gets a system that spans it from -1 to 1."""
    changed = layout.copy()
    if kind == "separate 2D":
        places = own[:2, own[2] > 0]
        changed[:2, layout[2] > 0] = (
            2 * (layout[:2, layout[2] > 0] - places.min(1)[:, None]) / np.ptp(places, axis=1)[:, None] - 1
        )
    changed[2] *= kind == "3D"
    return changed * (kind != "none")


def main() -> None:
    parser = parser_for(__doc__, "position")
    parser.add_argument("--photos", nargs="+", default=["puppy.jpg", "duck.jpg"])
    parser.add_argument("--steps", type=int, default=200)
    options, rows, images, captions = parser.parse_args(), {}, [], []
    torch.set_num_threads(1)
    for name in options.photos:
        scene = Scene(read_picture(path := options.data / "subjects" / name), device="cpu")
        mask, shape = read_mask(mask_of(path), scene.photo.size), scene.draft_shape()
        by, own = (towards_freer_side(mask), 0), layout_of(resized(mask, shape))
        moved = edited_layout([EditedObject(mask, [Warp(Placement(by).matrix(mask))])], shape)
        for kind, fourier in VARIANTS:
            architecture = replace(FAST.architecture, fourier=fourier)
            preset = replace(FAST, architecture=architecture, steps=options.steps, layout_every=1)
            image = as_tensor(scene.source.features(shape), scene.drafter.device)
            trainer = Trainer(image, torch.from_numpy(of_kind(own, kind, own)), 3, preset)
            while trainer.done < trainer.steps:
                trainer.step()
            model = Model(trainer.network, preset, 3, name, scene.photo.digest)
            draft = model.draft(shape, np.random.default_rng(0), layout=of_kind(moved, kind, own))[0, ..., :3]
            captions.append(kind if kind == "none" else f"{kind}, {'Fourier' if fourier else 'linear'}")
            rows.setdefault(captions[-1], []).append(
                show(f"{name} {captions[-1]}", table_three(scene.photo, draft, mask, by=by))
            )
            images.append(Image.fromarray(np.uint8(255 * draft)).resize((208, 208)))
    for caption, group in rows.items():
        show_summary(caption, group)
    save_sheet(options.output / "drafts.jpg", images, len(VARIANTS), captions)


if __name__ == "__main__":
    main()
