from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from scipy import ndimage

from keepform.objects.warps import EditedObject, Warp
from keepform.structdiff.accel.convolution import depthwise
from keepform.structdiff.layout import edited_layout, layout_of
from keepform.structdiff.losses import Objective, sobel
from keepform.structdiff.network import AdaptiveReceptiveField, Network
from keepform.structdiff.optimiser import Optimiser, orthogonalised
from keepform.structdiff.presets import PAPER, Architecture

SMALL = [Architecture(8, 4, 2, 1, 8), Architecture(8, 2, 1, 3, 8)]


def awake(architecture):
    """Fresh networks answer with the mean, whatever their input."""
    torch.manual_seed(0)
    network = Network(architecture, 3)
    for parameter in network.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return network


def test_depthwise_gradients_match_finite_differences():
    torch.manual_seed(0)
    x, kernels = (torch.randn(s, dtype=torch.float64, requires_grad=True) for s in ((4, 6, 2, 2), (5, 5, 2, 2)))
    assert torch.autograd.gradcheck(depthwise, (x, kernels))


def test_the_merged_kernel_equals_four_separate_branches():
    torch.manual_seed(0)
    field, x, time = AdaptiveReceptiveField(6, (5, 7, 9, 11)), torch.randn(14, 15, 3, 6), torch.randn(3, 6)
    weights, expected = field.selection(x, time), 0
    for index, size in enumerate((5, 7, 9, 11)):
        inner = slice((11 - size) // 2, (11 + size) // 2)
        branch = F.conv2d(x.permute(2, 3, 0, 1), field.branches[index, :, None, inner, inner], padding="same", groups=6)
        expected = expected + 2 * weights[:, index, :, None, None] * branch
    assert torch.allclose(field(x, time).permute(2, 3, 0, 1), expected, atol=1e-5)
    assert not torch.allclose(weights[0], weights[1])


@pytest.mark.parametrize("architecture", SMALL)
def test_samples_in_a_batch_are_independent(architecture):
    network, noisy, sigma = awake(architecture), torch.randn(3, 3, 12, 18), torch.tensor([0.5, 2, 9])
    assert torch.allclose(network(noisy, sigma)[1], network(noisy[1:2], sigma[1:2])[0], atol=1e-5)


@pytest.mark.parametrize("architecture", SMALL)
def test_on_a_torus_the_network_has_no_edges(architecture):
    network, noisy, sigma = awake(architecture), torch.randn(1, 3, 8, 18), torch.ones(1)
    shifted = network(noisy.roll((2, 6), (2, 3)), sigma, wrap=(True, True))
    assert torch.allclose(shifted, network(noisy, sigma, wrap=(True, True)).roll((2, 6), (2, 3)), atol=1e-5)


@pytest.mark.parametrize("architecture", SMALL)
def test_every_parameter_reaches_the_output(architecture):
    network = awake(architecture)
    network(
        torch.randn(2, 3, 12, 12), torch.tensor([1.0, 3]), network.embed(torch.rand(2, 3, 12, 12))
    ).square().sum().backward()
    assert [name for name, p in network.named_parameters() if p.grad is None or not p.grad.any()] == []


def test_sobel_is_scipys():
    image = np.random.default_rng(0).random((9, 11))
    expected = np.stack([ndimage.sobel(image, axis)[1:-1, 1:-1] for axis in (1, 0)])
    assert np.allclose(sobel(torch.from_numpy(image)[None, None])[0], expected)


@pytest.mark.parametrize("off", ["sobel_weight", "vgg_weight"])
def test_foreground_terms_count_inside_the_mask_only(off):
    torch.manual_seed(0)
    objective, clean = Objective(replace(PAPER, **{off: 0}), 3), torch.rand(1, 3, 16, 48)
    estimate, left = clean.clone(), (torch.arange(48) < 16).float().expand(1, 1, 16, 48)
    estimate[..., :12] += torch.randn(1, 3, 16, 12) / 10
    plain = F.mse_loss(estimate, clean)
    assert objective(estimate, clean, left) > 1.05 * plain
    assert objective(estimate, clean, left.flip(3)).item() == pytest.approx(plain.item(), rel=1e-4)


def test_newton_schulz_points_along_the_polar_factor():
    torch.manual_seed(0)
    matrices = torch.randn(3, 8, 24) * torch.logspace(0, 1, 8)[:, None]
    u, _, v = torch.linalg.svd(matrices, full_matrices=False)
    assert F.cosine_similarity(orthogonalised(matrices).flatten(1), (u @ v).flatten(1)).min() > 0.95


def test_adam_and_clipping_are_torchs():
    """Steps without the layout skip its parameters, whose bias correction then runs behind."""
    ours, theirs = awake(SMALL[0]), awake(SMALL[0])
    optimiser, reference = Optimiser(ours, muon=False), torch.optim.Adam(theirs.parameters(), PAPER.rate)
    for placed, scale in ((False, 1), (True, 1e-2), (False, 1e-2), (True, 9)):
        noisy, layout = torch.randn(2, 1, 3, 8, 8)
        a, b = (scale * n(noisy, torch.ones(1), n.embed(layout) if placed else None).std() for n in (ours, theirs))
        optimiser.step(a, torch.tensor(PAPER.rate), placed)
        reference.zero_grad()
        b.backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 0.25)
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), rtol=0, atol=2e-6)


def test_a_move_carries_vectors_and_leaves_background_ones(toy):
    own = layout_of(toy.mask)
    moved = edited_layout([EditedObject(toy.mask, [Warp(np.array([[1.0, 0, 60], [0, 1, -5]]))])], (120, 160))
    there = np.roll(toy.mask, (-5, 60), (0, 1))
    assert np.allclose(moved[:, there], own[:, toy.mask], atol=1e-5)
    assert np.array_equal(moved[:, ~there], layout_of(np.zeros((120, 160)))[:, ~there])
