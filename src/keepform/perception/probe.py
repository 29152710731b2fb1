"""What each part of a picture is, by a linear probe on DINOv2's patch features (Oquab et al., 2023).

`benchmarks/probe.py` fits the weights and scores them.
"""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from safetensors.numpy import load_file
from scipy import ndimage
from scipy.special import softmax

from keepform.imaging.colour import lab_of
from keepform.imaging.resampling import blurred, resized, shape_of
from keepform.perception.hub import ENCODER
from keepform.perception.patches import patch_features
from keepform.synthesis.source import shrunk_to

KINDS = ("sky", "water", "plants", "ground", "rock", "built", "thing", "skin")
SKIN_SIDE = 320
WEIGHTS = Path(__file__).with_suffix(".safetensors")


def probed_features(image: Image.Image, device: str | None) -> np.ndarray:
    """H x W x D, always from the default encoder, since the weights fit no other."""
    return patch_features(image, ENCODER, device)


def kind_shares(features: np.ndarray) -> dict[str, np.ndarray]:
    """An H x W map of chances for each of `KINDS`. A median removes the transformer's lone outliers."""
    probe = load_file(WEIGHTS)
    logits = np.dstack([cv2.medianBlur(plane, 3) for plane in np.moveaxis(features @ probe["weights"], 2, 0)])
    return dict(zip(KINDS, np.moveaxis(softmax(logits + probe["biases"], 2), 2, 0), strict=True))


def skin_in(rgb: np.ndarray, shares: dict[str, np.ndarray]) -> np.ndarray:
    """H x W x 1 from 0 to 1: the faces in a picture, with their features, and the limbs that have their colour."""
    lab = lab_of(resized(rgb, shape := shrunk_to(shape_of(rgb), SKIN_SIDE)))
    skin, thing = (resized(shares[kind], shape) for kind in ("skin", "thing"))
    (faces, count), toned = ndimage.label(skin > 0.5), np.zeros(shape, bool)
    for face in (faces == number for number in range(1, count + 1)):
        # The probe takes in hair and a patch's width of background, which the middle of a face is unlike.
        tone = np.median(lab[face & (skin >= np.quantile(skin[face], 0.6))], 0)
        limbs = thing * (tone[1] > 0.07)  # a tone that is not reddish is hair's, and clothes could share it
        toned |= (np.linalg.norm((lab - tone) * (0.3, 1, 1), axis=2) < 0.13) & (skin + 0.4 * limbs > 0.3)
    whole = ndimage.binary_fill_holes(ndimage.binary_closing(toned, iterations=2) & (skin > 0.3)) | toned
    return resized(blurred(ndimage.binary_opening(whole), 1)[..., None], shape_of(rgb))
