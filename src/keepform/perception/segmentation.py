"""Selecting an object with SAM 2."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from keepform.devices import pick_device
from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.perception.hub import SEGMENTER, model_folder
from keepform.perception.prominence import boxes_to_try, main_subject, places_to_try
from keepform.perception.prompts import Box, Point, check_prompt
from keepform.perception.quiet import quiet_loading
from keepform.perception.readings import cleaned, enlarged, filling, stability
from keepform.synthesis.source import Source


@lru_cache(1)
def _load(name: str, device: torch.device) -> tuple[Any, Any]:
    from transformers import Sam2ImageProcessor, Sam2Model
    from transformers.utils import logging

    folder, verbosity = model_folder(name), logging.get_verbosity()
    logging.set_verbosity_error()  # the checkpoints also hold SAM's video parts, which draws a long warning
    try:
        with quiet_loading():
            loaded: Any = Sam2Model.from_pretrained(folder, output_loading_info=True)
        model, report = loaded
        if report["missing_keys"]:
            raise ValueError("its weights are of another model")
        return model.eval().to(device), Sam2ImageProcessor.from_pretrained(folder)
    except (OSError, ValueError, RuntimeError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"--segmenter {name} does not load as SAM 2 ({reason}). Try {SEGMENTER}.") from error
    finally:
        logging.set_verbosity(verbosity)


class Segmenter:
    """Looks at the photo once, which takes seconds. Each selection after that takes a moment."""

    def __init__(self, photo: Picture, name: str = SEGMENTER, device: str | None = None) -> None:
        self.photo, self.device = photo, pick_device(device)
        self._model, processor = _load(name, self.device)
        small = photo.rgb()
        small.thumbnail((2048, 2048))
        pixels = processor(small, return_tensors="pt")["pixel_values"].to(self.device)
        self._scale = np.divide(pixels.shape[:1:-1], photo.size)
        with torch.no_grad():
            self._embeddings = self._model.get_image_embeddings(pixels)

    def select(self, points: Sequence[Point] = (), exclude: Sequence[Point] = (), box: Box | None = None) -> np.ndarray:
        """Booleans at the photo's size. With no prompt, the main subject."""
        check_prompt(self.photo, points, exclude, box)
        prompt = {}
        if len(points) or len(exclude):
            prompt["input_points"] = self._tensor([*points, *exclude]).view(1, 1, -1, 2)
            prompt["input_labels"] = torch.tensor([[[1] * len(points) + [0] * len(exclude)]], device=self.device)
        if box is not None:
            prompt["input_boxes"] = self._tensor(np.clip(np.reshape(box, (2, 2)), 0, self.photo.size)).view(1, 1, 4)
        if not prompt:
            logits = self._most_prominent()
        elif box is None and len(points) == 1 and not len(exclude):
            # One click can mean a part or the whole, and people mean the whole.
            options, scores = self._predict(several=True, **prompt)
            areas = (options > 0).mean((1, 2))
            logits = options[
                np.argmax(np.where((scores > 0.2) & (stability(options) > 0.8) & (areas < 0.7), 1 + areas, scores))
            ]
        elif box is not None and not len(points) and not len(exclude):
            logits = self._filling(box, prompt["input_boxes"])
        else:
            logits = self._predict(several=False, **prompt)[0][0]
        if not (mask := self._enlarged(logits)).any():
            raise InputError(f"No object was found there in {self.photo.name}. Try another --point, or a --box.")
        return mask

    def main_subject(self) -> np.ndarray:
        """As `select` with no prompt, but it may be empty."""
        return self._enlarged(self._most_prominent())

    def _enlarged(self, logits: np.ndarray) -> np.ndarray:
        return enlarged(cleaned(logits), self.photo.size)

    def _filling(self, box: Box, corners: Tensor) -> np.ndarray:
        """A box alone often draws a part, such as a saucer. Of several readings, takes a sure one that fills it."""
        middle = {"input_points": corners.view(1, 1, 2, 2).mean(2, keepdim=True)}
        middle["input_labels"] = torch.ones((1, 1, 1), dtype=torch.long, device=self.device)
        readings = [
            self._predict(several, input_boxes=corners, **more) for several in (False, True) for more in ({}, middle)
        ]
        options, scores = (np.concatenate(column) for column in zip(*readings, strict=True))
        return filling(options, scores, np.divide(box, np.tile(self.photo.size, 2)), self._most_prominent)

    def _most_prominent(self) -> np.ndarray:
        """The best of all that a spread of clicks and boxes select."""
        source = Source(np.asarray(self.photo.rgb().resize((256, 256)), np.float32) / 255, 3)
        clicks = places_to_try(source) * self.photo.size
        labels = torch.ones((1, len(clicks), 1), dtype=torch.long, device=self.device)
        options, scores = self._predict(True, input_points=self._tensor(clicks).view(1, -1, 1, 2), input_labels=labels)

        def with_boxes(known: tuple[np.ndarray, ...], boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            logits, scores = self._predict(True, input_boxes=self._tensor(boxes * self.photo.size).view(1, -1, 4))
            return np.concatenate([known[0], logits]), np.concatenate([known[1], scores * stability(logits)])

        middle = np.array([[[inset] * 2, [1 - inset] * 2] for inset in (0.08, 0.2)])
        first = with_boxes((options, scores * stability(options)), middle)
        return main_subject(source, *with_boxes(first, boxes_to_try(source, *first)))

    def _tensor(self, points: Any) -> Tensor:
        return torch.tensor(np.asarray(points) * self._scale, dtype=torch.float32, device=self.device)

    @torch.no_grad()
    def _predict(self, several: bool, **prompt: Tensor) -> tuple[np.ndarray, np.ndarray]:
        output = self._model(image_embeddings=self._embeddings, multimask_output=several, **prompt)
        return output.pred_masks.flatten(0, 2).cpu().numpy(), output.iou_scores.flatten().cpu().numpy()
