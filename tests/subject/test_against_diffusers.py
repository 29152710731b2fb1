"""diffusers' own pipelines and scheduler are the independent answer."""

import diffusers
import numpy as np
import pytest
import torch
from PIL import Image

from keepform.perception.edges import canny
from keepform.subject import SubjectPipeline, generate
from keepform.subject.backbones import Conditions, Runtime, open_backbone
from keepform.subject.flow import Sampling, noised, sample
from keepform.subject.framing import frame_photo
from keepform.subject.pipeline import FOLLOW_EDGES
from tests.subject.conftest import drawing
from tests.subject.tiny_backbones import KINDS, scheduler

PROMPT, SIZE, PHOTO = "on a rock", (48, 32), drawing(1, (80, 64))


def stock(folder, image, prompt=PROMPT, lora=None, dtype=torch.float32, size=SIZE, **options):
    pipeline = diffusers.DiffusionPipeline.from_pretrained(folder, dtype=dtype)
    if lora:
        pipeline.load_lora_weights(lora, weight_name="pytorch_lora_weights.safetensors")
    if isinstance(pipeline, diffusers.FluxKontextPipeline):
        options |= {"max_area": size[0] * size[1], "_auto_resize": False}
    if image is not None:
        options["image"] = image
    generator = torch.Generator().manual_seed(5)
    width, height = size
    return pipeline(
        prompt=prompt,
        width=width,
        height=height,
        num_inference_steps=3,
        generator=generator,
        output_type="np",
        **options,
    ).images[0]


def ours(folder, photo, **options):
    return generate(photo, PROMPT, backbone=folder, seed=5, steps=3, device="cpu", **{"size": SIZE} | options)


def assert_same(picture, floats):
    assert floats.std() > 0.02
    np.testing.assert_allclose(picture.pixels, floats * 255, atol=0.51)  # rounding to 8 bits, and no more


@pytest.mark.parametrize("kind", KINDS)
def test_output_without_adapters_is_the_stock_pipelines(tiny, kind):
    photo = None if kind == "dev" else PHOTO
    assert_same(ours(tiny(kind), photo).picture, stock(tiny(kind), photo))


def test_bfloat16_is_the_stock_pipelines_too(tiny):
    expected = stock(tiny("klein"), PHOTO, dtype=torch.bfloat16)
    error = abs(ours(tiny("klein"), PHOTO, precision="bfloat16").picture.pixels - expected * 255)
    assert error.mean() < 1.5  # bfloat16's own step is up to one 8-bit level


def test_given_edges_are_the_stock_pipelines_second_reference(tiny):
    edges = Image.fromarray(canny(drawing(2))).convert("RGB")
    expected = stock(tiny("klein"), [PHOTO, edges], f"{PROMPT}.{FOLLOW_EDGES}", size=edges.size)
    assert_same(ours(tiny("klein"), PHOTO, edges=edges, size=None).picture, expected)


@pytest.mark.parametrize("kind", ["klein", "kontext"])
def test_stage_one_is_the_same_under_stock_load_lora_weights(tiny, trained, kind):
    photo = drawing(1)
    expected = stock(tiny(kind), photo, lora=trained(kind) / "edges", max_sequence_length=16)
    assert abs(expected - stock(tiny(kind), photo, max_sequence_length=16)).max() > 0.05

    pipeline = SubjectPipeline(tiny(kind), trained(kind), device="cpu")
    result = pipeline.generate(photo, PROMPT, size=SIZE, seed=5, steps=3, edges_only=True)
    assert 0 < result.edges.pixels.mean() < 255
    np.testing.assert_array_equal(result.edges.pixels[..., 0] > 0, expected.mean(2) > 0.5)
    backbone = pipeline.backbone  # and before the threshold, with stage 1 still active
    conditions = Conditions(backbone.encode_text(PROMPT, 16), backbone.encode_image(frame_photo(photo, 64, 16)))
    floats = sample(backbone, conditions, Sampling(SIZE, 3, backbone.default_guidance, 5))
    np.testing.assert_allclose(floats[0].permute(1, 2, 0), expected, atol=1e-4)


def test_both_stages_are_two_stock_calls(tiny, trained):
    photo, adapters = drawing(1), trained("klein")
    result = ours(tiny("klein"), photo, adapters=adapters, size=(64, 64))
    references = [photo, result.edges.rgb()]
    expected = stock(tiny("klein"), references, lora=adapters / "render", size=(64, 64), max_sequence_length=16)
    assert_same(result.picture, expected)


def test_training_input_and_target_are_the_schedulers():
    clean, noise = torch.randn(2, 1, 4, 3, 3, generator=torch.Generator().manual_seed(0))
    flow = scheduler()
    flow.set_timesteps(6, mu=0.9)
    state = noise
    for timestep, sigma in zip(flow.timesteps, flow.sigmas, strict=False):
        noisy, target = noised(clean, noise, sigma[None])
        torch.testing.assert_close(noisy, flow.scale_noise(clean, timestep[None], noise))
        torch.testing.assert_close(noisy, state)
        state = flow.step(target, timestep, state).prev_sample
    torch.testing.assert_close(state, clean)  # a model that answers the target arrives at the picture


def test_dev_puts_the_photo_beside_the_target_and_the_edges_over_it(tiny):
    backbone = open_backbone(tiny("dev"))
    backbone.load(Runtime.choose("cpu"))
    seen = {}
    backbone.transformer.register_forward_pre_hook(lambda _, __, named: seen.update(named), with_kwargs=True)
    grid = torch.zeros(1, 16, 1, 2)
    backbone.velocity(grid, torch.ones(1), Conditions(backbone.encode_text("a", 4), grid, grid))
    assert seen["img_ids"].tolist() == [[0, 0, 0], [0, 0, 1], [0, 0, -2], [0, 0, -1], [2, 0, 0], [2, 0, 1]]
    assert seen["guidance"].tolist() == [1]  # what training embeds
