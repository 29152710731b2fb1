"""Encryption under a key that only a picture's exact pixels give: AES-SIV (RFC 5297).

SIV takes no nonce, so the same edit writes the same file. It also authenticates, which is how a photo is recognised.
"""

import hmac
from weakref import WeakKeyDictionary

import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from keepform.files.picture import Picture

DOMAIN = b"keepform recipe key, format 2"
LEAST_BYTES = 4096
PIXELS_A_BYTE = 512  # room for the masks of an ordinary edit, so that its length follows from the photo's size alone

_keys: WeakKeyDictionary[Picture, bytes] = WeakKeyDictionary()


def key_of(picture: Picture) -> bytes:
    """Never derive this from `Picture.digest`, which model files and format 1 recipes publish."""
    if picture not in _keys:
        height, width, channels = picture.pixels.shape
        mac = hmac.new(DOMAIN, f"{height},{width},{channels},{picture.peak};".encode(), "sha256")
        mac.update(np.ascontiguousarray(picture.pixels, picture.pixels.dtype.newbyteorder("<")).data)
        _keys[picture] = mac.digest()
    return _keys[picture]


def seal(text: str, picture: Picture) -> bytes:
    """Pads JSON with spaces to a power of two, since a mask's compressed length tells how intricate it is."""
    data = text.encode()
    least = max(len(data), LEAST_BYTES, picture.size[0] * picture.size[1] // PIXELS_A_BYTE)
    return AESSIV(key_of(picture)).encrypt(data.ljust(1 << (least - 1).bit_length()), None)


def unseal(data: bytes, key: bytes) -> bytes | None:
    """None if the key is another picture's."""
    try:
        return AESSIV(key).decrypt(data, None)
    except InvalidTag:
        return None
