import pytest
from PIL import Image, ImageDraw, ImageFont
from skimage import data

PROMPTS = """Classes

subject_name,class
cat2,cat
tin,can

Prompts

Object Prompts

prompt_list = [
'a {0} {1} on a table'.format(unique_token, class_token),
'a red {0} {1}'.format(unique_token, class_token)
]

Live Subject Prompts

prompt_list = [
'a {0} {1} looking at the camera'.format(unique_token, class_token),
'a {0} {1} in space'.format(unique_token, class_token)
]
"""


def tin(*lines, ground="white"):
    image = Image.new("RGB", (256, 256), ground)
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((24, 30, 232, 226), 18, "gold")
    for row, line in enumerate(lines):
        draw.text((128, 95 + 64 * row), line, "black", ImageFont.load_default(36), anchor="mm")
    return image


@pytest.fixture
def cat():
    return Image.fromarray(data.chelsea()).resize((120, 80))


@pytest.fixture
def benchmark(tmp_path, cat):
    """Two subjects and two prompts each, in the published benchmark's layout."""
    folder = tmp_path / "dreambooth" / "dataset"
    for name, photos in {"cat2": [cat, cat.rotate(8)], "tin": [tin("OLIVE", "1984")]}.items():
        (folder / name).mkdir(parents=True)
        for number, photo in enumerate(photos):
            photo.save(folder / name / f"{number:02}.png")
    (folder / "prompts_and_classes.txt").write_text(PROMPTS)
    return folder


@pytest.fixture
def grid(tmp_path, cat):
    """Each subject's first picture is right. The second cat is a cup of coffee, and the second tin is misspelt."""
    pictures = {
        "cat2/00_0.png": cat,
        "cat2/01_0.png": Image.fromarray(data.coffee()).resize((120, 80)),
        "tin/00_0.png": tin("1984", "OLIVE", ground="skyblue"),
        "tin/01.jpg": tin("OLIVE", "1934"),
    }
    for name, picture in pictures.items():
        (tmp_path / "grid" / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(tmp_path / "grid" / name)
    return tmp_path / "grid"
