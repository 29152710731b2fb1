"""The settings of `subject train`. They are declared here so that its help does not wait for diffusers."""

import math
from typing import Annotated, Any, Literal

from pydantic import Field

from keepform.declarations.flags import Flag
from keepform.declarations.settings import Seed, Settings, Term

# Prodigy finds its own step size, and its rate multiplies that. The paper's 1e-4 is the usual rate for AdamW.
LEARNING_RATES = {"prodigy": 1.0, "adamw": 1e-4}

Count = Annotated[int, Field(ge=1)]


class TrainingSettings(Settings):
    steps: Annotated[Count, Flag("For each stage.")] = 10_000
    rank: Annotated[Count, Flag("Of the LoRA.")] = 16
    batch: Annotated[Count, Flag("Pairs a step, over all GPUs.")] = 8
    micro_batch: Annotated[Count, Flag("Pairs a pass on each GPU. Gradients accumulate.")] = 1
    resolution: Annotated[Count, Flag("Larger pictures shrink to the area of this square.")] = 512
    text_tokens: Annotated[Count, Field(le=512), Flag("Prompts are padded or cut to this length.")] = 512
    optimizer: Annotated[Literal["prodigy", "adamw"], Flag("Prodigy finds its own step size.")] = "prodigy"
    learning_rate: Annotated[Term | None, Flag("Default: 1 for Prodigy, 1e-4 for AdamW.")] = None
    schedule: Annotated[Literal["constant", "cosine"], Flag("Of the rate.")] = "constant"
    dropout: Annotated[float, Field(ge=0, le=0.99), Flag("How often each condition is withheld.")] = 0.1
    # It multiplies the odds of noise to signal. High noise is where the layout is decided.
    shift: Annotated[Term, Flag("Above 1, train more at high noise.")] = 1.0
    seed: Seed = 0
    checkpointing: bool = True
    cache: bool = True
    save_every: Annotated[Count, Flag("Steps between checkpoints.")] = 500
    validate_every: Annotated[int, Field(ge=0), Flag("Steps. 0 for never.")] = 500

    @property
    def rate(self) -> float:
        return LEARNING_RATES[self.optimizer] if self.learning_rate is None else self.learning_rate

    def rate_at(self, step: int) -> float:
        return self.rate * (1 + math.cos(math.pi * step / self.steps)) / 2 if self.schedule == "cosine" else self.rate

    def defining(self) -> dict[str, Any]:
        """The settings that decide the weights after a given step, and that a resumed run must therefore keep."""
        free = {"micro_batch", "checkpointing", "cache", "save_every", "validate_every"}
        if self.schedule == "constant":
            free.add("steps")
        return self.model_dump(exclude=free) | {"learning_rate": self.rate}
