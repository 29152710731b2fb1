"""Replaying a training step as a CUDA graph: one launch in place of hundreds."""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

Work = Callable[[], None]

_capturing = threading.Lock()  # PyTorch allows a process one capture at a time


class Recorder:
    """All that touches CUDA. Its graphs share their memory, so none may leave a result in a tensor that it made."""

    def __init__(self, device: torch.device) -> None:
        self._device, self._stream, self._pool = device, torch.cuda.Stream(device), torch.cuda.graph_pool_handle()

    def warm_up(self, work: Work) -> None:
        """Runs `work` on the capturing stream, so that cuBLAS and cuDNN have set themselves up there."""
        with self._aside():
            work()

    def capture(self, work: Work) -> Work:
        """Records the kernels of `work` without running them."""
        graph = torch.cuda.CUDAGraph()
        # "thread_local" lets other threads go on using the GPU.
        with _capturing, self._aside(), torch.cuda.graph(graph, self._pool, self._stream, "thread_local"):
            work()
        return graph.replay

    @contextmanager
    def _aside(self) -> Iterator[None]:
        """Also restores the caller's stream after a failed capture, which `torch.cuda.graph` does not."""
        with torch.cuda.device(self._device):
            usual = torch.cuda.current_stream()
            self._stream.wait_stream(usual)
            with torch.cuda.stream(self._stream):
                yield
            usual.wait_stream(self._stream)


class Replayer:
    """Runs steps from one graph for each kind. If a capture fails, it runs them eagerly from then on.

    The warm-up is the first `warm_up` steps themselves, and a capture runs nothing, so neither changes the fit.
    """

    def __init__(self, recorder: Recorder, device: torch.device, warm_up: int) -> None:
        self.graphs: dict[Hashable, Work] = {}
        self.failure: str | None = None
        self._recorder, self._device, self._cold_steps = recorder, device, warm_up
        self._inputs: list[Tensor] = []

    def run(self, kind: Hashable, step: Callable[..., None], inputs: Sequence[Tensor]) -> None:
        """`step` takes `inputs` on the device. Within a kind, nothing else may vary from step to step."""
        self._inputs = self._inputs or [torch.empty_like(tensor, device=self._device) for tensor in inputs]
        for static, tensor in zip(self._inputs, inputs, strict=True):
            static.copy_(tensor)

        def work() -> None:
            step(*self._inputs)

        if self._cold_steps:
            self._cold_steps -= 1
            self._recorder.warm_up(work)
            return
        if self.failure is None and kind not in self.graphs:
            try:
                self.graphs[kind] = self._recorder.capture(work)
            except RuntimeError as error:  # CUDA's errors, running out of memory among them
                self.failure = str(error).partition("\n")[0] or type(error).__name__
                self.graphs.clear()  # eager steps need their memory
        self.graphs.get(kind, work)()
