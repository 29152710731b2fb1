"""Telling a painting from a photograph."""

import numpy as np
from PIL import Image

from keepform.imaging.resampling import resized_mask, shape_of
from keepform.perception.hub import TEXT_MODEL
from keepform.synthesis.source import TEXTURE_GAIN, Source

CALM = 0.25 + 0.003 * TEXTURE_GAIN  # texture energy. Brushwork leaves no twentieth of a picture this smooth
PHOTOGRAPHS = ("a photo", "a photograph", "a close-up photo")
PAINTINGS = ("a painting", "an oil painting", "a drawing", "a watercolor")
MARGIN = 0.02  # in cosine, since vivid photographs lean towards the paintings


def may_be_painting(source: Source, where: np.ndarray) -> bool:
    """False for most photographs, which then need no model."""
    energy = source.texture[resized_mask(where, shape_of(source.texture), "any")]
    return bool(np.quantile(energy, 0.05) > CALM)


def is_painting(image: Image.Image, device: str | None) -> bool:
    from keepform.devices import pick_device
    from keepform.perception.text_image import embedded_phrases, text_model

    encoder = text_model(TEXT_MODEL, pick_device(device))
    scores = embedded_phrases(encoder, PHOTOGRAPHS + PAINTINGS) @ encoder.embed([image.resize((encoder.side,) * 2)])[0]
    return bool(scores[len(PHOTOGRAPHS) :].max() - scores[: len(PHOTOGRAPHS)].max() > MARGIN)
