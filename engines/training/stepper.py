"""One training step. It is thousands of tiny kernels, so a GPU replays it from CUDA graphs."""

import dataclasses
import math
from collections.abc import Callable

import torch
from torch import Tensor, distributed

from . import temporal
from .engine_k import EngineK
from .feed import Batch
from .loss import frame_loss
from .optimizer import FlatOptimizer
from .temporal import Frame, History


def _capture(function: Callable[[], None]) -> Callable[[], None]:
    """Runs `function` twice for real, on a side stream as capturing requires, then records it."""
    side = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        function()
        function()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side):
        function()
    return graph.replay


class Stepper:
    """Gradients flow through the frames of one batch; the history itself carries on to the next."""

    def __init__(self, model: EngineK, optimizer: FlatOptimizer, example: Batch) -> None:
        self._model, self._optimizer = model, optimizer
        self._batch = Batch(*(tensor.contiguous().clone() for tensor in vars(example).values()))
        _, lanes, self._side = example.references.shape[:3]
        self._mosaic_rows = max(rows for rows in range(1, math.isqrt(lanes) + 1) if lanes % rows == 0)
        device = example.keep.device
        history = temporal.empty_history(lanes, self._side, self._side, device)
        self._carried = [*history, torch.zeros_like(self._batch.references[0])]
        self._rate = torch.zeros((), device=device)
        self.loss = torch.zeros((), device=device)

        on_gpu = device.type == "cuda"
        self._run_frame = torch.compile(self._frame, dynamic=False, fullgraph=True) if on_gpu else self._frame
        self._passes: list[Callable[[], None]] = [self._backpropagate, lambda: optimizer.step(self._rate)]
        if on_gpu:
            before = {name: tensor.clone() for name, tensor in optimizer.state().items()}
            self._passes = [_capture(function) for function in self._passes]
            for name, tensor in optimizer.state().items():
                tensor.copy_(before[name])

    def _frame(
        self, frame: Frame, reference: Tensor, keep: Tensor, continuous: Tensor, carried: list[Tensor]
    ) -> tuple[Tensor, list[Tensor]]:
        history = self._model(frame, History(*carried[:2]), keep, (self._side, self._side), self._mosaic_rows)
        loss, error = frame_loss(temporal.encoded_picture(history), reference, carried[2], continuous)
        return loss, [tensor.contiguous() for tensor in (*history, error)]

    def _backpropagate(self) -> None:
        batch = self._batch
        # Needing gradients like the later frames' inputs, these let one compiled function serve all.
        carried = [tensor.clone().requires_grad_() for tensor in self._carried]
        losses = []
        for time, reference in enumerate(batch.references):
            loss, carried = self._run_frame(
                batch.frame(time), reference, batch.keep[time], batch.continuous[time], carried
            )
            losses.append(loss)
        mean = torch.stack(losses).mean()
        self._optimizer.set_gradient(mean)
        for kept, tensor in zip([self.loss, *self._carried], [mean, *carried], strict=True):
            kept.copy_(tensor.detach().nan_to_num(0) if kept.ndim else tensor.detach())

    def forget(self) -> None:
        for tensor in self._carried:
            tensor.zero_()

    def step(self, batch: Batch, rate: float) -> None:
        for field in dataclasses.fields(Batch):
            getattr(self._batch, field.name).copy_(getattr(batch, field.name))
        self._rate.fill_(rate)
        backpropagate, update = self._passes
        backpropagate()
        if distributed.is_initialized():
            distributed.all_reduce(self._optimizer.gradient)
            self._optimizer.gradient /= distributed.get_world_size()
        update()
