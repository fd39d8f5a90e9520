"""The papers' networks made small, and with an output for each quantile."""

from functools import partial

import torch
from torch import Tensor, nn

from lifeleft.nets.attention_cnn import MACNN
from lifeleft.nets.catalogue import Architecture
from lifeleft.nets.gru import FastGRU
from lifeleft.nets.sequence import SequenceNet

_CHANNELS, _HIDDEN = 8, 16  # enough for a few thousand samples
_GAIN_SD, _OFFSET_SD = 0.3, 0.1


class Jitter(nn.Module):
    """In training, gives each channel of each sample a random gain and offset, the same at all its steps.

    Without it, a network tells a few training sequences apart by their exact values, and learns each by heart.
    """

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        gain, offset = torch.randn(2, len(x), 1, x.shape[2], device=x.device)
        return x * (_GAIN_SD * gain).exp() + _OFFSET_SD * offset


class QuantileTCNMABG(SequenceNet):
    def __init__(self, steps: int, features: int, outputs: int) -> None:
        super().__init__(
            steps,
            features,
            tcn=True,
            attention=True,
            recurrent=FastGRU,
            bidirectional=True,
            channels=_CHANNELS,
            hidden=_HIDDEN,
        )
        self.head = nn.Linear(self.head.in_features, outputs)

    def forward(self, x: Tensor) -> Tensor:
        assert self.recurrent
        return self.head(self.recurrent(self.attention(self.tcn(x)))[0].flatten(1))


class QuantileMACNN(MACNN):
    def __init__(self, steps: int, features: int, outputs: int) -> None:
        super().__init__(steps, features, channels=_CHANNELS)
        last = self.head.pop(-1)
        assert isinstance(last, nn.Linear)
        # MACNN gives the first column of its head's output, so that column holds them all.
        self.head.extend([nn.Linear(last.in_features, outputs), nn.Unflatten(1, (1, outputs))])


_BACKBONES = {"tcnmabg": QuantileTCNMABG, "macnn": QuantileMACNN}


def _jittered(backbone: str, outputs: int, steps: int, features: int) -> nn.Module:
    return nn.Sequential(Jitter(), _BACKBONES[backbone](steps, features, outputs))


def quantile_architecture(backbone: str, outputs: int) -> Architecture:
    """Its modules go from (batch, steps, features) to (batch, outputs)."""
    return partial(_jittered, backbone, outputs)
