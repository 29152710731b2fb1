"""The choices of a training run."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from keepform.errors import InputError

# Prodigy finds its own step size, and its rate multiplies that. The paper's 1e-4 is the usual rate for AdamW.
LEARNING_RATES = {"prodigy": 1.0, "adamw": 1e-4}
SCHEDULES = ("constant", "cosine")
COUNTS = ("steps", "rank", "batch", "micro_batch", "resolution", "text_tokens", "save_every")


@dataclass(frozen=True)
class TrainingSettings:
    steps: int = 10_000  # for each stage
    rank: int = 16
    batch: int = 8  # pairs a step, over all processes
    micro_batch: int = 1  # pairs a forward pass; the rest of a batch accumulates
    resolution: int = 512
    text_tokens: int = 512
    optimizer: str = "prodigy"
    learning_rate: float | None = None
    schedule: str = "constant"
    dropout: float = 0.1  # of the prompt, the photo and the edges, each on its own
    shift: float = 1.0  # multiplies the odds of noise to signal; above 1, training dwells where layout is decided
    seed: int = 0
    checkpointing: bool = True
    cache: bool = True
    save_every: int = 500
    validate_every: int = 500  # 0 for never

    def __post_init__(self) -> None:
        for name in (*COUNTS, "seed", "validate_every"):
            value, least = getattr(self, name), int(name in COUNTS)
            if not isinstance(value, int) or value < least:
                raise InputError(f"{flag(name)} {value}: give a whole number from {least} up.")
        if self.text_tokens > 512:
            raise InputError(f"--text-tokens {self.text_tokens}: FLUX reads at most 512.")
        if self.optimizer not in LEARNING_RATES:
            raise InputError(f"--optimizer {self.optimizer}: use one of {', '.join(LEARNING_RATES)}.")
        if self.schedule not in SCHEDULES:
            raise InputError(f"--schedule {self.schedule}: use one of {', '.join(SCHEDULES)}.")
        if not 0 < self.rate < math.inf:
            raise InputError(f"--learning-rate {self.rate}: give a number above 0.")
        if not 0 < self.shift < math.inf:
            raise InputError(f"--shift {self.shift}: give a number above 0.")
        if not 0 <= self.dropout < 1:
            raise InputError(f"--dropout {self.dropout}: give a share from 0 to below 1.")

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
        return {name: value for name, value in asdict(self).items() if name not in free} | {"learning_rate": self.rate}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
