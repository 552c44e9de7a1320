"""One training step. It is thousands of tiny kernels, so a GPU replays it from CUDA graphs."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, distributed

from . import temporal
from .engine import Engine, Mosaic, State
from .feed import Batch
from .loss import Past, frame_loss, no_past
from .optimizer import FlatOptimizer


def _capture(function: Callable[[], None], before_recording: Callable[[], object]) -> Callable[[], None]:
    """Runs `function` twice for real, on a side stream as capturing requires, then records it."""
    side = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        function()
        function()
    before_recording()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side):
        function()
    return graph.replay


def _hand_over(state: State, own: Tensor, weight_gain: Tensor) -> State:
    """As a switch of engines leaves the state, in the lanes that are not their `own`."""
    color, memory, *rest = state
    last = torch.arange(4, device=own.device) == 3
    own, weight_gain = own[:, None, None, None], weight_gain[:, None, None, None, None]
    return [
        torch.where(last, (color * weight_gain).clamp(max=temporal.LARGEST_HISTORY_WEIGHT), color),
        torch.where(last, memory, memory * own),
        *(plane * own for plane in rest),
    ]


class Stepper:
    """Gradients flow through the frames of one batch; the history itself carries on to the next."""

    def __init__(
        self,
        model: Engine,
        optimizer: FlatOptimizer,
        example: Batch,
        wait: Callable[[], object] = lambda: None,
        *,
        compiled: bool = True,
    ) -> None:
        """On a GPU the step is `compiled`, which takes minutes. Only the example's shapes matter.

        Other threads may use the GPU meanwhile, until `wait` returns.
        """
        self._model, self._optimizer = model, optimizer
        self._batch = Batch(*(tensor.contiguous().clone() for tensor in example))
        _, lanes, side = example.references.shape[:3]
        rows = max(rows for rows in range(1, math.isqrt(lanes) + 1) if lanes % rows == 0)
        self._mosaic = Mosaic(rows, lanes // rows)
        state = model.empty_state(example.at(0).frame(), side, side)
        self._carried = [*state, *no_past(self._batch.references[0])]
        self._rate = example.keep.new_zeros(())
        self.loss = example.keep.new_zeros(())

        self._run_frame: Callable[[Batch, list[Tensor]], tuple[Tensor, list[Tensor]]] = self._frame
        self._passes: list[Callable[[], None]] = [self._backpropagate, lambda: optimizer.step(self._rate)]
        if example.keep.is_cuda:
            if compiled:
                self._run_frame = torch.compile(self._frame, dynamic=False, fullgraph=True)
            before = {name: tensor.clone() for name, tensor in optimizer.state().items()}
            self._passes = [_capture(function, wait) for function in self._passes]
            for name, tensor in optimizer.state().items():
                tensor.copy_(before[name])

    def _frame(self, now: Batch, carried: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        planes = len(carried) - len(Past._fields)
        state = _hand_over(carried[:planes], now.own, now.weight_gain)
        state = self._model(now.frame(), state, now.keep, self._mosaic)
        loss, past = frame_loss(temporal.encoded_picture(state[0]), now, Past(*carried[planes:]))
        return loss, [tensor.contiguous() for tensor in (*state, *past)]

    def _backpropagate(self) -> None:
        # Needing gradients like the later frames' inputs, these let one compiled function serve all.
        *learnt, trail = (tensor.clone() for tensor in self._carried)
        carried = [*(tensor.requires_grad_() for tensor in learnt), trail]
        losses = []
        for time in range(len(self._batch.keep)):
            loss, carried = self._run_frame(self._batch.at(time), carried)
            losses.append(loss)
        mean = torch.stack(losses).mean()
        self._optimizer.set_gradient(mean)
        for kept, tensor in zip([self.loss, *self._carried], [mean, *carried], strict=True):
            kept.copy_(tensor.detach().nan_to_num(0) if kept.ndim else tensor.detach())

    def forget(self) -> None:
        for tensor in self._carried:
            tensor.zero_()

    def step(self, batch: Batch, rate: float) -> None:
        for kept, tensor in zip(self._batch, batch, strict=True):
            kept.copy_(tensor)
        self._rate.fill_(rate)
        backpropagate, update = self._passes
        backpropagate()
        if distributed.is_initialized():
            distributed.all_reduce(self._optimizer.gradient)
            self._optimizer.gradient /= distributed.get_world_size()
        update()
