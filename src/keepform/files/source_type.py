"""IPTC's digital source type, by which marketplaces and search engines tell edited photos from generated ones.

The terms are defined at https://cv.iptc.org/newscodes/digitalsourcetype/.
"""

import re
from collections.abc import Mapping
from enum import StrEnum

VOCABULARY = "http://cv.iptc.org/newscodes/digitalsourcetype/"
SAMPLER_SETTINGS = {"parameters": "Sampler: ", "prompt": '"KSampler'}  # AUTOMATIC1111's and ComfyUI's, by keyword


class SourceType(StrEnum):
    """The types, from the least synthetic to the most. Unedited captures are absent, since no result is one."""

    ENHANCED = "algorithmicallyEnhanced"  # the main content is unchanged
    EDITED = "humanEdits"  # with tools that are not generative
    COMPOSITE = "composite"  # of several pictures
    ALGORITHMIC = "algorithmicMedia"  # made by a formula, without training data
    SYNTHETIC_COMPOSITE = "compositeSynthetic"  # at least one of its pictures is generated
    AI_EDITED = "compositeWithTrainedAlgorithmicMedia"  # a generative model made a part of it
    GENERATED = "trainedAlgorithmicMedia"

    @property
    def is_generative(self) -> bool:
        return self in (self.SYNTHETIC_COMPOSITE, self.AI_EDITED, self.GENERATED)


def most_synthetic(*types: SourceType | None) -> SourceType | None:
    return max(filter(None, types), key=list(SourceType).index, default=None)


def source_type_named(value: str) -> SourceType | None:
    """The type for a term's address, or for the bare term, which some tools write."""
    term = re.split("[/:]", value.strip())[-1].casefold().replace("composited", "composite")  # as C2PA once spelled it
    return next((one for one in SourceType if one.casefold() == term), None)


def source_type_in_c2pa(store: bytes) -> SourceType | None:
    """The last generative type in a store of Content Credentials, whose last manifest is the picture's own.

    Its CBOR holds the addresses as plain text. Signatures are not checked, since the mark is only passed on.
    """
    store = store.replace(b"/composited", b"/composite")
    places = {one: store.rfind(f"{VOCABULARY}{one}".encode()) for one in SourceType if one.is_generative}
    return max((one for one in places if places[one] >= 0), key=places.__getitem__, default=None)


def source_type_in_text(text: Mapping[str, str]) -> SourceType | None:
    """The type that a PNG's text implies. Stable Diffusion's front ends leave no mark but their settings."""
    marked = any(word in text.get(keyword, "") for keyword, word in SAMPLER_SETTINGS.items())
    return SourceType.GENERATED if marked else None
