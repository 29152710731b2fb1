"""What the makers are asked for: objects that bear text, and other views of them."""

from pathlib import Path

from keepform.dataset import vocabulary
from keepform.dataset.digests import number
from keepform.errors import InputError
from keepform.files.text import numbered_lines

LANGUAGES = ("both", "en", "zh")
THINGS = [(thing, methods) for things, methods in vocabulary.OBJECTS.items() for thing in things]
VIEW_PROMPTS = [
    f"Show the same object {turn}. Keep its shape, colours and every character of any text exactly as they are, "
    "and keep the setting."
    for turn in vocabulary.TURNS
]


def lettered_prompt(index: int, seed: int = 0, language: str = "both") -> str:
    """The prompt for subject `index`. It depends on the arguments alone, so a longer build extends a shorter."""
    language = ("en", "zh")[index % 2] if language == "both" else language

    def below(limit: int, slot: str) -> int:
        return number(limit, seed, index, slot)

    def choose(choices: tuple[str, ...], slot: str) -> str:
        return choices[below(len(choices), slot)]

    thing, methods = THINGS[below(len(THINGS), "thing")]
    first, second = vocabulary.WORDS[language]
    text = (" " if language == "en" else "").join([choose(first, "first"), choose(second, "second")])
    lettering = f'"{text.upper() if below(2, "capitals") else text}"'
    if below(3, "small print") == 0:
        form = choose(vocabulary.SMALL_PRINT[language], "form")
        lettering += f' above "{form.format(number=1 + below(99, "number"), year=1890 + below(135, "year"))}"'
    return (
        f"A photo of a {choose(vocabulary.COLOURS, 'colour')} {thing} {choose(vocabulary.PLACES, 'place')}, "
        f"in {choose(vocabulary.LIGHTS, 'light')}. Its front bears the text {lettering}, "
        f"{choose(methods, 'method')} in {choose(vocabulary.STYLES[language], 'style')}. There is no other text."
    )


def read_prompts(path: Path) -> list[str]:
    """Reads one prompt a line, as written."""
    if prompts := [text for _, text in numbered_lines(path)]:
        return prompts
    raise InputError(f"{path} holds no prompts. Write one a line.")


def caption_of(photo: Path, default: str) -> str:
    """The text file of the same name, as captioning tools write it, or else `default`."""
    path = photo.with_suffix(".txt")
    return (" ".join(text for _, text in numbered_lines(path)) if path.is_file() else "") or default
