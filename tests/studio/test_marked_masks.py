import numpy as np
from PIL import Image

from keepform.files.masks import read_mask


def test_a_copied_command_accepts_a_white_surround_that_the_page_drew(toy, project, tmp_path):
    stored = project.upload("mask.png", Image.fromarray(~toy.mask).convert("RGBA"))
    (tmp_path / "mask.png").write_bytes(project.file({"id": stored}))
    assert np.array_equal(read_mask(tmp_path / "mask.png", (160, 120)), ~toy.mask)
