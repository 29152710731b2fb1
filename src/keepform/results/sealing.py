"""Encryption under a key that a picture's exact pixels give, alone or with the owner's key: AES-SIV (RFC 5297).

SIV takes no nonce, so the same edit writes the same file. It also authenticates, which is how a photo is recognised.
For that reason a seal under the pixels alone confirms a right guess at them.
"""

import hmac
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from keepform.files.picture import Picture

DOMAIN = b"keepform recipe key, format 2"
LEAST_BYTES = 4096
PIXELS_A_BYTE = 512  # room for the masks of an ordinary edit, so that its length follows from the photo's size alone


class PictureKey(NamedTuple):
    """All that a recipe needs of a picture to recognise it."""

    secret: bytes
    digest: str


_keys: WeakKeyDictionary[Picture, PictureKey] = WeakKeyDictionary()


def key_of(picture: Picture) -> PictureKey:
    """Derives a key from the pixels. Never use `Picture.digest` for it: model files and format 1 publish that."""
    if picture not in _keys:
        height, width, channels = picture.pixels.shape
        mac = hmac.new(DOMAIN, f"{height},{width},{channels},{picture.peak};".encode(), "sha256")
        mac.update(np.ascontiguousarray(picture.pixels, picture.pixels.dtype.newbyteorder("<")).data)
        _keys[picture] = PictureKey(mac.digest(), picture.digest)
    return _keys[picture]


def seal(text: str, picture: Picture, owner: bytes | None) -> bytes:
    """Encrypts JSON, padded with spaces to a power of two, since a mask's length tells how intricate it is."""
    data = text.encode()
    least = max(len(data), LEAST_BYTES, picture.size[0] * picture.size[1] // PIXELS_A_BYTE)
    return _cipher(key_of(picture), owner).encrypt(data.ljust(1 << (least - 1).bit_length()), None)


def unseal(data: bytes, key: PictureKey, owner: bytes | None) -> bytes | None:
    """Decrypts, or returns None if the key is another picture's."""
    try:
        return _cipher(key, owner).decrypt(data, None)
    except InvalidTag:
        return None


def owner_tag(data: bytes, owner: bytes) -> str:
    """A tag that tells a missing key from a wrong photo. It differs for each seal, so it links no results."""
    return hmac.digest(owner, b"owner;" + data, "sha256")[:16].hex()


def _cipher(key: PictureKey, owner: bytes | None) -> AESSIV:
    return AESSIV(key.secret if owner is None else hmac.digest(owner, b"seal;" + key.secret, "sha256"))
