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
    [state, input, 1] times a packed matrix, and one fused loop. The product's four blocks are the reset gate, the
    update gate, and the state's and the input's shares of the candidate.
    """

    def forward(self, x: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        usual = self.num_layers == 1 and self.batch_first and self.bias and x.dim() == 3 and state is None
        if not (usual and x.is_cpu and x.dtype == torch.float32):
            return super().forward(x, state)
        size = self.hidden_size
        states = _Recurrence.apply(x, torch.stack([_pack(size, *weights) for weights in self.all_weights]))
        return states, torch.stack([side[:, index - 1] for index, side in enumerate(states.split(size, dim=2))])


def _pack(size: int, w_in: Tensor, w_state: Tensor, b_in: Tensor, b_state: Tensor) -> Tensor:
    gates, candidate = torch.cat([w_in.T, b_in[None]]).split(2 * size, dim=1)
    inputs = torch.cat([gates, torch.zeros_like(candidate), candidate], dim=1)
    pad = nn.functional.pad
    return torch.cat([pad(w_state.T, (0, size)), inputs + pad(b_state[None], (0, size, len(inputs) - 1, 0))])


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, packed: Tensor) -> Tensor:
        (batch, steps, _), (sides, height, width) = x.shape, packed.shape
        left, gates = x.new_empty(sides, steps, batch, height), x.new_empty(sides, steps, batch, width)
        states = x.new_empty(batch, steps, sides, width // 4)
        _forward(*(array.detach().numpy() for array in (x.contiguous(), packed, left, gates, states)))
        ctx.save_for_backward(packed, left, gates)
        return states.flatten(2)

    @staticmethod
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor, Tensor]:
        packed, left, gates = ctx.saved_tensors
        (batch, steps, _), (sides, height, width) = outer.shape, packed.shape
        d_x, d_packed = outer.new_zeros(batch, steps, height - width // 4 - 1), torch.zeros_like(packed)
        arrays = outer.contiguous().view(batch, steps, sides, -1), packed.mT.contiguous(), left, gates, d_x, d_packed
        _backward(*(array.detach().numpy() for array in arrays))
        return d_x, d_packed


@inlined
def _tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction cut to a [9/8] ratio, within 1e-5 of tanh. Unlike the library call it vectorises."""
    f = np.float32
    x = min(max(x, f(-6.3)), f(6.3))
    s = x * x
    above = x * (f(34459425) + s * (f(4729725) + s * (f(135135) + s * (f(990) + s))))
    return above / (f(34459425) + s * (f(16216200) + s * (f(945945) + s * (f(13860) + s * f(45)))))


@kernel
def _forward(x: np.ndarray, packed: np.ndarray, left: np.ndarray, gates: np.ndarray, states: np.ndarray) -> None:
    """Fill `left` with each step's [state, input, 1], and `gates` with [reset, update, state's share, candidate]."""
    batch, steps, sides, size = states.shape
    for side in range(sides):
        for step in range(steps):
            t, before = (steps - 1 - step, steps - step) if side else (step, step - 1)
            a, g = left[side, step], gates[side, step]
            for row in range(batch):
                for i in range(size):
                    a[row, i] = states[row, before, side, i] if step else np.float32(0)
                for i in range(x.shape[2]):
                    a[row, size + i] = x[row, t, i]
                a[row, -1] = 1
            np.dot(a, packed[side], g)
            blocks = g.reshape(batch, 4, size)
            for row in range(batch):
                for i in range(2 * size):
                    g[row, i] = _HALF + _HALF * _tanh(_HALF * g[row, i])
                for i in range(size):
                    blocks[row, 3, i] = _tanh(blocks[row, 3, i] + blocks[row, 0, i] * blocks[row, 2, i])
                for i in range(size):
                    states[row, t, side, i] = blocks[row, 3, i] + blocks[row, 1, i] * (a[row, i] - blocks[row, 3, i])


@kernel
def _backward(
    outer: np.ndarray, packed_t: np.ndarray, left: np.ndarray, gates: np.ndarray, d_x: np.ndarray, d_packed: np.ndarray
) -> None:
    batch, steps, sides, size = outer.shape
    d_gates, product = np.empty_like(gates[0, 0]), np.empty_like(d_packed[0])
    d = d_gates.reshape(batch, 4, size)
    for side in range(sides):
        d_left, d_state = np.zeros_like(left[0, 0]), np.zeros((batch, size), np.float32)
        for step in range(steps - 1, -1, -1):
            t = steps - 1 - step if side else step
            a, g = left[side, step], gates[side, step].reshape(batch, 4, size)
            for row in range(batch):
                for i in range(size):
                    d_state[row, i] += outer[row, t, side, i] + d_left[row, i]
                for i in range(size):
                    d[row, 3, i] = d_state[row, i] * (_ONE - g[row, 1, i]) * (_ONE - g[row, 3, i] * g[row, 3, i])
                for i in range(size):
                    d[row, 1, i] = d_state[row, i] * (a[row, i] - g[row, 3, i]) * g[row, 1, i] * (_ONE - g[row, 1, i])
                for i in range(size):
                    d[row, 2, i] = d[row, 3, i] * g[row, 0, i]
                for i in range(size):
                    d[row, 0, i] = d[row, 2, i] * g[row, 2, i] * (_ONE - g[row, 0, i])
                for i in range(size):
                    d_state[row, i] *= g[row, 1, i]
            np.dot(d_gates, packed_t[side], d_left)
            np.dot(a.T, d_gates, product)
            for j in range(len(product)):
                for i in range(4 * size):
                    d_packed[side, j, i] += product[j, i]
            for row in range(batch):
                for i in range(d_x.shape[2]):
                    d_x[row, t, i] += d_left[row, size + i]
