"""Adam, with Muon for the blocks' dense layers where the preset asks for it."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam

from keepform.structdiff.network import Block, Network

MAX_GRADIENT_NORM = 0.25
ALIGNMENT = 64  # values. Kernels are chosen by alignment, and a fitted model must round as a loaded one does


def orthogonalised(matrices: Tensor) -> Tensor:
    """Pushes the singular values of a stack of wide matrices towards one, by Newton-Schulz steps."""
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-9)
    for _ in range(4):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class FlatAdam:
    """Parameters that always step together. They are moved into one flat buffer, which Adam takes as one tensor."""

    def __init__(self, parameters: list[Tensor], betas: tuple[float, float]) -> None:
        self.parameters, self.betas = parameters, betas
        self.sizes = [-(-parameter.numel() // ALIGNMENT) * ALIGNMENT for parameter in parameters]
        self.values, self.gradient, self.mean, self.square = (
            parameters[0].new_zeros(sum(self.sizes)) for _ in range(4)
        )
        self.count = parameters[0].new_zeros(())
        for parameter, view in zip(parameters, self.views(self.values), strict=True):
            parameter.data = view.copy_(parameter.detach())
        self.slots = self.views(self.gradient)

    def views(self, flat: Tensor) -> list[Tensor]:
        parts = zip(flat.split(self.sizes), self.parameters, strict=True)
        return [part[: parameter.numel()].view(parameter.shape) for part, parameter in parts]

    def step(self, rate: Tensor) -> None:
        # The functional form, because constructing `torch.optim.Adam` imports the compiler, which takes seconds.
        adam(
            [self.values],
            [self.gradient],
            [self.mean],
            [self.square],
            [],
            [self.count],
            fused=True,
            amsgrad=False,
            beta1=self.betas[0],
            beta2=self.betas[1],
            lr=rate,
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )


class _Muon:
    """`torch.optim.Muon` takes each matrix alone and in bfloat16, which many CPUs emulate. This stacks them."""

    def __init__(self, parameters: list[Tensor]) -> None:
        self.parameters, self.wide = parameters, [_wide(weight.detach()) for weight in parameters]
        self.momentum, self.gradient = (parameters[0].new_zeros(len(parameters), *self.wide[0].shape) for _ in range(2))
        self.slots = [
            slot if slot.shape == weight.shape else slot.T
            for slot, weight in zip(self.gradient, parameters, strict=True)
        ]

    def step(self, rate: Tensor) -> None:
        updates = orthogonalised(self.gradient.lerp(self.momentum.lerp_(self.gradient, 0.1), 0.9))
        torch._foreach_sub_(self.wide, updates.mul_(rate * (0.2 * updates.shape[2] ** 0.5)).unbind())


class Optimiser:
    """Its tensors never move and the rate is one too, so a CUDA graph can replay `step`.

    Steps that see no layout leave the layout's parameters and their moments alone.
    """

    def __init__(self, network: Network, muon: bool) -> None:
        blocks = [block for block in network.blocks if isinstance(block, Block)]
        dense = [layer.weight for block in blocks for layer in (block.expand, block.project)] if muon else []
        positional = [network.fourier, network.phase, *(block.position.weight for block in blocks)]
        others = _without(list(network.parameters()), dense)
        betas = (0.9, 0.99) if muon else (0.9, 0.999)
        self.adam = {"shared": FlatAdam(_without(others, positional), betas), "layout": FlatAdam(positional, betas)}
        self._muon = _Muon(dense) if muon else None

    def state(self) -> dict[str, Tensor]:
        """The live tensors: save them to checkpoint, copy into them to resume."""
        state = {"muon.momentum": self._muon.momentum} if self._muon else {}
        for name, group in self.adam.items():
            state |= {f"{name}.mean": group.mean, f"{name}.square": group.square, f"{name}.count": group.count}
        return state

    def step(self, loss: Tensor, rate: Tensor, with_layout: bool) -> None:
        groups: list[FlatAdam | _Muon] = [self._muon, self.adam["shared"]] if self._muon else [self.adam["shared"]]
        if with_layout:
            groups.append(self.adam["layout"])
        gradients = torch.autograd.grad(loss, [p for group in groups for p in group.parameters], materialize_grads=True)
        with torch.no_grad():
            torch._foreach_copy_([slot for group in groups for slot in group.slots], gradients)
            length = torch.stack([group.gradient.square().sum() for group in groups]).sum().sqrt()
            clipping = (MAX_GRADIENT_NORM / (length + 1e-6)).clamp(max=1)
            for group in groups:
                group.gradient.mul_(clipping)
                group.step(rate)


def _without(parameters: Sequence[Tensor], excluded: Sequence[Tensor]) -> list[Tensor]:
    return [parameter for parameter in parameters if not any(parameter is other for other in excluded)]


def _wide(matrix: Tensor) -> Tensor:
    return matrix.T if matrix.shape[0] > matrix.shape[1] else matrix
