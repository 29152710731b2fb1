"""Meta tensors stand in for MPS's: they take the same branch, and keep their strides."""

import pytest
import torch
import torch.nn.functional as F
from torch.overrides import TorchFunctionMode

from keepform.structdiff.accel.convolution import operand
from keepform.structdiff.network import Network
from keepform.structdiff.presets import PRESETS


@pytest.mark.parametrize("preset", PRESETS.values(), ids=PRESETS)
def test_convolutions_get_contiguous_tensors(preset):
    seen = []

    class Watching(TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), options=None):
            if function in (F.conv2d, F.fold):
                seen.extend(tensor.is_contiguous() for tensor in arguments if isinstance(tensor, torch.Tensor))
            return function(*arguments, **options or {})

    network = Network(preset.architecture, 3).to("meta")
    with Watching():
        network(torch.empty(2, 3, 12, 16, device="meta"), torch.ones(2, device="meta"))
    assert len(seen) > 2 * preset.architecture.depth
    assert all(seen)


def test_the_cpu_keeps_its_strides_and_so_its_results():
    permuted = torch.zeros(2, 3, 4, 5).permute(0, 3, 1, 2)
    assert operand(permuted) is permuted
