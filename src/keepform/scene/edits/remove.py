"""Removing an object and its shadow."""

import numpy as np

from keepform.files.picture import Picture
from keepform.recipes import Remove
from keepform.scene.control import rearranged
from keepform.scene.layout import EditedObject
from keepform.scene.scene import Scene


def remove(scene: Scene, recipe: Remove, mask: np.ndarray, shadow: np.ndarray | None = None) -> Picture:
    shadows = recipe.shadow if shadow is None else shadow
    return rearranged(scene, [EditedObject(mask)], recipe.seed, shadows, complete=recipe.complete)
