"""A GRU layer with the weights and results of `torch.nn.GRU`, several times quicker to train on a CPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lifeleft.jit import inlined, kernel

_ONE, _HALF = np.float32(1), np.float32(0.5)


class FastGRU(nn.GRU):
    """One batch-first layer from a zero state. Anything else, and any other device, takes torch's own path.

    On a CPU torch runs a dozen small operations a step and records each for autograd. Here a step is one product,
    [state, input, 1] times a packed matrix, and one fused loop. The product's three blocks are the reset gate, the
    update gate, and the state's share of the candidate. The input's share is so narrow that the loop works it out.
    """

    def forward(self, x: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        usual = self.num_layers == 1 and self.batch_first and self.bias and x.dim() == 3 and state is None
        if not (usual and x.is_cpu and x.dtype == torch.float32):
            return super().forward(x, state)
        size = self.hidden_size
        states = _Recurrence.apply(x, *_pack(size, *map(torch.stack, zip(*self.all_weights, strict=True))))
        return states, torch.stack([side[:, index - 1] for index, side in enumerate(states.split(size, dim=2))])


def _pack(size: int, w_in: Tensor, w_state: Tensor, b_in: Tensor, b_state: Tensor) -> tuple[Tensor, Tensor]:
    """From the weights stacked by direction: the packed matrix, and the one from [input, 1] to the candidate."""
    pad = nn.functional.pad
    gates, narrow = torch.cat([w_in.mT, b_in[:, None]], dim=1).split(2 * size, dim=2)
    inputs = pad(gates, (0, size)) + pad(b_state[:, None], (0, 0, w_in.shape[2], 0))
    return torch.cat([w_state.mT, inputs], dim=1), narrow.contiguous()


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, packed: Tensor, narrow: Tensor) -> Tensor:
        (batch, steps, _), (sides, height, width) = x.shape, packed.shape
        kept = [x.new_empty(sides, steps, batch, columns) for columns in (height, width, width // 3)]
        states = x.new_empty(batch, steps, sides, width // 3)
        _forward(*(array.detach().numpy() for array in (x.contiguous(), packed, narrow, *kept, states)))
        ctx.save_for_backward(packed, narrow, *kept)
        return states.flatten(2)

    @staticmethod
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor, ...]:
        packed, narrow, *kept = ctx.saved_tensors
        batch, steps, _ = outer.shape
        found = outer.new_zeros(batch, steps, narrow.shape[1] - 1), torch.zeros_like(packed), torch.zeros_like(narrow)
        given = outer.contiguous().view(batch, steps, len(packed), -1), packed.mT.contiguous(), narrow
        _backward(*(array.detach().numpy() for array in (*given, *kept, *found)))
        return found


@inlined
def _tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction cut to a [9/8] ratio, within 1e-5 of tanh. Unlike the library call it vectorises."""
    f = np.float32
    x = min(max(x, f(-6.3)), f(6.3))
    s = x * x
    above = x * (f(34459425) + s * (f(4729725) + s * (f(135135) + s * (f(990) + s))))
    return above / (f(34459425) + s * (f(16216200) + s * (f(945945) + s * (f(13860) + s * f(45)))))


@kernel
def _forward(
    x: np.ndarray,
    packed: np.ndarray,
    narrow: np.ndarray,
    left: np.ndarray,
    gates: np.ndarray,
    candidates: np.ndarray,
    states: np.ndarray,
) -> None:
    """Fill `left` with each step's [state, input, 1], and `gates` with [reset, update, state's share]."""
    batch, steps, sides, size = states.shape
    for side in range(sides):
        w = narrow[side]
        for step in range(steps):
            t, before = (steps - 1 - step, steps - step) if side else (step, step - 1)
            a, g, n = left[side, step], gates[side, step], candidates[side, step]
            for row in range(batch):
                for i in range(size):
                    a[row, i] = states[row, before, side, i] if step else np.float32(0)
                for i in range(x.shape[2]):
                    a[row, size + i] = x[row, t, i]
                a[row, -1] = 1
            np.dot(a, packed[side], g)
            blocks = g.reshape(batch, 3, size)
            for row in range(batch):
                for i in range(2 * size):
                    g[row, i] = _HALF + _HALF * _tanh(_HALF * g[row, i])
                for i in range(size):
                    n[row, i] = blocks[row, 0, i] * blocks[row, 2, i] + w[len(w) - 1, i]
                for j in range(x.shape[2]):
                    value = x[row, t, j]
                    for i in range(size):
                        n[row, i] += value * w[j, i]
            flat = n.reshape(-1)
            for i in range(len(flat)):
                flat[i] = _tanh(flat[i])
            for row in range(batch):
                for i in range(size):
                    states[row, t, side, i] = n[row, i] + blocks[row, 1, i] * (a[row, i] - n[row, i])


@kernel
def _backward(
    outer: np.ndarray,
    packed_t: np.ndarray,
    narrow: np.ndarray,
    left: np.ndarray,
    gates: np.ndarray,
    candidates: np.ndarray,
    d_x: np.ndarray,
    d_packed: np.ndarray,
    d_narrow: np.ndarray,
) -> None:
    batch, steps, sides, size = outer.shape
    d_gates, d_n = np.empty_like(gates[0, 0]), np.empty_like(candidates[0, 0])
    d, inputs = d_gates.reshape(batch, 3, size), np.empty((narrow.shape[1], batch), np.float32)
    product, narrow_product, d_inputs = np.empty_like(d_packed[0]), np.empty_like(d_narrow[0]), np.empty_like(inputs)
    for side in range(sides):
        d_left, d_state = np.zeros_like(left[0, 0]), np.zeros((batch, size), np.float32)
        for step in range(steps - 1, -1, -1):
            t = steps - 1 - step if side else step
            a, g, n = left[side, step], gates[side, step].reshape(batch, 3, size), candidates[side, step]
            for row in range(batch):
                for i in range(size):
                    total, update = d_state[row, i] + outer[row, t, side, i] + d_left[row, i], g[row, 1, i]
                    d_state[row, i], d_n[row, i] = (
                        total * update,
                        total * (_ONE - update) * (_ONE - n[row, i] * n[row, i]),
                    )
                for i in range(size):
                    d[row, 1, i] = d_state[row, i] * (a[row, i] - n[row, i]) * (_ONE - g[row, 1, i])
                for i in range(size):
                    d[row, 2, i] = d_n[row, i] * g[row, 0, i]
                for i in range(size):
                    d[row, 0, i] = d_n[row, i] * g[row, 0, i] * g[row, 2, i] * (_ONE - g[row, 0, i])
                for j in range(len(inputs)):
                    inputs[j, row] = a[row, size + j]
            np.dot(d_gates, packed_t[side], d_left)
            np.dot(narrow[side], d_n.T, d_inputs)
            _add(d_packed[side], np.dot(a.T, d_gates, product))
            _add(d_narrow[side], np.dot(inputs, d_n, narrow_product))
            for row in range(batch):
                for j in range(d_x.shape[2]):
                    d_x[row, t, j] += d_left[row, size + j] + d_inputs[j, row]


@kernel
def _add(total: np.ndarray, part: np.ndarray) -> None:
    into, flat = total.reshape(-1), part.reshape(-1)
    for i in range(len(flat)):
        into[i] += flat[i]
