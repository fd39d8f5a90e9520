"""How often a method cries wolf, and how early it warns, beside the rule that any plant could apply by itself."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

YEAR_S = 365.25 * 86400
PLAIN_RULE = "twice the baseline"
_BASELINE_READINGS = 5


class Alarms(NamedTuple):
    """One life's usable recordings."""

    time_s: np.ndarray
    degrading: np.ndarray
    """Or worse."""
    critical: np.ndarray
    failed: bool


def of_table(table: pl.DataFrame, failed: bool) -> Alarms:
    usable = table.filter(pl.col("state") != "unusable")
    critical = (usable["state"] == "critical").to_numpy()
    return Alarms(usable["time_s"].to_numpy(), critical | (usable["state"] == "degrading").to_numpy(), critical, failed)


def of_plain_rule(table: pl.DataFrame, failed: bool) -> Alarms:
    """Any level over twice the median of the first five. It is given the stops, which it could not tell itself."""
    usable = table.filter((pl.col("state") != "unusable") & pl.col("level").is_not_null())
    levels = usable["level"].to_numpy()
    over = levels > 2 * np.median(levels[:_BASELINE_READINGS]) if levels.size else np.zeros(0, bool)
    over[:_BASELINE_READINGS] = False
    return Alarms(usable["time_s"].to_numpy(), over, over, failed)


def _lead_s(time_s: np.ndarray, alarmed: np.ndarray) -> float:
    """How long the alarm that stood at the failure had stood; 0 with none."""
    if not (alarmed.size and alarmed[-1]):
        return 0.0
    return float(time_s[-1] - time_s[np.flatnonzero(np.diff(alarmed, prepend=False))[-1]])


def summary(lives: Sequence[Alarms]) -> dict[str, float | None]:
    """False alarms are those raised on bearings that did not fail, by the calendar years that these were watched.

    Leads are over the failures: the median, and the least.
    """
    sound, failures = (
        [life for life in lives if life.failed == failed and life.time_s.size] for failed in (False, True)
    )
    years = sum(np.ptp(life.time_s) for life in sound) / YEAR_S
    raised = sum(int((np.diff(life.degrading, prepend=False) & life.degrading).sum()) for life in sound)
    found: dict[str, float | None] = {
        "bearing_years": float(years),
        "false_alarms_a_year": raised / years if years else None,
    }
    for state in ("degrading", "critical"):
        leads_s = [_lead_s(life.time_s, getattr(life, state)) for life in failures]
        found[f"{state}_lead_s"] = float(np.median(leads_s)) if leads_s else None
        found[f"least_{state}_lead_s"] = min(leads_s, default=None)
    return found


def table_of(runs: Sequence[tuple[str, pl.DataFrame, bool]]) -> pl.DataFrame:
    """From (method, forecast table, whether it failed): a row for each method, and one for the plain rule."""
    methods = list(dict.fromkeys(method for method, _, _ in runs))
    lives = {name: [of_table(table, failed) for method, table, failed in runs if method == name] for name in methods}
    lives[PLAIN_RULE] = [of_plain_rule(table, failed) for method, table, failed in runs if method == methods[0]]
    return pl.DataFrame([{"method": name, **summary(each)} for name, each in lives.items()])
