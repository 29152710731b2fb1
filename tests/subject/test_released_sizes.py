import math

import pytest
import torch

from keepform.subject.adapters import lora_shapes
from keepform.subject.backbones import Runtime, Workload, open_backbone
from tests.subject.released_configs import save_configs

W = 3072
# Inputs plus outputs of each adapted layer: the two ends, a double block, a single block.
WIDTHS = {
    "klein": 2 * (128 + W) + 5 * (8 * 2 * W + (W + 6 * W) + (3 * W + W)) + 20 * ((W + 9 * W) + (4 * W + W)),
    "dev": 2 * (64 + W) + 19 * (8 * 2 * W + 2 * (W + 4 * W)) + 38 * (3 * 2 * W + (W + 4 * W) + (5 * W + W)),
}


@pytest.mark.parametrize(("kind", "double", "single", "billions"), [("klein", 5, 20, 3.9), ("dev", 19, 38, 11.9)])
def test_adapters_reach_every_block(tmp_path, kind, double, single, billions):
    backbone = open_backbone(save_configs(tmp_path, kind))
    shapes = lora_shapes(backbone, 16)
    reached = {tuple(key.split(".")[1:3]) for key in shapes if "blocks" in key}
    assert reached == {("transformer_blocks", str(index)) for index in range(double)} | {
        ("single_transformer_blocks", str(index)) for index in range(single)
    }
    assert sum(map(math.prod, shapes.values())) == 16 * WIDTHS[kind]
    footprint = backbone.footprint(Runtime.choose("cpu", "bfloat16"), Workload(1024**2))
    assert footprint.transformer / 2e9 == pytest.approx(billions, abs=0.05)


def test_cards_before_ampere_get_float32_or_pay_for_the_attention_matrix(tmp_path, monkeypatch):
    backbone, work, needs = open_backbone(save_configs(tmp_path, "klein")), Workload(1024**2, 1024**2), {}
    monkeypatch.setattr("keepform.subject.backbones.memory.pick_device", lambda name: torch.device("cuda"))
    for capability, default in (((7, 5), "float32"), ((8, 0), "bfloat16")):
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device, capability=capability: capability)
        assert Runtime.choose().precision == default
        needs[capability] = backbone.footprint(Runtime.choose(precision="bfloat16"), work).sampling
    matrix = 24 * (2 * 64**2 + 512) ** 2 * 4  # heads, tokens and bytes
    assert needs[8, 0] < matrix < needs[7, 5]
