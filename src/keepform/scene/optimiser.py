"""Adam, with Muon for the blocks' dense layers where the preset asks for it."""

import torch
from torch import Tensor
from torch.optim.adam import adam

from keepform.scene.network import Block, Network


def orthogonalised(matrices: Tensor) -> Tensor:
    """Pushes the singular values of a stack of wide matrices towards one, by Newton-Schulz steps."""
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-9)
    for _ in range(4):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Optimiser:
    """`torch.optim.Muon` takes each matrix alone and in bfloat16, which many CPUs emulate. This stacks them."""

    def __init__(self, network: Network, muon: bool) -> None:
        blocks = [block for block in network.blocks if isinstance(block, Block)] if muon else []
        dense = [layer.weight for block in blocks for layer in (block.expand, block.project)]
        self.dense, self.parameters = dense, list(network.parameters())
        self.others = [p for p in self.parameters if not any(p is weight for weight in dense)]
        self.momentum = torch.zeros_like(torch.stack([_wide(weight) for weight in dense])) if dense else None
        self.means = [torch.zeros_like(p) for p in self.others]
        self.squares = [torch.zeros_like(p) for p in self.others]
        self.counts = [p.new_zeros(()) for p in self.others]
        self.betas = (0.9, 0.99) if muon else (0.9, 0.999)

    def state(self) -> dict[str, Tensor]:
        """The live tensors: save them to checkpoint, copy into them to resume."""
        tensors = [*self.means, *self.squares, *self.counts, *([] if self.momentum is None else [self.momentum])]
        return {str(index): tensor for index, tensor in enumerate(tensors)}

    @torch.no_grad()
    def step(self, rate: float) -> None:
        torch.nn.utils.clip_grad_norm_(self.parameters, 0.25, foreach=not self.parameters[0].is_mps)
        # The functional form, because constructing `torch.optim.Adam` imports the compiler, which takes seconds.
        used = [index for index, parameter in enumerate(self.others) if parameter.grad is not None]
        adam(
            [self.others[index] for index in used],
            [gradient for parameter in self.others if (gradient := parameter.grad) is not None],
            [self.means[index] for index in used],
            [self.squares[index] for index in used],
            [],
            [self.counts[index] for index in used],
            fused=True,
            amsgrad=False,
            beta1=self.betas[0],
            beta2=self.betas[1],
            lr=rate,
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )
        if self.momentum is not None:
            gradient = torch.stack([_wide(weight.grad) for weight in self.dense if weight.grad is not None])
            updates = orthogonalised(gradient.lerp(self.momentum.lerp_(gradient, 0.1), 0.9))
            for weight, update in zip(self.dense, updates, strict=True):
                _wide(weight).sub_(update, alpha=rate * 0.2 * max(weight.shape) ** 0.5)
        for parameter in self.parameters:
            parameter.grad = None


def _wide(matrix: Tensor) -> Tensor:
    return matrix.T if matrix.shape[0] > matrix.shape[1] else matrix
