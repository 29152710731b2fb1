"""The subject paper's Table 3: how closely a predicted edge map reproduces the photo's own."""

import numpy as np
from PIL import Image, ImageOps

from keepform.evaluate.metrics.fidelity import psnr, ssim
from keepform.perception.edges import canny


def edge_reconstruction(photo: Image.Image, predicted: Image.Image) -> dict[str, float]:
    """Scores a predicted map against the photo's Canny map, centre-cropped and resized to the same size.

    The prediction is thresholded at mid-grey, so maps drawn in [0.2, 0.8] and in [0, 1] score alike.
    """
    true = canny(ImageOps.fit(photo, predicted.size, Image.Resampling.LANCZOS))
    found = np.asarray(predicted.convert("L")) > 127
    marked = int(true.sum() + found.sum())
    f1 = 2 * int((true & found).sum()) / marked if marked else 1.0
    return {"edge_psnr": psnr(true, found), "edge_ssim": ssim(true, found), "edge_f1": f1}
