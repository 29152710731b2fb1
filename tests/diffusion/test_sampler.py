import numpy as np
import pytest
import torch
from diffusers import DDIMScheduler, DDPMScheduler

from keepform.diffusion import schedules
from keepform.diffusion.guides import ClimbScore, FollowLowFrequencies, KeepRegion, low_pass
from keepform.diffusion.sampler import noise_like, sample
from keepform.diffusion.windows import in_windows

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


def states_of(start, sigmas, **options):
    """The noisy state that the denoiser is given at each level."""
    states = []
    last(lambda noisy, sigma: states.append(noisy) or gaussian(noisy, sigma), start, torch.tensor(sigmas), **options)
    return states


def test_sampling_begins_at_the_noised_start():
    (first,) = states_of(START - 0.7, [0.2])
    assert (first.mean().item(), first.std().item()) == pytest.approx((-0.7, 0.2), abs=0.01)


@pytest.mark.parametrize("guide", [KeepRegion(START - 0.7, START + 1), FollowLowFrequencies(START - 0.7, 1)])
def test_the_denoiser_sees_a_reference_at_each_levels_noise(guide):
    """A per-pixel denoiser ignores a kept region's neighbours, so the result alone cannot show this."""
    sigmas = [1, 0.5, 0.1]
    for state, sigma in zip(states_of(START, sigmas, guides=[guide]), sigmas, strict=True):
        assert (state.mean().item(), state.std().item()) == pytest.approx((-0.7, sigma), abs=0.04 * sigma)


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


def test_a_firm_reference_outlasts_a_denoiser_that_always_recalls_one_picture():
    results = [
        last(lambda noisy, sigma: START, START, SIGMAS[::30], guides=[FollowLowFrequencies(START + 0.5, 4, firm=firm)])
        for firm in (True, False)
    ]
    assert [one.mean().item() for one in results] == pytest.approx([0.5, 0], abs=1e-4)


def test_momentum_keeps_a_score_from_being_undone():
    """Against a denoiser that always answers 0, the estimate settles at step / pull, inside the region only."""
    region = (torch.arange(96) < 40).float().expand_as(START)
    guide = ClimbScore(lambda clean, rng: torch.full_like(clean, 7), region, step=0.05, pull=0.1)
    assert torch.allclose(last(lambda noisy, sigma: START, START, SIGMAS, guides=[guide]), 0.5 * region, atol=1e-4)


def test_a_score_is_climbed_only_down_to_its_last_level():
    guide = ClimbScore(lambda clean, rng: torch.ones_like(clean), START + 1, step=0.1, pull=0, until=2)
    result = last(lambda noisy, sigma: START, START, torch.tensor([4.0, 2.0, 1.0, 0.5]), guides=[guide])
    assert torch.allclose(result, START + 0.2)


@pytest.mark.parametrize("shape", [(8, 8), (10, 46), (30, 12)])
def test_windows_of_a_denoiser_of_single_pixels_give_its_answer(shape):
    noisy = torch.arange(2.0 * shape[0] * shape[1]).view(1, 2, *shape)
    torch.testing.assert_close(in_windows(lambda window: noisy[..., *window] / 2, noisy, [10, 12], 2), noisy / 2)
