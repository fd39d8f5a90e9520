"""A model, as its user sees it."""

import os
from collections.abc import Sequence

from lifeleft.data.history import Asset, History
from lifeleft.forecast import model_file
from lifeleft.forecast.alarm import Policy
from lifeleft.forecast.fitted import FittedModel
from lifeleft.forecast.methods import Method
from lifeleft.forecast.monitor import Monitor
from lifeleft.forecast.results import Forecast


class Model(FittedModel):
    """Gives the time left. It comes from `train` or `load`.

    `Model()` is no model at all: it judges a bearing by its own baseline, and forecasts only under an alarm.

    Examples
    --------
    >>> import lifeleft
    >>> lifeleft.Model().forecast(lifeleft.simulate(0, samples=2048), notice="12h").answer.action
    'replace'
    """

    def __repr__(self) -> str:
        return f"Model({self.method!r}, trained on {len(self.knowledge.trained_on)} histories)"

    def monitor(
        self,
        asset: Asset | None = None,
        *,
        notice: float | str | None = None,
        failure_cost: float = 10.0,
        horizon: float | str | None = None,
        limit: str | Sequence[str] | None = None,
    ) -> Monitor:
        """A monitor for one bearing, to be given its recordings as they come.

        Parameters
        ----------
        asset : Asset, optional
            What is known of the bearing; by default that of the first history that it is given.
        notice : float or str, optional
            The lead needed to replace a bearing, in seconds of running or as text such as "7d".
        failure_cost : float
            What a failure costs, in planned replacements. A higher cost brings `critical` forward.
        horizon : float or str, optional
            Also give the chance of failing within this running time.
        limit : str or sequence of str, optional
            Your own limits, such as "7.1mm/s", "5g" or "90C". The time until one is reached is given too.

        Returns
        -------
        Monitor
        """
        return Monitor(self, asset, Policy.parse(notice, failure_cost, horizon, limit))

    def forecast(
        self,
        history: History,
        *,
        notice: float | str | None = None,
        failure_cost: float = 10.0,
        horizon: float | str | None = None,
        limit: str | Sequence[str] | None = None,
    ) -> Forecast:
        """The forecast at every recording of a history, each from that recording and earlier ones alone.

        Parameters
        ----------
        history : History
            One bearing's life so far.
        notice, failure_cost, horizon, limit
            As for `monitor`.

        Returns
        -------
        Forecast
        """
        return self.monitor(notice=notice, failure_cost=failure_cost, horizon=horizon, limit=limit).update(history)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, atomically.

        Parameters
        ----------
        path : str or path
            By convention it ends in .lifeleft.
        """
        model_file.write(path, self.knowledge, self.network)


def load(path: str | os.PathLike[str], *, method: Method | None = None) -> Model:
    """Open a model file. It is data, so this runs no code.

    Parameters
    ----------
    path : str or path
        From `Model.save` or `lifeleft train`, of this release or an earlier one.
    method : Method, optional
        The `custom_method` that it was trained with, if that has code of your own.

    Returns
    -------
    Model
    """
    return Model(*model_file.read(path, method))
