"""Layers that the networks share. All take and give (batch, steps, channels)."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def convolve(x: Tensor, weight: Tensor, bias: Tensor | None, *, left: int, dilation: int = 1) -> Tensor:
    """A length-preserving 1-D convolution with `left` zeros in front, as one matrix product.

    On tensors this small, that is quicker than the convolution kernels, forwards and backwards.
    """
    steps, width = x.shape[1], weight.shape[2]
    padded = functional.pad(x, (0, 0, left, (width - 1) * dilation - left))
    taps = torch.cat([padded[:, tap * dilation : tap * dilation + steps] for tap in range(width)], dim=2)
    return functional.linear(taps, weight.transpose(1, 2).flatten(1), bias)


class TemporalBlock(nn.Module):
    """Bai's residual block: two weight-normalised causal convolutions."""

    def __init__(self, inputs: int, channels: int, *, dilation: int, width: int = 3, dropout: float = 0.1) -> None:
        super().__init__()
        convolutions = [nn.Conv1d(size, channels, width) for size in (inputs, channels)]
        self.convolutions = nn.ModuleList(map(nn.utils.parametrizations.weight_norm, convolutions))
        self.shortcut = nn.Identity() if inputs == channels else nn.Linear(inputs, channels)
        self.dropout = nn.Dropout(dropout)
        self.dilation, self.reach = dilation, (width - 1) * dilation

    def forward(self, x: Tensor) -> Tensor:
        y = x
        for layer in self.convolutions:
            y = self.dropout(convolve(y, layer.weight, layer.bias, left=self.reach, dilation=self.dilation).relu())  # type: ignore[arg-type]
        return (y + self.shortcut(x)).relu()


class SelfAttention(nn.Module):
    """Multi-head self-attention with no mask or position code, added to its input."""

    def __init__(self, channels: int, heads: int = 2) -> None:
        super().__init__()
        self.heads = nn.MultiheadAttention(channels, heads, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        # Asking for the weights takes the plain matrix path, which beats the fused kernel on heads this small.
        return x + self.heads(x, x, x, average_attn_weights=False)[0]
