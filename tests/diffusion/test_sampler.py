import numpy as np
import pytest
import torch
from diffusers import DDIMScheduler, DDPMScheduler

from keepform.diffusion import schedules
from keepform.diffusion.guides import ClimbScore, FollowLowFrequencies, KeepRegion, low_pass
from keepform.diffusion.sampler import noise_like, sample

SIGMAS = schedules.geometric(80, 0.005, 300)
START = torch.zeros(1, 1, 96, 96)


def gaussian(noisy, sigma):
    """The exact denoiser for pixels drawn from N(0.3, 0.5 ** 2)."""
    return 0.3 + (noisy - 0.3) * 0.25 / (0.25 + sigma**2)


def last(*arguments, **options):
    return list(sample(*arguments, np.random.default_rng(0), **options))[-1]


@pytest.mark.parametrize("ancestral", [True, False])
def test_samples_have_the_distribution_of_an_exact_denoiser(ancestral):
    result = last(gaussian, START, SIGMAS, ancestral=ancestral)
    assert (result.mean().item(), result.std().item()) == pytest.approx((0.3, 0.5), abs=0.025)


@pytest.mark.parametrize("kind", [DDPMScheduler, DDIMScheduler])
def test_cosine_schedule_and_steps_are_those_of_diffusers(kind, monkeypatch):
    scheduler = kind(50, beta_schedule="squaredcos_cap_v2", prediction_type="sample", clip_sample=False)
    scheduler.set_timesteps(50)
    alpha_bar, sigmas, rng = scheduler.alphas_cumprod, schedules.cosine(50), np.random.default_rng(0)
    assert torch.allclose(sigmas.flip(0), ((1 - alpha_bar) / alpha_bar).sqrt(), rtol=1e-3)
    monkeypatch.setattr("diffusers.schedulers.scheduling_ddpm.randn_tensor", lambda *_, **__: noise_like(START, rng))
    state = alpha_bar[-1].sqrt() * sigmas[0] * noise_like(START, rng)
    for step, sigma in zip(scheduler.timesteps, sigmas, strict=True):
        state = scheduler.step(gaussian(state / alpha_bar[step].sqrt(), sigma), step, state).prev_sample
    assert torch.allclose(last(gaussian, START, sigmas, ancestral=kind is DDPMScheduler), state, atol=2e-3)


def test_kept_regions_are_exact_and_the_rest_is_free():
    keep = (torch.arange(96) < 40).float().expand_as(START)
    result = last(gaussian, START, SIGMAS, guides=[KeepRegion(START - 0.7, keep)])
    assert torch.equal(result[..., :40], START[..., :40] - 0.7)
    assert result[..., 40:].mean().item() == pytest.approx(0.3, abs=0.03)


def test_a_reference_sets_low_frequencies_and_leaves_high_ones():
    ramp = torch.linspace(-0.8, 0.8, 96).expand_as(START)
    result = last(gaussian, START, SIGMAS, guides=[FollowLowFrequencies(ramp, 8)])
    assert (low_pass(result, 8) - ramp).abs().mean() < 0.03
    assert (result - ramp).std() > 0.3


def test_momentum_keeps_a_score_from_being_undone():
    """Against a denoiser that always answers 0, the estimate settles at step / pull, inside the region only."""
    region = (torch.arange(96) < 40).float().expand_as(START)
    guide = ClimbScore(lambda clean, rng: torch.full_like(clean, 7), region, step=0.05, pull=0.1)
    assert torch.allclose(last(lambda noisy, sigma: START, START, SIGMAS, guides=[guide]), 0.5 * region, atol=1e-4)
