"""Drafts that follow a reference picture (Eq. 3), for `paint`, `harmonize` and `stylize`."""

import numpy as np

from keepform.detail.resampling import Shape, resized
from keepform.detail.source import Source
from keepform.diffusion.guides import FollowLowFrequencies, Guide, KeepRegion
from keepform.scene.scene import Scene
from keepform.scene.training import sigmas_of


def following(
    scene: Scene,
    reference: np.ndarray,
    shape: Shape,
    rng: np.random.Generator,
    *,
    count: int = 1,
    factor: float = 4,
    highest: float = np.inf,
    keep: np.ndarray | None = None,
    textured: bool = True,
) -> np.ndarray:
    """Drafts of `shape` with the reference's low frequencies, sampled from the noise level `highest` down.

    A reference that is not `textured`, such as a sketch, says nothing about texture energy.
    """
    model, features = scene.model(), Source(reference, scene.photo.colours).features(shape)
    if not textured:
        features[..., -1] = _usual_texture(scene, features[..., :-1])
    image, sigmas = model.tensor(features), sigmas_of(scene.preset)
    guides: list[Guide] = [FollowLowFrequencies(image, factor)]
    if keep is not None:
        guides.append(KeepRegion(image, (model.tensor(resized(keep, shape)[..., None]) + 1) / 2))
    sigmas = sigmas[sigmas <= max(highest, float(sigmas[-1]))]
    return model.draft(shape, rng, count, guides=guides, start=image, sigmas=sigmas)


def _usual_texture(scene: Scene, pixels: np.ndarray) -> np.ndarray:
    """The texture energy that the photo has where its colour is nearest."""
    from scipy.spatial import KDTree

    known = scene.source.features(scene.draft_shape()).reshape(-1, pixels.shape[2] + 1)
    return known[KDTree(known[:, :-1]).query(pixels, 8)[1], -1].mean(2)
