"""The compiled CPU kernel against PyTorch, forwards and backwards."""

import pytest
import torch

from keepform.structdiff.accel import convolution


@pytest.fixture(autouse=True)
def one_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    yield
    torch.set_num_threads(before)


def assert_same_with_gradients(ours, theirs, inputs):
    upstream = torch.randn(theirs.shape[::-1]).permute(*reversed(range(theirs.dim())))
    results = [(y, *torch.autograd.grad(y, inputs, upstream)) for y in (ours, theirs)]
    torch.testing.assert_close(*results, rtol=1e-4, atol=2e-4)


@pytest.mark.parametrize("wrap", [(False, False), (False, True), (True, True)])
@pytest.mark.parametrize(("shape", "size"), [((19, 21, 2, 48), 11), ((2, 3, 4, 4), 11), ((7, 12, 1, 16), 3)])
def test_depthwise_is_torchs(shape, size, wrap, monkeypatch):
    x, kernels = torch.randn(shape, requires_grad=True), torch.randn(size, size, *shape[2:], requires_grad=True)
    theirs = convolution._by_torch(convolution.padded(x, size // 2, wrap), kernels, 0)
    monkeypatch.delattr(convolution, "_by_torch")
    assert_same_with_gradients(convolution.depthwise(x, kernels, wrap), theirs, (x, kernels))
