"""TCNMABG (Cao et al., Applied Sciences 14(6), 2354, 2024), its ablations and its recurrent baselines."""

from collections.abc import Callable

from torch import Tensor, nn

from lifeleft.nets.blocks import SelfAttention, TemporalBlock


class SequenceNet(nn.Module):
    """TCN, then attention, then a recurrent layer, each optional; then one linear output over all steps."""

    def __init__(
        self,
        steps: int,
        features: int,
        *,
        tcn: bool = False,
        attention: bool = False,
        recurrent: Callable[..., nn.Module] | None = None,
        bidirectional: bool = False,
        channels: int = 4,
        blocks: int = 3,
        heads: int = 2,
        hidden: int = 64,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        self.tcn, width = nn.Sequential(), features
        for level in range(blocks if tcn else 0):
            self.tcn.append(TemporalBlock(width, channels, dilation=2**level, dropout=dropout))
            width = channels
        self.attention = SelfAttention(width, heads) if attention else nn.Identity()
        self.recurrent = None
        if recurrent:
            self.recurrent = recurrent(width, hidden, batch_first=True, bidirectional=bidirectional)
            width = hidden * (1 + bidirectional)
        self.head = nn.Linear(steps * width, 1)

    def forward(self, x: Tensor) -> Tensor:
        x = self.attention(self.tcn(x))
        if self.recurrent is not None:
            x = self.recurrent(x)[0]
        return x.flatten(1) @ self.head.weight[0] + self.head.bias  # the matrix kernels are slow on one column
