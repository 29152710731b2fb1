"""What each part adds to the fast preset, on one scene and one large object; and a plot of the branch weights."""

from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import torch
from PIL import Image
from reporting import parser_for, save_sheet, show

from keepform import evaluate
from keepform.files.reading import read_picture
from keepform.imaging.resampling import resized
from keepform.operations.core.running import run
from keepform.operations.core.scene import Scene
from keepform.operations.generate import Generate
from keepform.structdiff.model import Model
from keepform.structdiff.presets import FAST, QUALITY

SAMPLES = 8
SIGMAS = (0.4, 2.0, 14.0)
PRESETS = {
    "fast": FAST,
    "kernels 3 and 5 only": replace(FAST, architecture=replace(FAST.architecture, kernels=(3, 5))),
    "with the foreground loss": replace(FAST, sobel_weight=QUALITY.sobel_weight, vgg_weight=QUALITY.vgg_weight),
}


class NoNetwork(Model):
    def draft(self, shape: tuple[int, int], rng: np.random.Generator, count: int = 1, **_: object) -> np.ndarray:
        return rng.random((count, *shape, len(self.network.mean)), np.float32)


def branch_weights(scene: Scene) -> np.ndarray:
    """Noise levels x branches, averaged over blocks and channels, on the noised photo."""
    model, seen = scene.drafter.model(), []
    fields = [block.field for block in model.network.blocks]
    hooks = [
        field.register_forward_hook(lambda f, inputs, _: seen.append(f.selection(*inputs[:2]))) for field in fields
    ]
    image, sigmas = model.tensor(scene.source.features(scene.draft_shape())), torch.tensor(SIGMAS)
    noise = torch.randn(len(SIGMAS), *image.shape, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        model.network(image + sigmas.view(-1, 1, 1, 1) * noise, sigmas)
    for hook in hooks:
        hook.remove()
    return torch.stack(seen).mean((0, 3)).numpy()


def variants(path: Path) -> tuple[dict[str, list[np.ndarray]], np.ndarray]:
    photo, scenes = read_picture(path).rgb(), {}
    photo.thumbnail((400, 400))
    for name, preset in PRESETS.items():
        scenes[name] = Scene(read_picture(photo), device="cpu")
        scenes[name].preset = preset
    fast = scenes["fast"]
    model = fast.drafter.model()
    scenes["no network"] = Scene(fast.photo, model=NoNetwork(model.network, FAST, 3, "", model.photo_digest))
    pictures = {name: [run(s, Generate(index=k), {}).pixels for k in range(SAMPLES)] for name, s in scenes.items()}
    drafts = model.draft(fast.draft_shape(), np.random.default_rng(0), SAMPLES)[..., :3]
    pictures["no detail pass"] = [fast.photo.with_floats(resized(draft, fast.shape)).pixels for draft in drafts]
    return pictures, branch_weights(fast)


def main() -> None:
    parser = parser_for(__doc__, "ablations")
    parser.add_argument("--photos", nargs=2, default=["scenes/places_11.jpg", "subjects/can.jpg"])
    options, images, captions = parser.parse_args(), [], []
    figure, axes = plt.subplots(1, 2, figsize=(8, 2.8), sharey=True, layout="constrained")
    for name, axis, title in zip(options.photos, axes, ("A scene", "A large object"), strict=True):
        pictures, weights = variants(options.data / name)
        for variant, samples in pictures.items():
            show(f"{name}: {variant}", evaluate.variations(options.data / name, samples, lpips=False).scores)
            images += [Image.fromarray(sample) for sample in samples[:6]]
            captions += [variant] * 6
        for sigma, row in zip(SIGMAS, weights, strict=True):
            axis.plot(FAST.architecture.kernels, row, "o-", label=f"sigma {sigma:g}")
        axis.set(title=title, xlabel="kernel size", xticks=FAST.architecture.kernels, ylim=(0, 0.6))
    axes[0].set_ylabel("mean weight")
    axes[0].legend(frameon=False)
    save_sheet(options.output / "samples.jpg", images, 6, captions)
    figure.savefig(options.output / "branch-weights.png", dpi=100)


if __name__ == "__main__":
    main()
