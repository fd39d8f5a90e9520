"""MACNN, the multiscale attention CNN of Entropy 24(7), 905 (2022), and its ablations."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional


class MACNN(nn.Module):
    """A stem, parallel branches of several widths, pooling, attention on the last position, and a dense head.

    The convolutions run along the steps, or if a sample has only one step, along its features.
    """

    def __init__(
        self,
        steps: int,
        features: int,
        *,
        widths: Sequence[int] = (2, 3, 4, 5),
        skip: bool = True,
        attention: bool = True,
        channels: int = 16,
        dropout: float = 0.2,
    ) -> None:
        super().__init__()
        if steps == 1:
            steps, features = features, 1
        self.stem = nn.Linear(features, channels)
        self.first, self.second = (Branches(steps, channels, widths) for _ in range(2))
        self.norm = nn.BatchNorm1d(channels * len(widths))
        self.skip, self.attention = skip, attention
        flat = steps // 2 * channels * (len(widths) + skip)
        self.head = nn.Sequential(
            nn.Linear(flat, 64), nn.ReLU(), nn.Dropout(dropout), nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 1)
        )

    def forward(self, x: Tensor) -> Tensor:
        stem = self.stem(x.mT if x.shape[1] == 1 else x)
        z = self.first(stem[None]).permute(1, 2, 0, 3)
        z = self.norm(z.reshape(-1, self.norm.num_features)).relu().view(z.shape).permute(2, 0, 1, 3)
        z = self.second(z).relu()
        if self.skip:
            z = torch.cat([z, stem[None]])
        z = z.permute(1, 2, 0, 3).flatten(2)
        z = functional.max_pool1d(z.transpose(1, 2), 2).transpose(1, 2)
        if self.attention:
            z = z * attention_weights(z)
        return self.head(z.flatten(1))[:, 0]


def attention_weights(z: Tensor) -> Tensor:
    """Softmax over positions of each one's scaled dot product with the last, shaped (batch, position, 1)."""
    return ((z * z[:, -1:]).sum(dim=2, keepdim=True) / math.sqrt(z.shape[2])).softmax(dim=1)


class Branches(nn.Module):
    """One convolution a width, run as one batched product: (branch or 1, batch, steps, channels) in and out.

    Narrow kernels sit inside the widest, and a mask keeps their other taps at zero.
    """

    mask: Tensor
    taps: Tensor

    def __init__(self, steps: int, channels: int, widths: Sequence[int]) -> None:
        super().__init__()
        widest = max(widths)
        weight, bias = torch.zeros(len(widths), widest, channels, channels), torch.zeros(len(widths), 1, channels)
        mask = torch.zeros_like(weight)
        for branch, width in enumerate(widths):
            single, first = nn.Conv1d(channels, channels, width).state_dict(), (widest - 1) // 2 - (width - 1) // 2
            weight[branch, first : first + width], bias[branch] = single["weight"].permute(2, 1, 0), single["bias"]
            mask[branch, first : first + width] = 1
        self.weight, self.bias = nn.Parameter(weight.flatten(1, 2)), nn.Parameter(bias)
        self.register_buffer("mask", mask.flatten(1, 2), persistent=False)
        # Row (step, tap) picks the step that this tap reads, or nothing past either end.
        source = (torch.arange(steps)[:, None] + torch.arange(widest) - (widest - 1) // 2).reshape(-1, 1)
        self.register_buffer("taps", (source == torch.arange(steps)).float(), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        gathered = (self.taps @ x).view(len(x), -1, self.weight.shape[1]).expand(len(self.weight), -1, -1)
        return torch.baddbmm(self.bias, gathered, self.weight * self.mask).view(-1, *x.shape[1:])
