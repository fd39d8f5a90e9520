"""Our first prediction times (FPT), by ISOMAP and KFCM, beside those of the TCNMABG paper."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from lifeleft.errors import InputError
from lifeleft.evaluation import illustrations, published
from lifeleft.evaluation.findings import Findings, Settings
from lifeleft.evaluation.lives import Life
from lifeleft.evaluation.locating import locate
from lifeleft.forecast.inputs import SelectedInputs
from lifeleft.forecast.methods import METHODS

_CLOSE = 0.05  # of the life
_SELECTIONS = {
    "best 20 in one direction": SelectedInputs(),
    "best 20": SelectedInputs(one_direction=False),
    "0.9 of the best": SelectedInputs(one_direction=False, threshold=0.9),
}


def published_onsets(data_set: str, bearing: str, rows: int) -> list[int]:
    """In a copy of another length, such as a simulated one, they lie at the same share of the life."""
    whole, *onsets = published.ONSETS[data_set][bearing]
    return [int(np.clip(round(onset * rows / whole), 1, rows - 1)) for onset in onsets]


def onset_table(data_set: str, lives: Mapping[str, Life], training: Sequence[str]) -> pl.DataFrame:
    """A row for each bearing under each reading of the paper's selection, which is made on the training bearings."""
    rows = []
    for rule, selection in _SELECTIONS.items():
        inputs = selection.fit([lives[name].rows for name in training])
        for name, life in sorted(lives.items()):
            count, ours = len(life.rows), inputs.onset(life.rows).row
            theirs = published_onsets(data_set, name, count)[0]
            rows.append((rule, f"{data_set} {name}", count, theirs, ours, (ours - theirs) / count))
    return pl.DataFrame(rows, ["features", "bearing", "rows", "published", "ours", "share_off"], orient="row")


def onsets(settings: Settings) -> Findings:
    """Of whichever of the paper's bearings are at hand, from each method's features."""
    tables, findings, missing = [], Findings(), None
    for data_set, bearings in published.ONSETS.items():
        histories = {}
        for name in bearings:
            try:
                histories[name] = locate(settings.data, data_set, name)
            except InputError as error:
                missing = error
                findings.notes.append(f"{data_set} {name} is not at hand.")
        if not (training := [name for name in list(bearings)[:3] if name in histories]):
            continue
        for method in settings.methods or [METHODS["tcnmabg"]]:
            features = method.network_recipe().features.prepared([histories[name] for name in training])
            lives = {name: Life.of(history, features) for name, history in histories.items()}
            tables.append(onset_table(data_set, lives, training).select(pl.lit(method.name).alias("method"), pl.all()))
            inputs = SelectedInputs().fit([lives[name].rows for name in training])
            findings.pictures += [
                illustrations.indicator(f"{data_set} {name}, {method.name}", inputs, life.rows)
                for name, life in lives.items()
            ]
    if missing and not tables:
        raise missing
    table = pl.concat(tables).sort("method", "features", descending=[False, True], maintain_order=True)
    findings.tables["onsets"] = table
    close = table.group_by("method", "features", maintain_order=True).agg(
        (pl.col("share_off").abs() <= _CLOSE).sum(), pl.len()
    )
    findings.notes += [
        f"With the features of {name} by {rule!r}, {hits} of {count} are within {_CLOSE:.0%} of the life."
        for name, rule, hits, count in close.rows()
    ]
    return findings
