from PIL import Image
from skimage import data

from keepform import evaluate
from keepform.evaluate.samples import list_samples


def test_inputs_and_edge_maps_in_a_folder_are_no_samples(tmp_path):
    for name in ("photo.png", "mask.png", "rock.jpg", "rock-edges.png", "sharp-edges.png"):
        Image.new("RGB", (20, 20)).save(tmp_path / name)
    samples = list_samples(tmp_path, tmp_path / "photo.png", tmp_path / "mask.png")
    assert list(samples) == ["rock.jpg", "sharp-edges.png"]


def test_a_sheet_of_the_photos_proportions_is_no_sample():
    photo = Image.fromarray(data.astronaut()).resize((256, 256))
    pictures = [photo.rotate(90), photo.rotate(180), photo.resize((512, 512))]
    assert evaluate.variations(photo, pictures, lpips=False).scores["samples"] == 2
