"""Which pair fills each place in a run. It depends on the seed and the place alone, not on who computes it."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keepform.errors import InputError
from keepform.files.pairs import Pair

LETTERED_SHARE = 0.2  # the best of the paper's Table 6


@dataclass(frozen=True)
class Mix:
    sources: Sequence[Sequence[Pair]]
    shares: Sequence[float]

    @classmethod
    def of(cls, sources: Sequence[Sequence[Pair]], weights: Sequence[float] | None, lettered: bool = False) -> "Mix":
        """Weighs the sources. By default every pair is as likely, but a last source that is `lettered` gets a fifth."""
        if weights is None:
            weights = [len(source) for source in sources]
            if lettered:
                weights = [*weights[:-1], sum(weights[:-1]) * LETTERED_SHARE / (1 - LETTERED_SHARE)]
        if len(weights) != len(sources) or not all(0 <= weight < math.inf for weight in weights) or not any(weights):
            raise InputError(
                f"--mix needs one weight, from 0 up, for each pair file ({len(sources)} here), like 80,20."
            )
        return cls(sources, [weight / sum(weights) for weight in weights])

    def draw(self, count: int, seed: int) -> list[Pair]:
        """Draws pairs, going through each source in full before it repeats. A longer draw extends a shorter one."""
        chosen = np.random.default_rng([seed, 0]).choice(len(self.sources), count, p=self.shares)
        orders = []
        for index, source in enumerate(self.sources):
            shuffler = np.random.default_rng([seed, 1, index])
            passes = math.ceil((chosen == index).sum() / len(source))
            orders.append(iter([source[at] for _ in range(passes) for at in shuffler.permutation(len(source))]))
        return [next(orders[index]) for index in chosen]

    def digest(self) -> str:
        """Hashes names and prompts only, so that a set may move, or a damaged picture be replaced, before resuming."""
        rows = [[(pair.source.name, pair.target.name, pair.prompt) for pair in source] for source in self.sources]
        return hashlib.sha256(json.dumps(rows).encode()).hexdigest()
