"""The compiled CPU kernel against PyTorch, forwards and backwards."""

import pytest
import torch
import torch.nn.functional as F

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


def reference(x, kernels, wrap):
    margin = len(kernels) // 2
    for axis, wraps in enumerate(wrap):
        places = torch.arange(-margin, x.shape[axis] + margin)
        inside = (places == places % x.shape[axis]) | wraps
        x = x.index_select(axis, places % x.shape[axis]) * inside.view(-1, *[1] * (3 - axis))
    image, weights = (each.flatten(2).permute(2, 0, 1) for each in (x, kernels))
    return F.conv2d(image, weights[:, None], groups=len(weights)).permute(1, 2, 0).unflatten(2, x.shape[2:])


@pytest.mark.parametrize("wrap", [(False, False), (False, True), (True, True)])
@pytest.mark.parametrize(("shape", "size"), [((19, 21, 2, 48), 11), ((2, 3, 4, 4), 11), ((7, 12, 1, 16), 3)])
def test_depthwise_is_torchs(shape, size, wrap, monkeypatch):
    x, kernels = torch.randn(shape, requires_grad=True), torch.randn(size, size, *shape[2:], requires_grad=True)
    theirs = reference(x, kernels, wrap)
    monkeypatch.delattr(F, "conv2d")  # so that falling back to PyTorch cannot pass
    assert_same_with_gradients(convolution.depthwise(x, kernels, wrap), theirs, (x, kernels))
