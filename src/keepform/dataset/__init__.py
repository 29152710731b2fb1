"""Training pairs for subject-driven generation: build them, filter them by their lettering, or import them."""

from keepform.dataset.building import build_pairs
from keepform.dataset.filtering import filter_pairs
from keepform.dataset.importing import import_pairs
from keepform.dataset.local import LocalModel
from keepform.dataset.makers import ImageMaker, NotMade, ViewMaker
from keepform.dataset.outputs import Summary
from keepform.dataset.remote import Endpoint

__all__ = [
    "Endpoint",
    "ImageMaker",
    "LocalModel",
    "NotMade",
    "Summary",
    "ViewMaker",
    "build_pairs",
    "filter_pairs",
    "import_pairs",
]
