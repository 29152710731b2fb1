"""Weights in fewer bits: int8 by torchao on any device, nf4 by bitsandbytes on CUDA."""

from typing import Any

import diffusers
import transformers
from diffusers.quantizers import PipelineQuantizationConfig

from keepform.subject.backbones.memory import Runtime


def quantization_config(runtime: Runtime, text_encoder: str) -> PipelineQuantizationConfig | None:
    """Quantises the transformer and the large text encoder. The VAE is small, and its errors would show."""
    if runtime.quantize is None:
        return None
    libraries = {"transformer": diffusers, text_encoder: transformers}  # each has its own classes of the same names
    return PipelineQuantizationConfig(quant_mapping={part: _config(lib, runtime) for part, lib in libraries.items()})


def _config(library: Any, runtime: Runtime) -> Any:
    if runtime.quantize == "nf4":
        return library.BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=runtime.dtype
        )
    from torchao.quantization import Int8WeightOnlyConfig

    return library.TorchAoConfig(Int8WeightOnlyConfig())
