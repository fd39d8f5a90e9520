"""The two networks in stock torch layers with a stock loop: the tests' oracle and the benchmarks' peer."""

import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.parametrizations import weight_norm


class Block(nn.Module):
    def __init__(self, inputs, dilation):
        super().__init__()
        self.convolutions = nn.ModuleList(weight_norm(nn.Conv1d(n, 4, 3, dilation=dilation)) for n in (inputs, 4))
        self.shortcut = nn.Conv1d(inputs, 4, 1) if inputs != 4 else nn.Identity()

    def forward(self, x):
        y = x
        for layer in self.convolutions:
            y = functional.dropout(layer(functional.pad(y, (2 * layer.dilation[0], 0))).relu(), 0.1, self.training)
        return (y + self.shortcut(x)).relu()


class TCNMABG(nn.Module):
    def __init__(self, steps, features):
        super().__init__()
        self.tcn = nn.Sequential(Block(features, 1), Block(4, 2), Block(4, 4))
        self.attention = nn.MultiheadAttention(4, 2, batch_first=True)
        self.recurrent = nn.GRU(4, 64, batch_first=True, bidirectional=True)
        self.head = nn.Linear(steps * 128, 1)

    def forward(self, x):
        x = self.tcn(x.transpose(1, 2)).transpose(1, 2)
        x = x + self.attention(x, x, x, need_weights=False)[0]
        return self.head(self.recurrent(x)[0].flatten(1))[:, 0]


class MACNN(nn.Module):
    def __init__(self, steps, features):
        super().__init__()
        self.stem = nn.Conv1d(features, 16, 1)
        self.branches = nn.ModuleList(
            nn.Sequential(
                nn.ConstantPad1d(((width - 1) // 2, width // 2), 0),
                nn.Conv1d(16, 16, width),
                nn.BatchNorm1d(16),
                nn.ReLU(),
                nn.ConstantPad1d(((width - 1) // 2, width // 2), 0),
                nn.Conv1d(16, 16, width),
                nn.ReLU(),
                nn.MaxPool1d(2),
            )
            for width in (2, 3, 4, 5)
        )
        self.head = nn.Sequential(
            nn.Linear(steps * 40, 64), nn.ReLU(), nn.Dropout(0.2), nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 1)
        )

    def forward(self, x):
        stem = self.stem(x.transpose(1, 2))
        z = torch.cat([*(branch(stem) for branch in self.branches), functional.max_pool1d(stem, 2)], 1).transpose(1, 2)
        weights = (z @ z[:, -1, :, None] / 80**0.5).softmax(1)
        return self.head((weights * z).flatten(1))[:, 0]


def train(network, x, y, *, epochs, batch_size, learning_rate):
    optimiser = torch.optim.Adam(network.parameters(), lr=learning_rate)
    for _ in range(epochs):
        for batch in torch.randperm(len(y)).split(batch_size):
            optimiser.zero_grad()
            functional.mse_loss(network(x[batch]), y[batch]).backward()
            optimiser.step()
    return network
