"""Feature rows as a table."""

import numpy as np
import polars as pl

from lifeleft.data.history import History
from lifeleft.data.indicators import BANDS, Indicator, Quantity
from lifeleft.features.extraction import measure
from lifeleft.forecast.methods import Method, method_of


def extract_features(histories: History | list[History], method: str | Method = "default") -> pl.DataFrame:
    """A row for each window, or for the methods without a network, for each recording.

    Whatever the features need tuning on is taken from the first history, so all rows are comparable.

    Parameters
    ----------
    histories : History or list of History
        From `read` or `read_all`.
    method : str or Method
        Whose features to give. Those of "default" are the indicators.

    Returns
    -------
    polars.DataFrame
        The columns history, recording, window and time_s, and then the features.

    Examples
    --------
    >>> import lifeleft
    >>> lifeleft.extract_features(lifeleft.simulate(recordings=3)).select("recording", "rms").shape
    (3, 2)
    """
    histories = [histories] if isinstance(histories, History) else histories
    recipe = method_of(method).recipe
    features, tables = recipe.features.prepared(histories) if recipe else None, []
    for history in histories:
        measured = measure(history, features)
        counts = measured.recordings["windows"] if features else np.ones(len(history), int)
        recording = np.repeat(np.arange(len(history)), counts)
        window = np.arange(len(recording)) - (counts.cumsum() - counts)[recording]
        if features:
            columns = dict(zip(features.names(measured.rows.shape[1]), measured.rows.T, strict=True))
        else:
            columns = _over_channels(measured.indicators) | {each.name: v for each, v in measured.indicators.items()}
        leading = {
            "history": history.name,
            "recording": recording + 1,
            "window": window + 1,
            "time_s": history.log["time_s"][recording],
        }
        tables.append(pl.DataFrame(leading | columns, nan_to_null=True))
    return pl.concat(tables, how="diagonal")


def _over_channels(indicators: dict[Indicator, np.ndarray]) -> dict[str, np.ndarray]:
    """The acceleration in all directions together: levels as a vector's length, and else the highest."""
    columns = {}
    for statistic in ("level", "rms", "peak", "kurtosis", *BANDS):
        if found := [v for each, v in indicators.items() if each[:2] == (Quantity.ACCELERATION, statistic)]:
            highest, length = np.fmax.reduce(found), np.hypot.reduce(np.nan_to_num(found))
            columns[statistic] = (
                highest if statistic in ("peak", "kurtosis") else np.where(np.isnan(highest), np.nan, length)
            )
    return columns
