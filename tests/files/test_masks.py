import numpy as np
import pytest
from PIL import Image, ImageFilter

from keepform import InputError
from keepform.files.masks import read_mask


def palette(mask):
    image = Image.fromarray(mask.astype(np.uint8)).convert("P")
    image.putpalette([0, 0, 0, 128, 0, 0])
    return image


def over(colour, alpha):
    return Image.fromarray(np.dstack([np.broadcast_to(colour, (*alpha.shape, 3)), alpha * 255]).astype(np.uint8))


def white(mask):
    return Image.fromarray(mask).convert("L")


FORMS = {
    "ringing.jpg": white,
    "soft.png": lambda m: white(m).filter(ImageFilter.GaussianBlur(1.5)),
    "ones.png": lambda m: Image.fromarray(m.astype(np.uint8)),
    "deep.png": lambda m: Image.fromarray(m * np.uint16(65535)),
    "deep-ones.png": lambda m: Image.fromarray(m.astype(np.uint16)),
    "palette.png": palette,
    "red.png": lambda m: Image.fromarray(m[..., None] * np.uint8([255, 0, 0])),
    "dark-cut-out.png": lambda m: over(np.where(m[..., None], 5, 255), m),
    "striped-cut-out.png": lambda m: over((np.arange(160) // 3 % 2 * 255)[:, None], m),
    "opaque.png": lambda m: over(m[..., None] * 255, np.ones_like(m)),
    "wash.png": lambda m: over(255, m * 0.4),
    "larger.png": lambda m: white(m).resize((533, 400), Image.Resampling.BICUBIC),
    "smaller.png": lambda m: white(m).resize((80, 60), Image.Resampling.BOX),
}


@pytest.mark.parametrize("name", FORMS)
def test_masks_as_people_save_them(toy, tmp_path, name):
    FORMS[name](toy.mask).save(tmp_path / name, quality=30)
    mask = read_mask(tmp_path / name, (160, 120))
    assert (mask & toy.mask).sum() / (mask | toy.mask).sum() > 0.95


def test_empty_masks_and_other_shapes_say_so(toy):
    faint = np.random.default_rng(0).integers(0, 14, (120, 160), np.uint8)
    for empty in (np.zeros((120, 160), bool), faint, over(255, np.zeros((120, 160)))):
        with pytest.raises(InputError, match="empty"):
            read_mask(empty, (160, 120))
    with pytest.raises(InputError, match="120x160, another shape"):
        read_mask(toy.mask.T, (160, 120))
