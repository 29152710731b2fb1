"""Running transformers' SAM 2 (Ravi et al., 2024): one image embedding, then mask logits for each prompt."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from PIL import Image
from torch import Tensor

from keepform.devices import pick_device
from keepform.perception.candidates import Candidates
from keepform.perception.inference import autocast, has_fast_bfloat16, load_model, normalised
from keepform.perception.prompts import Prompt

BLOCKED_ATTENTION = "keepform_blocked"
QUERY_BLOCK = 256  # their scores against 4096 keys stay in the processor's cache
LONG_SEQUENCE = 1024
MOST_DECODERS = 4  # each holds about 60 MB


class EmbeddedImage:
    """Runs the image encoder, which is most of SAM's cost."""

    def __init__(self, image: Image.Image, name: str, device: torch.device) -> None:
        self._device = device
        self._model = _load(name, device)
        self._size = side = self._model.config.prompt_encoder_config.image_size
        pixels = normalised(image.resize((side, side), Image.Resampling.BILINEAR), device)
        with torch.no_grad(), autocast(device):
            levels = self._model.get_image_embeddings(pixels)
        self._embeddings = [level.float().contiguous() for level in levels]

    def decode(self, prompts: Sequence[Prompt]) -> Candidates:
        """The candidates of all the prompts, in their order.

        Each prompt gets one thread. A batch would outgrow the processor's cache, and run slower. Threads
        that shared a prompt would round its sums differently on each number of cores.
        """
        threads = torch.get_num_threads()
        try:
            with ThreadPoolExecutor(min(threads, MOST_DECODERS), "keepform-sam", torch.set_num_threads, (1,)) as pool:
                return Candidates.joined(*pool.map(self._decode, prompts))
        finally:
            torch.set_num_threads(threads)  # the last number set is also the default of later threads

    @torch.no_grad()
    def _decode(self, prompt: Prompt) -> Candidates:
        on, off = self._in_pixels(prompt.points), self._in_pixels(prompt.exclude)
        inputs = {}
        if labels := [1] * len(on) + [0] * len(off):
            inputs["input_points"] = torch.cat([on, off])[None, None]
            inputs["input_labels"] = torch.tensor([[labels]], device=self._device)
        if prompt.box is not None:
            inputs["input_boxes"] = self._in_pixels(prompt.box).view(1, 1, 4)
        output = self._model(image_embeddings=self._embeddings, multimask_output=prompt.multimask, **inputs)
        return Candidates(output.pred_masks[0, 0].cpu().numpy(), output.iou_scores[0, 0].cpu().numpy())

    def _in_pixels(self, shares: ArrayLike) -> Tensor:
        return torch.tensor(np.reshape(shares, (-1, 2)) * self._size, dtype=torch.float32, device=self._device)


_last: list[tuple[Image.Image, str, EmbeddedImage]] = []


def embedded(image: Image.Image, name: str, device: str | None) -> EmbeddedImage:
    """Keeps the last one, which a photo's analysis and the clicks on it then share."""
    for seen, model, embedding in _last:
        if seen is image and model == name:
            return embedding
    _last[:] = [(image, name, embedding := EmbeddedImage(image, name, pick_device(device)))]
    return embedding


@lru_cache(1)
def _load(name: str, device: torch.device) -> Any:
    from transformers import AttentionInterface

    AttentionInterface.register(BLOCKED_ATTENTION, blocked_attention)
    attention = BLOCKED_ATTENTION if has_fast_bfloat16(device) else None
    problem = f"--segmenter {name} does not load as SAM 2"
    return load_model("Sam2Model", name, device, problem, attn_implementation=attention)


def blocked_attention(
    module: torch.nn.Module, query: Tensor, key: Tensor, value: Tensor, scaling: float, **_: Any
) -> tuple[Tensor, None]:
    """Unmasked attention in transformers' signature: B x heads x N x C in, B x N x heads x C out.

    On AVX-512, torch's fused kernel is no faster in bfloat16 than in float32, while plain matrix products are. They
    run the encoder's global attention three times as fast, and lose on its short windows.
    """
    if min(query.shape[2], key.shape[2]) <= LONG_SEQUENCE:
        attended = torch.nn.functional.scaled_dot_product_attention(query, key, value, scale=scaling)
    else:
        key, value = key.contiguous().mT, value.contiguous()
        blocks = (query * scaling).split(QUERY_BLOCK, 2)
        attended = torch.cat([(block @ key).softmax(-1) @ value for block in blocks], 2)
    return attended.transpose(1, 2).contiguous(), None
