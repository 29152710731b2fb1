"""Random weights draw no product, so sampling is replaced by a misspelt view of one, and by that view's edges."""

import numpy as np
from PIL import Image
from torchvision.transforms.functional import to_tensor

from keepform.perception.edges import canny
from keepform.subject import SubjectPipeline, edge_maps, pipeline, replay
from tests.restoring.test_restore import PHOTO, PICTURE, SIDE, read, remembered  # noqa: F401


def test_both_stages_are_restored_unless_that_is_turned_off(tiny, trained, monkeypatch):
    wrong, shown = canny(Image.fromarray(PICTURE)), []

    def sample(backbone, conditions, sampling, task, progress):
        return edge_maps.as_target(wrong) if task == "Predicting edges" else to_tensor(PICTURE)[None]

    adapters = trained("klein")  # before anything is replaced

    condition = edge_maps.as_condition
    monkeypatch.setattr(pipeline, "sample", sample)
    monkeypatch.setattr(edge_maps, "as_condition", lambda it, side: shown.append(it) or condition(it[:16], side))
    two_stage = SubjectPipeline(tiny("klein"), adapters, device="cpu")

    result = two_stage.generate(PHOTO, "on a rock", size=(SIDE, SIDE))
    assert read(result.picture.pixels)["SUMMIT"] == 1 and result.report[0].startswith('Restored "SUMMIT"')
    assert np.array_equal(shown[0], result.edges.pixels[..., 0] > 0) and (shown[0] != wrong).any()

    plain = two_stage.generate(PHOTO, "on a rock", size=(SIDE, SIDE), restore=False)
    assert np.array_equal(plain.picture.pixels, PICTURE) and np.array_equal(shown[1], wrong)
    settings = plain.settings | {"shows": "picture"}
    again = replay(settings, plain.inputs, backbone=tiny("klein"), adapters=adapters, device="cpu")
    assert np.array_equal(again.pixels, PICTURE)
