"""Made-up logs of overall values, and what is said of them."""

import numpy as np
import polars as pl

from lifeleft import History, Model
from lifeleft.data.history import new_log
from lifeleft.data.indicators import Indicator, Quantity

HOUR, DAY, MONTH = 3600.0, 86400.0, 30 * 86400.0
START = 1_704_067_200.0
COLUMNS = {
    "g": Indicator(Quantity.ACCELERATION, "rms", "", "g"),
    "y": Indicator(Quantity.ACCELERATION, "rms", "y", "g"),
    "mm_s": Indicator(Quantity.VELOCITY, "rms", "", "mm/s"),
    "ge": Indicator(Quantity.ENVELOPE, "rms", "", "gE"),
    "kurtosis": Indicator(Quantity.ACCELERATION, "kurtosis"),
    "crest": Indicator(Quantity.ACCELERATION, "crest_factor"),
}


def log_of(step_s=HOUR, *, noise=0.03, seed=0, times_s=None, marks=(), name="bearing", machine=None, **columns):
    """Columns are named as in COLUMNS or in a history's log. `marks` are (row, event)."""
    count, rng = max(np.size(values) for values in columns.values()), np.random.default_rng(seed)
    table = {COLUMNS[key]: v * rng.lognormal(0, noise, count) for key, v in columns.items() if key in COLUMNS}
    times_s = START + (step_s * np.arange(count) if times_s is None else times_s)
    log = new_log(times_s, **{key: values for key, values in columns.items() if key not in COLUMNS})
    for row, event in marks:
        log[event][row] = True
    return History(name, log, table=table, clock="calendar", machine=machine)


def steps(*parts):
    """From (level, count) or (first level, last level, count); the second kind grows exponentially."""
    return np.concatenate([np.full(p[1], p[0], float) if len(p) == 2 else np.geomspace(*p) for p in parts])


def judged(history, **policy):
    return Model().forecast(history, **policy)


def course(history, column="state", **policy):
    """The values that a column takes in turn."""
    values = judged(history, **policy).table[column].cast(pl.String)
    return values.filter(values.ne_missing(values.shift())).to_list()
