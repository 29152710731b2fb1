"""Whether a backbone fits, and what must wait in main memory so that it does. Every figure is an estimate."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch

from keepform.devices import pick_device
from keepform.errors import InputError, require_extra
from keepform.memory import free_memory, require_memory

PRECISIONS = {"bfloat16": torch.bfloat16, "float32": torch.float32}
QUANTIZED_BYTES = {"int8": 1.1, "nf4": 0.7}  # a parameter, with scales and the layers that stay unquantised
OFFLOADS = ("auto", "none", "model", "layers")
LESS_TO_GENERATE = "Try --quantize, --precision bfloat16, a smaller --size, or a smaller --backbone."
LESS_TO_TRAIN = "Try --quantize, a smaller --micro-batch or --resolution, or keep --cache and --checkpointing on."


@dataclass(frozen=True)
class Runtime:
    """Where the weights go, and in what form."""

    device: torch.device
    precision: str
    quantize: str | None = None

    @classmethod
    def choose(cls, device: str | None = None, precision: str | None = None, quantize: str | None = None) -> "Runtime":
        chosen = pick_device(device)
        precision = precision or ("float32" if chosen.type == "cpu" or _before_ampere(chosen) else "bfloat16")
        if precision not in PRECISIONS:
            raise InputError(f"--precision {precision}: use one of {', '.join(PRECISIONS)}.")
        if quantize is not None:
            if quantize not in QUANTIZED_BYTES:
                raise InputError(f"--quantize {quantize}: use one of {', '.join(QUANTIZED_BYTES)}.")
            if quantize == "nf4" and chosen.type != "cuda":
                raise InputError("--quantize nf4 needs a CUDA GPU. Use --quantize int8.")
            require_extra("quantize", "bitsandbytes" if quantize == "nf4" else "torchao", needed_by="--quantize")
        return cls(chosen, precision, quantize)

    @property
    def dtype(self) -> torch.dtype:
        return PRECISIONS[self.precision]

    @property
    def builds_attention_matrix(self) -> bool:
        """Whether attention is unfused. PyTorch fuses bfloat16 only from Ampere on, and float32 on any card."""
        return self.precision == "bfloat16" and _before_ampere(self.device)


def _before_ampere(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.get_device_capability(device) < (8, 0)


@dataclass(frozen=True)
class Workload:
    """One call of the transformer."""

    pixels: int  # of the target
    reference_pixels: int = 0
    text_tokens: int = 512


@dataclass(frozen=True)
class Footprint:
    """A backbone's parts and activations, in bytes."""

    transformer: float
    text_encoders: float
    vae: float
    layer: float  # one tensor of the transformer's width, for every token
    feature_map: float  # the VAE's first, at full resolution
    blocks: int
    attention: float = 0  # one block's scores and their softmax, where attention is not fused

    @property
    def weights(self) -> float:
        return self.transformer + self.text_encoders + self.vae

    @property
    def sampling(self) -> float:
        """Peak activations. A FLUX block holds about 30 tensors at its widest, and the VAE's decoder 12 maps."""
        return max(30 * self.layer + self.attention, 12 * self.feature_map)

    def training(self, trainable: int, micro_batch: int, checkpointing: bool, cached: bool) -> float:
        kept = 2 * self.blocks + 80 if checkpointing else 40 * self.blocks
        attention = self.attention * (2 if checkpointing else self.blocks)
        # In float32: the weights, their gradients and Prodigy's four buffers.
        working = 24 * trainable + max(micro_batch * (kept * self.layer + attention), self.sampling)
        if cached:
            return self.vae + max(self.transformer + working, self.text_encoders + self.sampling)
        return self.weights + working


def free_on(device: torch.device) -> int:
    if device.type != "cuda":
        return free_memory()  # Apple's GPUs share it
    gc.collect()  # what an earlier pipeline in this process left behind is free too
    torch.cuda.empty_cache()
    return torch.cuda.mem_get_info(device)[0]


def choose_offload(footprint: Footprint, runtime: Runtime, asked: str, name: str) -> str:
    """The fastest of none, model (one model on the GPU at a time) and layers (one layer at a time) that fits."""
    if asked == "layers" and runtime.quantize:
        raise InputError("--offload layers cannot move quantised weights. Use --offload model, or drop --quantize.")
    if runtime.device.type != "cuda":
        require_memory(footprint.weights + footprint.sampling, name, LESS_TO_GENERATE)
        return "none"  # there is no other memory to wait in
    resident = {"none": footprint.weights, "model": max(footprint.transformer, footprint.text_encoders) + footprint.vae}
    if not runtime.quantize:
        resident["layers"] = footprint.text_encoders / 8  # the largest single layer is the vocabulary's embedding
    free = free_on(runtime.device)
    if asked == "auto":
        asked = next((mode for mode, size in resident.items() if size + footprint.sampling <= free), [*resident][-1])
        require_on(runtime.device, resident[asked] + footprint.sampling, name, LESS_TO_GENERATE)
    if asked != "none":
        require_memory(footprint.weights, f"Offloading {name} from the GPU", LESS_TO_GENERATE)
    return asked


def move_pipeline(pipeline: Any, device: torch.device, offload: str) -> None:
    """Puts a diffusers pipeline on the device, or has it bring one model or one layer there at a time."""
    if offload == "none":
        pipeline.to(device)
    elif offload == "model":
        pipeline.enable_model_cpu_offload(device=device)
    else:
        pipeline.enable_sequential_cpu_offload(device=device)


def require_on(device: torch.device, needed: float, request: str, remedy: str) -> None:
    if needed > (free := free_on(device)):
        raise InputError(
            f"{request} needs about {needed / 2**30:.1f} GiB on {device}, and {free / 2**30:.1f} GiB is free. {remedy}"
        )


@contextmanager
def explaining_exhaustion(remedy: str) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise InputError(f"The GPU ran out of memory. {remedy}") from error
