"""Edge maps."""

import cv2
import numpy as np
from PIL import Image

LOW, HIGH = 100, 200  # OminiControl's thresholds, and ControlNet's before it


def canny(image: Image.Image) -> np.ndarray:
    """Canny edges, bool H x W. Found on the colour channels, so a border between two equally bright hues counts."""
    return cv2.Canny(np.asarray(image.convert("RGB")), LOW, HIGH) > 0
