"""The networks by name."""

from collections.abc import Callable
from functools import partial

from torch import nn

from lifeleft.nets.attention_cnn import MACNN
from lifeleft.nets.gru import FastGRU
from lifeleft.nets.sequence import SequenceNet

Architecture = Callable[[int, int], nn.Module]
"""Given (steps, features), builds a module from (batch, steps, features) to one number a sample."""

ARCHITECTURES: dict[str, Architecture] = {
    "tcnmabg": partial(SequenceNet, tcn=True, attention=True, recurrent=FastGRU, bidirectional=True),
    "tcn": partial(SequenceNet, tcn=True),
    "tcn-ma": partial(SequenceNet, tcn=True, attention=True),
    "tcn-bigru": partial(SequenceNet, tcn=True, recurrent=FastGRU, bidirectional=True),
    "rnn": partial(SequenceNet, recurrent=nn.RNN),
    "gru": partial(SequenceNet, recurrent=FastGRU),
    "lstm": partial(SequenceNet, recurrent=nn.LSTM),
    "bilstm": partial(SequenceNet, recurrent=nn.LSTM, bidirectional=True),
    "macnn": MACNN,
    "mcnn": partial(MACNN, attention=False),
    "attention-cnn": partial(MACNN, widths=(3,), skip=False),
    "cnn": partial(MACNN, widths=(3,), skip=False, attention=False),
}
