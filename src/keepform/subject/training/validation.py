"""What a stage makes of a few fixed pairs, as pictures and as a loss free of the training loss's noise."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from keepform.files.pairs import Pair
from keepform.files.picture import Picture
from keepform.files.reading import read_picture
from keepform.files.sheets import contact_sheet
from keepform.files.source_type import SourceType
from keepform.files.writing import write_picture
from keepform.perception.edges import canny
from keepform.progress import Progress, counted
from keepform.subject import edge_maps
from keepform.subject.flow import Sampling, flow_loss, sample
from keepform.subject.framing import to_image
from keepform.subject.training.encodings import Encodings

PAIRS_SHOWN = 4
SIGMAS = (0.25, 0.5, 0.75)
MOST_STEPS = 20


@torch.no_grad()
def validation_loss(encodings: Encodings, pairs: Sequence[Pair], stage: str) -> float:
    generator, losses = torch.Generator().manual_seed(0), []
    for pair in pairs:
        clean, conditions = encodings.example(pair, stage)
        for sigma in torch.tensor(SIGMAS, device=clean.device).split(1):
            noise = torch.randn(clean.shape, generator=generator).to(clean.device)
            losses.append(flow_loss(encodings.backbone, clean, noise, sigma, conditions).item())
    return float(np.mean(losses))


def write_sheet(encodings: Encodings, pairs: Sequence[Pair], stage: str, path: Path, progress: Progress) -> None:
    """Writes a contact sheet with a row a pair: the photo, the true edges, the stage's result and the target."""
    backbone, cells = encodings.backbone, []
    guidance, steps = backbone.default_guidance, min(backbone.default_steps, MOST_STEPS)
    negative = encodings.text("") if backbone.needs_negative(guidance) else None
    for pair in counted(pairs, "Validating", progress):
        target = encodings.target(pair.target)
        made = sample(backbone, encodings.example(pair, stage)[1], Sampling(target.size, steps, guidance, 0, negative))
        shown = edge_maps.as_picture(edge_maps.from_prediction(made)).rgb() if stage == "edges" else to_image(made)
        cells += [read_picture(pair.source).rgb(), edge_maps.as_picture(canny(target)).rgb(), shown, target]
    sheet = contact_sheet(cells, ["photo", "edges", "result", "target"] * len(pairs), columns=4)
    write_picture(Picture(np.array(sheet)).made_by(SourceType.SYNTHETIC_COMPOSITE), path, force=True)
