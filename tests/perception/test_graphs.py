"""Each exported graph against the library that it came from, at another size than it was traced at."""

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from skimage import data

from keepform.errors import InputError
from keepform.perception import export, graphs, runtime
from keepform.perception.critic import Critic
from keepform.perception.detection import detect
from keepform.perception.hub import DETECTOR, ENCODER, SEGMENTER, TEXT_MODEL, model_folder
from keepform.perception.patches import patch_features
from keepform.perception.prompts import Prompt
from keepform.perception.runtime import load_graph, normalised, pixels_of
from keepform.perception.sam import EmbeddedImage
from keepform.perception.siglip import Siglip

PHOTO = Image.fromarray(data.coffee())


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


def test_dinov2():
    model = transformers.Dinov2Model.from_pretrained(model_folder(ENCODER))
    tokens = model(torch.from_numpy(pixels_of(PHOTO, 140, 14))).last_hidden_state[0, 1:]
    expected = torch.nn.functional.normalize(tokens).view(8, 12, -1)
    np.testing.assert_allclose(patch_features(PHOTO, ENCODER, "cpu", 10), expected, atol=1e-4)


def test_detr():
    pixels = pixels_of(PHOTO, 300)
    expected = transformers.DetrForObjectDetection.from_pretrained(model_folder(DETECTOR))(torch.from_numpy(pixels))
    chances, boxes = load_graph("detector", DETECTOR, "cpu")(pixels)
    np.testing.assert_allclose(chances, expected.logits[0].softmax(-1), atol=1e-3)
    np.testing.assert_allclose(boxes, expected.pred_boxes[0], atol=1e-3)
    assert "cup" in dict(detect(PHOTO, DETECTOR, "cpu"))


def test_a_doubtful_box_counts_only_as_one_more_of_a_sure_kind(monkeypatch):
    rows = [(0, 0.95, 0.2), (0, 0.7, 0.21), (0, 0.65, 0.5), (0, 0.5, 0.8), (1, 0.7, 0.8)]  # class, score and middle
    chances = np.array([score * np.eye(3)[label] + (1 - score) * np.eye(3)[2] for label, score, _ in rows])
    graph = lambda _: (chances, np.array([(x, 0.5, 0.1, 0.4) for *_, x in rows]))  # noqa: E731
    graph.facts = {"labels": ["person", "boat"]}
    monkeypatch.setattr("keepform.perception.detection.load_graph", lambda *_: graph)
    assert [(label, round(box[0], 2)) for label, box in detect(PHOTO, "", None)] == [("person", 0.15), ("person", 0.45)]


def test_sam_for_points_boxes_and_both():
    side, model = export.SAM_SIDE, export.small_sam(model_folder(SEGMENTER))
    pixels = normalised(np.asarray(PHOTO.resize((side, side), Image.Resampling.BILINEAR)) / 255)
    levels, sam = model.get_image_embeddings(torch.from_numpy(pixels)), EmbeddedImage(PHOTO, SEGMENTER, "cpu")
    on, off, box = (0.5, 0.3), (0.2, 0.7), (0.25, 0.05, 0.7, 0.75)
    points = {"input_points": side * torch.tensor([[[on, off]]]), "input_labels": torch.tensor([[[1, 0]]])}
    boxes = {"input_boxes": side * torch.tensor([[box]])}
    cases = [(Prompt([on], [off]), points), (Prompt(box=box, multimask=False), boxes)]
    for prompt, inputs in [*cases, (Prompt([on], [off], box, False), points | boxes)]:
        expected = model(image_embeddings=levels, multimask_output=prompt.multimask, **inputs)
        found = sam.decode([prompt])
        logits = torch.nn.functional.interpolate(expected.pred_masks[0], found.logits.shape[1:], mode="bilinear")[0]
        np.testing.assert_allclose(found.logits, logits, atol=0.02)
        np.testing.assert_allclose(found.predicted_iou, expected.iou_scores[0, 0], atol=1e-3)


def test_siglip():
    folder, phrase = model_folder(TEXT_MODEL), "A close-up photo, of coffee"
    inputs = transformers.AutoProcessor.from_pretrained(folder)(
        text=[phrase], images=[PHOTO], padding="max_length", return_tensors="pt"
    )
    expected, siglip = transformers.SiglipModel.from_pretrained(folder)(**inputs), Siglip(TEXT_MODEL, "cpu")
    np.testing.assert_allclose(siglip.read(phrase), expected.text_embeds[0], atol=1e-4)
    np.testing.assert_allclose(siglip.see(PHOTO), expected.image_embeds[0], atol=2e-3)


def test_the_number_of_threads_changes_no_answer(monkeypatch):
    path, answers = graphs.graph_folder("encoder", ENCODER) / "model.onnx", []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        answers += runtime.Graph(path, "cpu")(pixels_of(PHOTO, 224, 14))
    assert np.array_equal(*answers)


def test_a_model_of_another_kind_is_refused_by_its_flag():
    with pytest.raises(InputError, match=r"--foreground .* does not load as IS-Net"):
        graphs.graph_folder("foreground", str(model_folder(ENCODER)))


def test_the_critic_finds_a_pasted_square_and_passes_a_shifted_photo():
    photo = np.float32(data.rocket() / 255)
    critic, pasted = Critic(photo, ENCODER), photo.copy()
    pasted[40:120, 60:140] = photo[340:420, 280:360]
    flaws = critic.flaws(pasted)
    left, top, right, bottom = np.multiply(flaws.box, (640, 427) * 2)
    assert flaws.worst > 0.28 > critic.flaws(photo[5:, 9:]).worst
    assert left < 140 and right > 60 and top < 120 and bottom > 40
    wide = critic.flaws(np.hstack([photo[:, ::-1], pasted]), (1, 2))
    assert 0.5 < np.mean(wide.box[::2]) < 0.65
