"""Running transformers' SAM 2 (Ravi et al., 2024): one image embedding, then mask logits for each prompt."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from PIL import Image
from torch import Tensor

from keepform.errors import InputError
from keepform.perception.candidates import Candidates
from keepform.perception.hub import SEGMENTER, cached_folder, model_folder
from keepform.perception.quiet import quiet_loading

FILES = ("config.json", "preprocessor_config.json", "model.safetensors")
BLOCKED_ATTENTION = "keepform_blocked"
QUERY_BLOCK = 256  # their scores against 4096 keys stay in the processor's cache
LONG_SEQUENCE = 1024
MOST_DECODERS = 4  # each holds about 60 MB


@dataclass(frozen=True)
class Prompt:
    """Points are N x (x, y), and the box is left, top, right, bottom: all as shares of the image's size."""

    points: ArrayLike = ()
    exclude: ArrayLike = ()
    box: ArrayLike | None = None
    multimask: bool = True  # three candidates for an ambiguous prompt, or else one


class EmbeddedImage:
    """Runs the image encoder, which is most of SAM's cost."""

    def __init__(self, image: Image.Image, name: str, device: torch.device) -> None:
        self._device = device
        self._model, processor = _load(name, device)
        pixels = processor(image, return_tensors="pt")["pixel_values"].to(device)
        self._size = np.array(pixels.shape[:1:-1])
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=_encodes_in_bfloat16(device)):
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


def _encodes_in_bfloat16(device: torch.device) -> bool:
    """Only CPUs that have it natively gain. Elsewhere it is emulated, or the encoder is fast already."""
    return device.type == "cpu" and any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))


@lru_cache(1)
def _load(name: str, device: torch.device) -> tuple[Any, Any]:
    from transformers import AttentionInterface, Sam2ImageProcessor, Sam2Model
    from transformers.utils import logging

    folder, verbosity = cached_folder(name, FILES) or model_folder(name), logging.get_verbosity()
    AttentionInterface.register(BLOCKED_ATTENTION, blocked_attention)
    attention = BLOCKED_ATTENTION if _encodes_in_bfloat16(device) else None
    logging.set_verbosity_error()  # the checkpoints also hold SAM's video parts, which draws a long warning
    try:
        with quiet_loading():
            loaded: Any = Sam2Model.from_pretrained(folder, attn_implementation=attention, output_loading_info=True)
        model, report = loaded
        if report["missing_keys"]:
            raise ValueError("its weights are of another model")
        return model.eval().to(device), Sam2ImageProcessor.from_pretrained(folder)
    except (OSError, ValueError, RuntimeError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"--segmenter {name} does not load as SAM 2 ({reason}). Try {SEGMENTER}.") from error
    finally:
        logging.set_verbosity(verbosity)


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
