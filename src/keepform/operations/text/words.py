"""Reading a prompt as effects that are always clean: looks, a palette and a medium."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from keepform.errors import InputError
from keepform.operations.text.looks import LIGHT, PALETTES, SEASONS, WEATHER, Look, Palette
from keepform.synthesis.media import MEDIA, Medium

Effect = Look | Palette | Medium

KINDS: Sequence[Sequence[Effect]] = SEASONS, WEATHER, LIGHT, PALETTES, MEDIA  # in the order in which they apply
NEGATED = r"\b(no|not|without) (a |any )?\w+"
FILLERS = r"an?|the|and|at|in|on|of|by|as|it|to|into|with|under|during|like|make|turn|very|day|time|light|weather|style"
FILLERS += r"|look|photo\w*|picture|image|scene|art|film|colou?rs?|tones?|paint(ing|ed)|drawing|sketch"
# No filter does these well, and the text model would take each for a neighbour that is something else.
BEYOND = r"blue hour|sunny|sunshine|sunlit|summer\w*|spring(time)?|drought|heat ?wave|noon|midday"
BEYOND += r"|(clear|blue) (day|sky|skies)|pixel(s|l?ated)?|(8|16).?bit|cartoon\w*|comics?|anime|manga|cel.shad\w+"
BEYOND += r"|illustration|ink|pen|line (art|drawing)|woodcut|linocut"
NEAR = 0.38  # in cosine about the effects' mean. Synonyms and translations reach it, and names of objects do not


@dataclass(frozen=True)
class Prompt:
    effects: tuple[Effect, ...]
    ignored: tuple[str, ...] = ()

    def report(self) -> list[str]:
        lines = [f"Applied: {', '.join(effect.name for effect in self.effects)}."]
        return lines + [f"Ignored words: {', '.join(self.ignored)}."] * bool(self.ignored)


def parse_prompt(words: str) -> Prompt:
    """The effects that English words name outright, at most one of each kind."""
    skipped = rf"{NEGATED}|\b({BEYOND})( drawing| sketch| painting)?\b"
    unused = [found[0] for found in re.finditer(skipped, words.lower())]
    rest, effects = re.sub(skipped, " ", words.lower()), []
    for kind in (MEDIA, *KINDS[:-1]):
        if effect := next((one for one in kind if re.search(rf"\b({one.words})\b", rest)), None):
            effects.append(effect)
            rest = re.sub(rf"\b({effect.words})\b", " ", rest)
    ignored = [word for word in re.findall(r"\w[\w']*", rest) if not re.fullmatch(FILLERS, word)]
    return Prompt(tuple(sorted(effects, key=lambda one: isinstance(one, Medium))), (*ignored, *unused))


def read_prompt(words: str, model: str, device: str | None) -> Prompt:
    """If the words name no effect, the text model finds the one that they mean, or they are refused."""
    if (prompt := parse_prompt(words)).effects:
        return prompt
    named = {effect.name: effect for kind in KINDS for effect in kind}
    remedy = f"Ask for {', '.join(named)}. For another style, give `stylize` a picture in it."
    if beyond := re.search(rf"\b({BEYOND})\b", words.lower()):
        raise InputError(f"--text {words!r}: keepform cannot do {beyond[0]!r} well. {remedy}")
    from keepform.perception.text_image import nearest_phrase

    name, cosine = nearest_phrase(re.sub(NEGATED, " ", words.lower()), tuple(named), model, device)
    if cosine < NEAR:
        raise InputError(f"--text {words!r} names nothing that can be applied: words add no objects. {remedy}")
    return Prompt((named[name],))
