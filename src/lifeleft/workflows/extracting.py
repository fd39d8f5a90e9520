"""Feature rows as a table."""

import numpy as np
import polars as pl

from lifeleft.data.history import History
from lifeleft.features.extraction import measure
from lifeleft.features.vitals import VITALS
from lifeleft.forecast.methods import Method, method_of


def extract_features(histories: History | list[History], method: str | Method = "default") -> pl.DataFrame:
    """A row for each window, or for the methods without a network, for each recording.

    Whatever the features need tuning on is taken from the first history, so all rows are comparable.
    """
    histories = [histories] if isinstance(histories, History) else histories
    recipe = method_of(method).recipe
    features, tables = recipe.features.prepared(histories) if recipe else None, []
    for history in histories:
        measured = measure(history, features)
        counts = measured.recordings["windows"] if features else np.ones(len(history), int)
        recording = np.repeat(np.arange(len(history)), counts)
        window = np.arange(len(recording)) - (counts.cumsum() - counts)[recording]
        values = measured.rows if features else measured.vitals
        columns = dict(zip(features.names(values.shape[1]) if features else VITALS, values.T, strict=True))
        leading = {
            "history": history.name,
            "recording": recording + 1,
            "window": window + 1,
            "time_s": history.log["time_s"][recording],
        }
        tables.append(pl.DataFrame(leading | columns, nan_to_null=True))
    return pl.concat(tables)
