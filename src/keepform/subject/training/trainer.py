"""One step of flow matching, on whichever of the transformer's weights are unfrozen.

Every random choice is drawn from the seed and the pair's place in the run. So the result does not depend on how a
batch is split among processes and passes, and resuming needs no generator's state.
"""

import contextlib
import io
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from accelerate import PartialState
from accelerate.utils import reduce
from torch import Tensor

from keepform.errors import InputError
from keepform.files.pairs import Pair
from keepform.subject.adapters import STAGES
from keepform.subject.backbones import Conditions
from keepform.subject.flow import flow_loss
from keepform.subject.training.encodings import Encodings

WEIGHT_DECAY, GRADIENT_CLIP = 0.01, 0.5  # OminiControl's, like Prodigy's options below


@dataclass(frozen=True)
class Example:
    clean: Tensor
    noise: Tensor
    sigma: Tensor
    conditions: Conditions


class Trainer:
    """Trains one stage, a step at a time. `order` holds the run's pairs, one batch after another."""

    def __init__(self, encodings: Encodings, order: Sequence[Pair], stage: str, processes: PartialState) -> None:
        self.backbone, self.settings, self.encodings = encodings.backbone, encodings.settings, encodings
        self.order, self.stage, self.processes = order, stage, processes
        self.parameters = {name: p for name, p in self.backbone.transformer.named_parameters() if p.requires_grad}
        self.optimizer = self._optimizer()
        self.losses: list[float] = []  # one a step done

    def step(self) -> None:
        settings, done, device = self.settings, len(self.losses), self.backbone.runtime.device
        places = own_places(done, done + 1, settings.batch, self.processes)
        loss = torch.zeros(1, device=device)
        for start in range(0, len(places), settings.micro_batch):
            for examples in _stacked([self.example(place) for place in places[start : start + settings.micro_batch]]):
                with torch.autocast(device.type, torch.bfloat16, enabled=self.backbone.runtime.precision == "bfloat16"):
                    each = flow_loss(self.backbone, examples.clean, examples.noise, examples.sigma, examples.conditions)
                share = each.sum() / settings.batch
                share.backward()
                loss += share.detach()
        if self.processes.num_processes > 1:
            self._sum_over_processes(loss)
        norm = torch.nn.utils.clip_grad_norm_(self.parameters.values(), GRADIENT_CLIP)
        if not math.isfinite(norm):
            raise InputError(f"Training diverged at step {done + 1}. Start again with a lower --learning-rate.")
        for group in self.optimizer.param_groups:
            group["lr"] = settings.rate_at(done)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.losses.append(loss.item())

    def example(self, place: int) -> Example:
        clean, given = self.encodings.example(self.order[place], self.stage)
        random = np.random.default_rng([self.settings.seed, 2, STAGES.index(self.stage), place])
        keep_text, keep_photo, keep_edges = (random.random(3) >= self.settings.dropout).tolist()
        # A dropped picture is blanked rather than left out, so that it still stacks with the others.
        conditions = Conditions(
            given.text if keep_text else self.encodings.text(""),
            None if given.photo is None else given.photo * keep_photo,
            None if given.edges is None else given.edges * keep_edges,
        )
        sigma = torch.tensor([random.normal(math.log(self.settings.shift))]).sigmoid()
        noise = torch.from_numpy(random.standard_normal(clean.shape, np.float32))
        return Example(clean, noise.to(clean.device), sigma.to(clean.device), conditions)

    def _sum_over_processes(self, loss: Tensor) -> None:
        """Sums the loss and the gradients in one exchange, however many passes each process needed."""
        for parameter in self.parameters.values():
            if parameter.grad is None:
                parameter.grad = torch.zeros_like(parameter)
        parts = [loss, *(parameter.grad for parameter in self.parameters.values())]
        totals = reduce(torch.cat([part.flatten() for part in parts]), "sum").split([part.numel() for part in parts])
        for part, total in zip(parts, totals, strict=True):
            part.copy_(total.view_as(part))

    def _optimizer(self) -> torch.optim.Optimizer:
        parameters, rate = list(self.parameters.values()), self.settings.rate
        if self.settings.optimizer == "adamw":
            return torch.optim.AdamW(parameters, rate, weight_decay=WEIGHT_DECAY)
        from prodigyopt import Prodigy

        with contextlib.redirect_stdout(io.StringIO()):  # it announces its kind of weight decay
            return Prodigy(parameters, rate, weight_decay=WEIGHT_DECAY, use_bias_correction=True, safeguard_warmup=True)


def own_places(first_step: int, end_step: int, batch: int, processes: PartialState) -> list[int]:
    """This process's share of those steps' batches."""
    slots = range(processes.process_index, batch, processes.num_processes)
    return [step * batch + slot for step in range(first_step, end_step) for slot in slots]


def _stacked(examples: list[Example]) -> Iterator[Example]:
    """Stacks the examples into batches of one shape each, since all of a batch share their positions."""
    by_shape = defaultdict(list)
    for example in examples:
        by_shape[example.clean.shape, getattr(example.conditions.photo, "shape", None)].append(example)
    for group in by_shape.values():
        given = [example.conditions for example in group]
        photos, edges = [c.photo for c in given if c.photo is not None], [c.edges for c in given if c.edges is not None]
        yield Example(
            torch.cat([example.clean for example in group]),
            torch.cat([example.noise for example in group]),
            torch.cat([example.sigma for example in group]),
            Conditions(
                {name: torch.cat([c.text[name] for c in given]) for name in given[0].text},
                torch.cat(photos) if photos else None,
                torch.cat(edges) if edges else None,
            ),
        )
