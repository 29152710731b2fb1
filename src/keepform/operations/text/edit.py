"""What `--text` does, for every operation that takes it."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from keepform.declarations.operation import Outcome
from keepform.errors import InputError
from keepform.imaging.resampling import NO_WRAP, Shape, Wrap, resized
from keepform.operations.text.applying import apply_prompt
from keepform.operations.text.looks import OUTDOORS, Look
from keepform.operations.text.scenery import fine_shares, scenery_of
from keepform.operations.text.words import Prompt, parse_prompt, read_prompt
from keepform.perception.hub import ENCODER
from keepform.scene.scene import Scene

if TYPE_CHECKING:
    from keepform.diffusion.sampler import Guide

LEAST_SHARE = 0.08  # of the photo, for the surfaces that a look needs
COUNTS = {"sky": 2.5, "ground": 0.25}  # times their area: a strip of sky shows the weather, and a floor is ground too
NEEDS: dict[tuple[str, ...], str] = {("sky",): "daylit sky", ("plants",): "plants", OUTDOORS: "open air"}


class TextEdit:
    """Building one refuses words that cannot be applied, so it comes before a fit.

    `region` is a mask, "all" or "auto". Words that name no effect guide the network instead if it `draws` the picture.
    """

    def __init__(
        self, scene: Scene, words: str, model: str, strength: float, region: np.ndarray | str, draws: bool = False
    ) -> None:
        self._scene, self._strength, self._mask = scene, strength, None if isinstance(region, str) else region
        self._score, self._prompt = None, parse_prompt(words)
        if draws and not self._prompt.effects:
            from keepform.operations.text.guidance import salient_region
            from keepform.perception.text_image import TextScore

            self._score = TextScore(words, model, scene.drafter.device)
            if isinstance(region, str) and region == "auto":
                self._mask = salient_region(scene, self._score)
        else:
            self._prompt = _suited(read_prompt(words, model, scene.device), scene)

    def guides(self, drafted: Shape) -> "list[Guide]":
        """Returns fresh guides for one picture of the network's."""
        if not (self._score and self._strength):
            return []
        from keepform.operations.text.guidance import network_guide

        region = resized(np.ones((1, 1)) if self._mask is None else self._mask, drafted)
        return [network_guide(self._scene, self._score, self._strength, region)]

    def applied(self, outcome: Outcome, rng: np.random.Generator, wrap: Wrap = NO_WRAP) -> Outcome:
        if self._score or not self._strength:
            return outcome
        device = self._scene.device
        picture, report = apply_prompt(outcome.picture, self._prompt, self._strength, rng, device, self._mask, wrap)
        return replace(outcome, picture=picture, report=[*outcome.report, *report])


def _suited(prompt: Prompt, scene: Scene) -> Prompt:
    """Ignores the looks that need a surface which the photo lacks, and refuses a prompt that has nothing else."""
    if not (looks := [effect for effect in prompt.effects if isinstance(effect, Look) and effect.needs]):
        return prompt
    colours = np.asarray(scene.analyst.image) / np.float32(255)
    shares = fine_shares(colours, scene.device)
    shares["sky"] = scenery_of(colours, shares).sky  # only a daylit sky can be replaced
    areas = {kind: COUNTS.get(kind, 1) * share.mean() for kind, share in shares.items()}
    unsuited = [look for look in looks if sum(areas[kind] for kind in look.needs) < LEAST_SHARE]
    if not (effects := tuple(effect for effect in prompt.effects if effect not in unsuited)):
        name, needs = unsuited[0].name, NEEDS[unsuited[0].needs]
        raise InputError(f"{scene.photo.name} lacks the {needs} that {name} needs. A palette suits any photo.")
    return Prompt(effects, (*prompt.ignored, *(look.name for look in unsuited)))


def models_for_text(words: str | None, model: str) -> tuple[str, ...]:
    """Returns the pretrained models that these words may need."""
    return () if words is None else (ENCODER,) if parse_prompt(words).effects else (ENCODER, model)
