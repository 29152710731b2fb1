"""Selecting in one photo: by a click, a box, a name, or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage

from keepform.errors import InputError, NothingFound, UsageError
from keepform.files.picture import Picture
from keepform.imaging.resampling import dilated, resized
from keepform.perception.analysis.analyst import Analyst
from keepform.perception.analysis.detect import named_things, outline_of
from keepform.perception.analysis.findings import Thing
from keepform.perception.analysis.labels import (
    LANDFORM,
    LETTERING,
    OBJECT,
    WIRE,
    WORDS,
    labels_meant_by,
    listing,
    split_labels,
)
from keepform.perception.analysis.models import chosen_models
from keepform.perception.candidates import GRID, best_for_box, best_for_point, box_of, despeckle
from keepform.perception.detection import class_names
from keepform.perception.graphs import graph_folder
from keepform.perception.hub import SEGMENTER
from keepform.perception.prompts import Box, Point, Prompt, check_prompt
from keepform.perception.sam import EmbeddedImage
from keepform.perception.selection.completion import complete
from keepform.perception.selection.contrast import chances_of
from keepform.perception.selection.fusion import Foreground
from keepform.perception.selection.naming import Namer, every_thing
from keepform.perception.selection.subject import find_subject
from keepform.perception.selection.wires import find_wires

WITHIN = 0.75  # of the ring around a piece
DISPUTED = 0.04  # of the subject: with more in dispute between the models, it should be checked


@dataclass(frozen=True)
class Selected:
    mask: np.ndarray  # booleans at the photo's size
    labels: Sequence[str] = ()  # one for each thing that was found by name
    is_guess: bool = False  # whether any was found by the namer
    doubt: tuple[int, ...] | None = None  # a box around what the models disagreed on, if that is much


class Segmenter:
    """The first selection takes seconds, and each one after it a moment.

    A thing comes whole, with what it wears, holds, stands on and encloses, unless it is asked for `alone`.
    """

    def __init__(
        self, photo: Picture, name: str = SEGMENTER, device: str | None = None, analyst: Analyst | None = None
    ) -> None:
        self.photo, self._name = photo, name
        self._analyst = analyst or Analyst(photo, chosen_models(segmenter=name), device)

    def prepare(self) -> None:
        """Does the slow part ahead of the first click."""
        with self._analyst.alongside("boxes"):
            self._sam  # noqa: B018
        self._analyst.detected  # noqa: B018

    def select(
        self, points: Sequence[Point] = (), exclude: Sequence[Point] = (), box: Box | None = None, alone: bool = False
    ) -> np.ndarray:
        """Booleans at the photo's size. With no prompt, everything in front."""
        check_prompt(self.photo, points, exclude, box)
        on, off = self._as_shares(points), self._as_shares(exclude)
        corners = None if box is None else self._as_shares(box).clip(0, 1)
        if not len(on) and corners is None:
            return self.subject().mask
        self._detect()
        if not len(on) and not len(off) and corners is not None:
            thing = self._in_box(corners)
        elif corners is None and len(on) == 1 and not len(off):
            if not (found := self._analyst.under(on[0])) and (wire := self._wire_at(on[0])) is not None:
                return self._full_size(wire)
            thing = found or self._at_point(on[0], alone)
        else:
            thing = Thing(OBJECT, despeckle(self._sam.decode([Prompt(on, off, corners, multimask=False)]).logits[0]))
        return self._full_size(self._chances([thing], alone or bool(len(off))))

    def subject(self) -> Selected:
        found, mask = self._subject, self._full_size(self._subject.chances)
        if found.disputed.sum() < DISPUTED * (found.chances > 0.5).sum():
            return Selected(mask)
        parts, _ = ndimage.label(dilated(found.disputed, 4))
        corners = box_of(parts == np.bincount(parts[parts > 0]).argmax()) * self.photo.size
        return Selected(mask, doubt=tuple(corners.round().astype(int).ravel().tolist()))

    def find(self, words: str | Sequence[str], alone: bool = False) -> np.ndarray:
        return self.find_named(words, alone).mask

    def find_named(self, words: str | Sequence[str], alone: bool = False) -> Selected:
        """Everything of these names, which commas may part. Any that is no class of the detector goes to the namer."""
        words = split_labels(words)
        kinds = {word: self._labels_for(word) for word in words}
        for noun in (word for word, labels in kinds.items() if not labels):  # before any is looked for
            self._namer.check_noun(noun, [*class_names(self._analyst.models["detector"]), *WORDS])
        things = [one for word, labels in kinds.items() for one in self._named(word, labels)]
        flat, solid = ([one for one in things if (one.label == LETTERING) is which] for which in (True, False))
        layers = [self._chances(some, alone or some is flat) for some in (flat, solid) if some]
        labels = [one.label for one in things]
        if {WIRE} in kinds.values() and self._wires.any():
            layers, labels = [*layers, self._wires.astype(np.float32)], [*labels, WIRE]
        if not layers:
            held = listing(one.label for one in self._analyst.detected) if self._analyst.model("detector") else ""
            instead = f"Found: {held}. Give one of those," if held else "Give another name,"
            raise NothingFound(
                f"--find {', '.join(words)}: none in {self.photo.name}. {instead} or use --point, --box or --mask."
            )
        return Selected(self._full_size(np.max(layers, 0)), labels, not all(kinds.values()))

    def needs_namer(self, words: str | Sequence[str]) -> bool:
        """Whether `find` would ask for that model, which may have to be downloaded."""
        return not all(map(self._labels_for, split_labels(words)))

    def _detect(self) -> None:
        """SAM is not run for things that the cache holds."""
        if not ((path := self._analyst.path_of("detected")) and path.exists()):
            self.prepare()

    def _labels_for(self, word: str) -> set[str]:
        """The labels that a word stands for. With none, it is a noun for the namer."""
        meant, analyst = labels_meant_by(word), self._analyst
        if WIRE in meant:
            return {WIRE}
        if not all(map(analyst.model, ["reader"] if LETTERING in meant else ["detector", "segmenter"])):
            raise UsageError(
                "--find needs the analysis models. Leave out --no-analysis, or run `keepform cache fetch analysis` "
                "while online."
            )
        if LETTERING in meant:
            return {LETTERING}
        return meant & {OBJECT, LANDFORM, *class_names(analyst.models["detector"])}

    def _named(self, word: str, labels: set[str]) -> list[Thing]:
        if labels & {WIRE, LETTERING}:
            return self._analyst.lettering if LETTERING in labels else []
        self._detect()
        if not labels:
            return self._namer.named(word, *self._namer_things)
        # The detector can give one thing two labels, such as car and truck, and only the first is kept with it.
        boxes = [(label, box) for label, box in self._analyst.boxes if label in labels]
        if len(boxes) > sum(one.label in labels for one in self._analyst.detected):
            return [one for one in named_things(boxes, self._sam) if one.label in labels]
        among = self._analyst.detected + (self._analyst.unnamed if labels & {OBJECT, LANDFORM} else [])
        return [one if one.outlined else outline_of(one, self._sam) for one in among if one.label in labels]

    @cached_property
    def _sam(self) -> EmbeddedImage:
        """Selecting needs it even where the analysis does without."""
        return self._analyst.sam or EmbeddedImage(self._analyst.image, self._name, self._analyst.device)

    @cached_property
    def _subject(self) -> Foreground:
        with self._analyst.alongside("front", "boxes"):
            sam = self._sam
        return find_subject(self._analyst, sam)

    @cached_property
    def _wires(self) -> np.ndarray:
        """Those that cross the sky, if that can be told. Other lines are as often kerbs, markings and mouldings."""
        rgb, sky = np.asarray(self._analyst.image), np.ones(1, bool)
        if kinds := self._analyst.kinds:
            sky = dilated(resized(kinds["sky"], rgb.shape[:2]) > 0.3, len(rgb) / 30)
        return find_wires(rgb, sky)

    @cached_property
    def _namer(self) -> Namer:
        if not (name := self._analyst.models.get("namer")):
            raise UsageError("--find knows only the detector's classes here.")
        graph_folder("namer", name, self._analyst.progress)
        return Namer(name, self._analyst.device)

    @cached_property
    def _namer_things(self) -> tuple[list[Thing], np.ndarray]:
        known = [one for one in self._analyst.objects if one.outlined]
        things = every_thing(known, self._sam, self._analyst.features)
        return things, self._namer.vectors(self._analyst.image, things)

    def _wire_at(self, point: np.ndarray) -> np.ndarray | None:
        """The wires that meet the one at this (x, y), in shares, if there is one."""
        column, row = (point * self._analyst.image.size).astype(int)
        if not dilated(wires := find_wires(np.asarray(self._analyst.image)), 1)[row, column]:
            return None
        parts, _ = ndimage.label(dilated(self._wires if dilated(self._wires, 1)[row, column] else wires, 1))
        return (wires & (parts == parts[row, column])).astype(np.float32)

    def _in_box(self, corners: np.ndarray) -> Thing:
        """A box alone often selects a part, such as a saucer, so it is also tried with a point at its centre."""
        prompts = [Prompt(points, box=corners, multimask=None) for points in ((), corners.mean(0))]
        subject = lambda: 16 * resized(self._subject.chances, GRID) - 8  # noqa: E731
        return self._labelled(despeckle(best_for_box(self._sam.decode(prompts), corners.ravel(), subject)))

    def _at_point(self, point: np.ndarray, alone: bool) -> Thing:
        """A piece that lies well within something in front, as a print does on a tin, stands for all of that."""
        logits = despeckle(best_for_point(self._sam.decode([Prompt(point)])))
        if not alone and (piece := logits > 0).any() and (front := self._analyst.front) is not None:
            parts, _ = ndimage.label(resized(front, GRID) > 0.5)
            whole = parts == np.bincount(parts[piece]).argmax()
            if parts[whole].any() and whole[dilated(piece, 4) & ~dilated(piece, 1)].mean() > WITHIN:
                found = self._sam.decode([Prompt(point, box=box_of(whole), multimask=None)])
                logits = np.maximum(logits, despeckle(best_for_box(found, box_of(whole).ravel(), None)))
        return self._labelled(logits)

    def _labelled(self, logits: np.ndarray) -> Thing:
        """A thing with the label of the detected one that holds most of it."""
        same = (one for one in self._analyst.detected if (logits[one.mask] > 0).sum() > 0.7 * (logits > 0).sum())
        return Thing(next((one.label for one in same), OBJECT), logits)

    def _chances(self, things: Sequence[Thing], alone: bool) -> np.ndarray:
        if alone or not any(one.mask.any() for one in things):
            return chances_of(np.max([one.logits for one in things], 0), self._analyst.image.size[::-1])
        return complete(self._analyst, [one for one in things if one.mask.any()])

    def _as_shares(self, coordinates: Sequence[Point] | Box) -> np.ndarray:
        return np.reshape(coordinates, (-1, 2)) / self.photo.size

    def _full_size(self, chances: np.ndarray) -> np.ndarray:
        levels = np.rint(255 * chances).astype(np.uint8)
        if not (mask := cv2.resize(levels, self.photo.size, interpolation=cv2.INTER_CUBIC) > 127).any():
            raise InputError(f"No object was found there in {self.photo.name}. Try another --point, or a --box.")
        return mask
