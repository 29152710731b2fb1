import huggingface_hub
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from PIL import Image

from keepform.perception.hub import SEGMENTER, cached_folder, model_folder
from keepform.perception.inference import FILES
from keepform.perception.prompts import Prompt
from keepform.perception.sam import EmbeddedImage, blocked_attention


@pytest.mark.parametrize("length", [50, 1100])
def test_blocked_attention_is_attention(length):
    query, key, value = torch.randn(3, 2, 2, length, 8, generator=torch.Generator().manual_seed(0))
    expected = F.scaled_dot_product_attention(query, key, value, scale=0.7).transpose(1, 2)
    torch.testing.assert_close(blocked_attention(None, query, key, value, scaling=0.7)[0], expected)


def test_logits_depend_neither_on_the_threads_nor_on_the_other_prompts(toy):
    sam, before = EmbeddedImage(Image.fromarray(toy.pixels), SEGMENTER, torch.device("cpu")), torch.get_num_threads()
    click, box = Prompt([(0.3, 0.6)]), Prompt(box=(0.2, 0.4, 0.4, 0.8), multimask=False)
    try:
        torch.set_num_threads(1)
        alone = np.concatenate([sam.decode([click]).logits, sam.decode([box]).logits])
        torch.set_num_threads(3)
        assert np.array_equal(sam.decode([click, box]).logits, alone)
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)


def test_a_model_on_disk_is_found_without_the_hub_unless_a_file_is_missing(monkeypatch):
    folder = model_folder(SEGMENTER)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", None)
    assert cached_folder(SEGMENTER, FILES).samefile(folder)
    assert cached_folder(SEGMENTER, (*FILES, "absent.json")) is None


@pytest.mark.parametrize("name", ["owner/absent", "./no/such/folder", "not a name"])
def test_other_names_are_not_on_disk(name):
    assert cached_folder(name, FILES) is None
