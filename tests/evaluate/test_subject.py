import json
import shutil
import string

import pytest
import timm
import torch
import transformers
from PIL import Image
from pytorch_fid import inception
from torchvision import transforms

from keepform import evaluate
from keepform.errors import InputError
from keepform.evaluate.dreambooth.benchmark import read_benchmark
from keepform.evaluate.metrics import fid
from keepform.evaluate.metrics.sifid import INCEPTION
from keepform.perception.edges import canny
from keepform.perception.features import STRUCTURE_MODEL, ImageEncoder
from keepform.perception.hub import TEXT_MODEL, model_folder

NO_MODELS = ["dino", "clip", "fid", "ocr"]


def test_the_whole_protocol_tells_right_pictures_from_wrong(cli, benchmark, grid, cat, tmp_path):
    Image.fromarray(canny(cat)).save(grid / "cat2" / "edges.png")
    models = ["--dino-model", STRUCTURE_MODEL, "--clip-model", TEXT_MODEL, "--fid-model", INCEPTION]
    result = cli("evaluate", "subject", benchmark.parent, grid, *models, "--json", "-o", tmp_path / "page.html")
    report = json.loads(result.out)
    right, coffee, lettered, misspelt = report["rows"]

    assert [report[key] for key in ("samples", "subjects", "missing")] == [4, 2, 0]
    assert (right["prompt"], misspelt["prompt"]) == ("a cat looking at the camera", "a red can")
    assert coffee["dino"] < 0.3 and 0.8 < right["dino"] < 0.999  # short of 1, as the cat has a second photo
    assert coffee["clip_i"] < right["clip_i"] - 0.1
    assert coffee["clip_t"] < right["clip_t"] - 0.05
    assert (right["ocr"], lettered["ocr"], misspelt["ocr"], report["ocr"]) == (None, 1, 0.5, 0.75)
    assert (report["edge_psnr"], report["edge_f1"]) == (100, 1)
    assert report["fid"] > 10
    assert report["references"][1] == {"name": "tin/00.png", "text": "OLIVE | 1984"}
    assert {STRUCTURE_MODEL, TEXT_MODEL, INCEPTION} < set(report["settings"].values())
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert page.count("<img") == 7
    assert str(tmp_path) not in page + result.out


def test_the_default_dino_is_timms_own_class_token_on_the_published_crop(benchmark, grid):
    report = evaluate.subject(benchmark, grid, only=["cat2"], skip=["clip", "fid", "ocr"])
    folder = model_folder(report.settings["DINO model"])
    network = timm.create_model(f"local-dir:{folder}", pretrained=True).eval()
    prepare = transforms.Compose(
        [
            transforms.Resize(256, transforms.InterpolationMode.BICUBIC),
            transforms.CenterCrop(224),
            transforms.ToTensor(),
            transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
        ]
    )
    paths = [*(benchmark / "cat2").iterdir(), *(grid / "cat2").iterdir()]
    with torch.no_grad():
        tokens = torch.nn.functional.normalize(network(torch.stack([prepare(Image.open(path)) for path in paths])))
    assert report["dino"] == pytest.approx(float((tokens[:2] @ tokens[2:].T).mean()), abs=1e-4)


def test_a_clip_model_gives_the_cosines_of_its_own_forward_pass(tmp_path, cat):
    """A tiny random model of the class that the default CLIP has."""
    letters = string.ascii_lowercase
    symbols = [*letters, *(letter + "</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    tokenizer = transformers.CLIPTokenizer({symbol: index for index, symbol in enumerate(symbols)}, [])
    small = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    text = small | {"vocab_size": 54, "bos_token_id": 52, "eos_token_id": 53}
    model = transformers.CLIPModel(transformers.CLIPConfig(text_config=text, vision_config=small)).eval()
    processor = transformers.CLIPImageProcessor()
    for part in (tokenizer, model, processor):
        part.save_pretrained(tmp_path / "clip")
    own = model(**tokenizer(["a cat"], return_tensors="pt"), **processor([cat], return_tensors="pt"))
    encoder = ImageEncoder(str(tmp_path / "clip"), "cpu")
    assert encoder.name == "clip"
    torch.testing.assert_close(encoder.embed([cat]), own.image_embeds.detach())
    torch.testing.assert_close(encoder.embed_text(["a cat", "much longer words"])[:1], own.text_embeds.detach())


def test_the_default_fid_features_are_pytorch_fids_own(monkeypatch, cat):
    """With random weights: the published ones are not on the model hub."""
    body = inception._inception_v3(aux_logits=False)
    monkeypatch.setattr(inception, "fid_inception_v3", lambda: body)
    for layer in body.modules():
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight, generator=torch.Generator().manual_seed(0))
    expected = inception.InceptionV3().eval()(transforms.ToTensor()(cat)[None])[0].flatten(1)
    assert expected.std() > 1e-3
    torch.testing.assert_close(fid.Inception(fid.PUBLISHED, torch.device("cpu")).features([cat]), expected)


def test_written_down_text_replaces_the_photos_reading(benchmark, grid):
    (benchmark / "tin" / "text.txt").write_text("1934\n")
    report = evaluate.subject(benchmark, grid, only=["tin"], skip=["dino", "clip", "fid"])
    assert [row.scores["ocr"] for row in report.rows] == [0, 1]


def test_gaps_and_strays_in_the_grid_are_told(benchmark, grid):
    (grid / "cat2" / "01_0.png").rename(grid / "cat2" / "sheet.png")
    report = evaluate.subject(benchmark, grid, skip=NO_MODELS)
    assert (report["samples"], report["missing"], report["edge_psnr"]) == (3, 1, None)
    assert "cat2/sheet.png" in report.notes[0] and "cat2/01" in report.notes[1]


def test_prompt_files_as_people_save_them(benchmark, tmp_path):
    clean, published = read_benchmark(benchmark), benchmark / "prompts_and_classes.txt"
    text = published.read_text().replace("'", '"').replace("\n", " \r\n").replace("cat2,cat", "cat2, cat")
    published.write_bytes(text.encode("utf-8-sig"))
    assert read_benchmark(benchmark) == clean
    (tmp_path / "mine.txt").write_text("# mine\nthe {}'s {shadow}, at noon\n")
    prompts = [subject.prompts for subject in read_benchmark(benchmark, tmp_path / "mine.txt")]
    assert prompts == [["the cat's {shadow}, at noon"], ["the can's {shadow}, at noon"]]


def test_bad_input_is_named_before_any_model_loads(benchmark, grid, tmp_path):
    def refused(message, *folders, **flags):
        with pytest.raises(InputError, match=message):
            evaluate.subject(*(folders or (benchmark, grid)), dino_model=str(tmp_path), **flags)

    (tmp_path / "mine.txt").write_text("a {} at noon\n\nat night\n")
    refused("mine.txt, line 3", prompts=tmp_path / "mine.txt")
    refused("--only dog", only=["dog"])
    refused("--generate", adapters=tmp_path)
    refused("--generate", benchmark, tmp_path / "nowhere")
    refused("benchmark itself", benchmark, benchmark)
    refused("has no prompts_and_classes.txt", grid, benchmark)
    refused("--dino-model")
    shutil.copy(grid / "cat2" / "00_0.png", grid / "cat2" / "02_0.png")
    refused("numbered 0 to 1")
    (benchmark / "tin" / "00.png").write_bytes(b"not a picture")
    refused("00.png is not a readable")


def test_a_grid_is_scored_with_or_without_restoring(benchmark, grid):
    options = {"only": ["tin"], "skip": ["dino", "clip", "fid", "edges"]}
    before = (grid / "tin/01.jpg").read_bytes()
    scores = [evaluate.subject(benchmark, grid, restore=restore, **options)["ocr"] for restore in (None, True)]
    assert scores == [0.75, 1] and (grid / "tin/01.jpg").read_bytes() == before
