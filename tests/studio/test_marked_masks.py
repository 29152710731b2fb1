import io

import numpy as np
from PIL import Image

from keepform.files.masks import read_mask
from keepform.studio.routes import _add_mask
from keepform.studio.workspace import Workspace


def png(image):
    image.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def test_a_copied_command_accepts_a_white_surround_that_the_page_drew(toy, tmp_path):
    project = Workspace(tmp_path).start("toy.png", png(Image.fromarray(toy.pixels)))
    stored = _add_mask(project, png(Image.fromarray(~toy.mask).convert("RGBA")))
    assert np.array_equal(read_mask(project.path(stored), (160, 120)), ~toy.mask)
