"""A network fitted to one photo."""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import TypeAdapter
from torch import Tensor

from keepform.diffusion.guides import FollowLowFrequencies, KeepRegion
from keepform.diffusion.sampler import Guide, sample
from keepform.diffusion.windows import in_windows
from keepform.imaging.resampling import NO_WRAP, Shape, Wrap, resized
from keepform.structdiff import storage
from keepform.structdiff.layout import heights_layout
from keepform.structdiff.network import Network
from keepform.structdiff.precision import has_bfloat16
from keepform.structdiff.presets import Preset
from keepform.structdiff.training import new_network, sigmas_of
from keepform.synthesis.source import texture_of


def as_tensor(image: np.ndarray, device: torch.device) -> Tensor:
    """From H x W x C in [0, 1] to the network's C x H x W in [-1, 1]."""
    return torch.from_numpy(np.ascontiguousarray(image, np.float32)).permute(2, 0, 1).to(device) * 2 - 1


@dataclass(frozen=True, eq=False)
class Model:
    network: Network
    preset: Preset
    colours: int
    photo_name: str
    photo_digest: str
    mask_digest: str | None = None  # of the mask that it was adapted to
    path: Path | None = None
    crop: list[int] | None = None  # the height and width of what it was fitted to
    thumbnail: list[list[list[int]]] | None = None  # of the photo, as H x W x C levels of 255

    @property
    def device(self) -> torch.device:
        return self.network.mean.device

    @cached_property
    def digest(self) -> str:
        return storage.checksum(self.network.state_dict())

    def tensor(self, features: np.ndarray) -> Tensor:
        """`Source` features as the network takes them."""
        return as_tensor(features[..., : len(self.network.mean)], self.device)

    def keeping(self, features: np.ndarray, share: np.ndarray) -> Guide:
        """Eq. 4: a draft keeps this `share`, from 0 to 1, of each pixel of the `features`."""
        return KeepRegion(self.tensor(features), (self.tensor(share[..., None]) + 1) / 2)

    def following(self, features: np.ndarray, factor: float, until: float = 0, firm: bool = False) -> Guide:
        """Eq. 3: a draft shares the frequencies of the `features` below 1 / `factor`, down to the noise `until`."""
        return FollowLowFrequencies(self.tensor(features), factor, until, firm)

    def draft(
        self,
        shape: Shape,
        rng: np.random.Generator,
        count: int = 1,
        *,
        layout: np.ndarray | None = None,
        heights: np.ndarray | None = None,
        guides: Sequence[Guide] = (),
        wrap: Wrap = NO_WRAP,
        ancestral: bool = True,
        start: Tensor | None = None,
        on_step: Callable[[int, int], None] | None = None,
        mixed: bool = True,
    ) -> np.ndarray:
        """count x H x W x the features of `Source`, in [0, 1]. `mixed` precision is used where the card has it."""
        mixed = mixed and has_bfloat16(self.device)
        if self.preset.heights:
            layout = heights_layout(np.linspace(-1, 1, shape[0]) if heights is None else heights, shape[1])
        with torch.no_grad():
            position = None if layout is None else self.network.embed(torch.from_numpy(layout)[None].to(self.device))

        def denoiser(noisy: Tensor, sigma: float) -> Tensor:
            if self.preset.heights and self.crop and position is not None and not any(wrap):
                return self._in_windows(noisy, sigma, position, self.crop, mixed).clamp(-1, 1)
            return self.network(
                noisy, noisy.new_full((count,), sigma), position, wrap, mixed, self.preset.heights
            ).clamp(-1, 1)

        clean = (self._prior(shape, rng, count) if start is None else start).expand(count, -1, *shape)
        sigmas = sigmas_of(self.preset)
        for done, estimate in enumerate(sample(denoiser, clean, sigmas, rng, guides, ancestral), 1):
            clean = estimate
            if on_step:
                on_step(done, len(sigmas))
        drafts = ((clean + 1) / 2).permute(0, 2, 3, 1).contiguous().cpu().numpy()
        if self.preset.detail:
            return drafts
        return np.stack([np.dstack([draft, texture_of(draft, self.colours)]) for draft in drafts])

    def _prior(self, shape: Shape, rng: np.random.Generator, count: int) -> Tensor:
        """What the highest noise is added to: the thumbnail with random phases across, or else the mean colour.

        Noise that is low enough to be learnt quickly leaves the broadest shapes showing, and the network expects some.
        """
        if self.thumbnail is None:
            return self.network.mean
        waves = np.fft.rfft(resized(np.array(self.thumbnail) / 255, shape), axis=1)
        turns = rng.random((count, 1, waves.shape[1], 1)) * (np.arange(waves.shape[1]) > 0)[:, None]
        return torch.stack([self.tensor(one) for one in np.fft.irfft(waves * np.exp(2j * np.pi * turns), shape[1], 2)])

    def _in_windows(self, noisy: Tensor, sigma: float, position: Tensor, crop: list[int], mixed: bool) -> Tensor:
        """A network that has seen only small crops leans on their borders, and far from any it draws streaks."""
        stride, level = self.preset.architecture.stride, noisy.new_full((len(noisy),), sigma)

        def denoise(window: tuple[slice, slice]) -> Tensor:
            cells = tuple(slice(span.start // stride, span.stop // stride) for span in window)
            return self.network(noisy[..., *window], level, position[cells], mixed=mixed, calm=True)

        return in_windows(denoise, noisy, crop, stride)

    def header(self) -> dict[str, Any]:
        """The whole preset goes in, so that the file opens whatever later presets look like."""
        return {
            "preset": asdict(self.preset),
            "channels": len(self.network.mean),
            "colours": self.colours,
            "photo": {"name": self.photo_name, "sha256": self.photo_digest},
            "mask": self.mask_digest,
            "crop": self.crop,
            "thumbnail": self.thumbnail,
        }

    def save(self, path: str | os.PathLike[str], force: bool = False) -> "Model":
        storage.write_tensors(Path(path), self.network.state_dict(), self.header(), force)
        return replace(self, path=Path(path))

    @classmethod
    def load(cls, path: Path, device: torch.device) -> "Model":
        tensors, header = storage.read_tensors(path)
        try:
            preset, photo = TypeAdapter(Preset).validate_python(header["preset"]), header["photo"]
            network = new_network(preset, header["channels"])
            network.load_state_dict(tensors)
            about = header["colours"], photo["name"], photo["sha256"], header["mask"], path, header.get("crop")
            return cls(network.to(device), preset, *about, header.get("thumbnail"))
        except (ValueError, KeyError, TypeError, RuntimeError) as error:
            raise storage.damaged(path) from error
