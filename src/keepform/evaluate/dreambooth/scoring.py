"""The benchmark's measures over a grid."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor
from torchvision.transforms import InterpolationMode
from torchvision.transforms.functional import center_crop, resize, to_tensor

from keepform.errors import InputError, require_extra
from keepform.evaluate.dreambooth.benchmark import Subject
from keepform.evaluate.dreambooth.grid import Cell, Grid
from keepform.evaluate.metrics.edges import edge_reconstruction
from keepform.evaluate.metrics.fid import Inception
from keepform.evaluate.metrics.frechet import fit_gaussian, frechet_distance
from keepform.evaluate.metrics.lettering import legible_lines, ocr_accuracy
from keepform.evaluate.report import Report
from keepform.evaluate.rows import Row, Scores, means
from keepform.files.picture import Picture
from keepform.files.reading import read_picture
from keepform.perception.features import ImageEncoder
from keepform.perception.hub import public_name
from keepform.perception.ocr import read_text
from keepform.progress import Progress, Step
from keepform.restoring.restorer import Restorer

Embeddings = dict[str, Tensor]  # by measure, with a row for each picture

PARTS = ("dino", "clip", "fid", "ocr", "edges")
PREVIEW = (384, 384)  # of a restored picture, which the report cannot read again from its file


class Scorer:
    """Holds the encoders. Made before any generation, so that a model that cannot load costs no GPU hours."""

    def __init__(self, dino: str, clip: str, fid: str, skip: Collection[str], device: torch.device) -> None:
        self.parts = [part for part in PARTS if part not in skip]
        if "edges" in self.parts:
            require_extra("evaluate", "skimage", needed_by="Edge SSIM")
        self._dino = _encoder(dino, "dino", device) if "dino" in self.parts else None
        self._clip = _encoder(clip, "clip", device) if "clip" in self.parts else None
        if self._clip and not self._clip.reads_text:
            raise InputError(f"--clip-model {clip} has no text encoder. Name a CLIP or SigLIP model.")
        self._inception = Inception(fid, device) if "fid" in self.parts else None
        names = {"dino": public_name(dino), "clip": public_name(clip), "fid": public_name(fid), "ocr": "RapidOCR"}
        self.settings = {f"{part.upper()} model": name for part, name in names.items() if part in self.parts}

    def score(self, grid: Grid, progress: Progress, restore: bool = False) -> Report:
        """Scores every cell. With `restore`, a picture first gets its subject's true lettering, in memory."""
        rows: list[Row] = []
        references, maps, real, generated = [], [], [], []
        for subject in grid.subjects:
            photos = [read_picture(path).rgb() for path in subject.photos]
            known, lettering = self._embed(photos), self._lettering(subject, photos[0])
            remarks = {"text": " | ".join(lettering)} if lettering else {}
            references.append(_reference(subject, subject.photos[0], {}, remarks))
            if "edges" in self.parts and (path := grid.edges.get(subject.name)):
                edge_scores = edge_reconstruction(photos[0], read_picture(path).rgb())
                maps.append(_reference(subject, path, {**edge_scores}, {}))
            real.append(known.get("fid", torch.empty(0)))
            restorer = Restorer(Picture(np.array(photos[0]))) if restore else None
            for cell in (cell for cell in grid.cells if cell.subject is subject):
                image, shown = cell.image(), cell.image
                if restorer and (restoration := restorer.restore(Picture(np.array(image)))).regions:
                    image = restoration.picture.rgb()
                    shown = ImageOps.contain(image, PREVIEW).copy
                embedded = self._embed([image])
                rows.append(replace(self._row(cell, image, embedded, known, lettering), picture=shown))
                generated.append(embedded.get("fid", torch.empty(0)))
                progress(Step("Scoring", len(rows), len(grid.cells)))

        scores: Scores = {"samples": len(rows), "subjects": len(references), "missing": len(grid.missing)}
        scores |= means(rows)
        notes = list(grid.notes)
        if "ocr" in self.parts:
            lettered = {row.group for row in rows if row.scores["ocr"] is not None}
            notes.append(f"OCR accuracy covers the subjects that bear text: {len(lettered)} of {len(references)}.")
        if self._inception:
            scores["fid"] = _fid(torch.cat(real), torch.cat(generated), notes)
        if "edges" in self.parts:
            scores |= means(maps, ("edge_psnr", "edge_ssim", "edge_f1"))
            if len(maps) < len(references):
                notes.append(
                    f"Edge scores cover the subjects that have an edges.png: {len(maps)} of {len(references)}."
                )
        settings = self.settings | ({"Lettering": "restored"} if restore else {})
        return Report("subject", scores, rows, settings, notes, references + maps)

    def _embed(self, images: Sequence[Image.Image]) -> Embeddings:
        embedded = {}
        if self._dino:  # DINO's own evaluation crop, whichever encoder stands in for it
            crops = [center_crop(resize(image, [256], InterpolationMode.BICUBIC), [224, 224]) for image in images]
            embedded["dino"] = self._dino.embed_whole(torch.stack([to_tensor(crop) for crop in crops]))
        if self._clip:
            embedded["clip_i"] = self._clip.embed(images)
        if self._inception:
            embedded["fid"] = self._inception.features(images)
        return embedded

    def _lettering(self, subject: Subject, photo: Image.Image) -> list[str]:
        if "ocr" not in self.parts:
            return []
        return legible_lines(photo) if subject.lettering is None else subject.lettering

    def _row(
        self, cell: Cell, image: Image.Image, embedded: Embeddings, known: Embeddings, lettering: list[str]
    ) -> Row:
        scores: Scores = {key: float((known[key] @ embedded[key][0]).mean()) for key in known if key != "fid"}
        remarks = {"prompt": cell.prompt}
        if self._clip:
            scores["clip_t"] = float(self._clip.embed_text([cell.prompt])[0] @ embedded["clip_i"][0])
        if "ocr" in self.parts:
            scores["ocr"] = None
        if lettering:
            found = [line.text for line in read_text(image)]
            scores["ocr"], remarks["text"] = ocr_accuracy(lettering, found), " | ".join(found)
        return Row(cell.name, scores, remarks, cell.image, cell.subject.name)


def _reference(subject: Subject, path: Path, scores: Scores, remarks: dict[str, str]) -> Row:
    return Row(f"{subject.name}/{path.name}", scores, remarks, lambda: read_picture(path).rgb(), subject.name)


def _encoder(name: str, part: str, device: torch.device) -> ImageEncoder:
    try:
        return ImageEncoder(name, device)
    except InputError as error:
        raise InputError(f"{error} Choose another with --{part}-model, or pass --skip {part}.") from error


def _fid(real: Tensor, generated: Tensor, notes: list[str]) -> float | None:
    if min(len(real), len(generated)) < 2:
        notes.append("FID needs at least two photos and two pictures.")
        return None
    notes.append(
        f"FID is between {len(real)} photos and {len(generated)} pictures. It falls as the sets grow, so compare "
        "only sets of the same sizes."
    )
    return frechet_distance(fit_gaussian(real), fit_gaussian(generated))
