"""Running a published experiment, and keeping what it gives."""

import os
from collections.abc import Sequence
from pathlib import Path

from lifeleft.errors import InputError
from lifeleft.evaluation.experiments import EXPERIMENTS
from lifeleft.evaluation.findings import Findings, Settings
from lifeleft.files import write_atomically, write_table
from lifeleft.forecast.methods import Method, method_of
from lifeleft.report.pages import experiment_page

QUICK_EPOCHS = 3


def reproduce(
    experiment: str,
    data: str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str] = "lifeleft-results",
    methods: Sequence[str | Method] = (),
    seeds: int | None = None,
    epochs: int | None = None,
    quick: bool = False,
    device: str = "auto",
) -> Findings:
    """Run a published experiment, and set its figures beside ours.

    Parameters
    ----------
    experiment : str
        A key of `lifeleft.evaluation.EXPERIMENTS`, such as "tcnmabg-femto".
    data : path, optional
        A folder with the data set somewhere under it, in its published layout.
    out : path
        The tables and pictures go to `out`/EXPERIMENT. Each finished training is kept under `out` too, so running it
        again resumes.
    methods : sequence of str or Method
        By default, those of the paper's table.
    seeds : int, optional
        Trainings of each network; by default 5, as in the papers.
    epochs : int, optional
        By default, each method's own.
    quick : bool
        Make those defaults one seed and 3 epochs.
    device : {"auto", "cpu", "cuda"}
        Where the networks train.

    Returns
    -------
    Findings
        Its `tables` by name, such as "ladder" and "errors", its `notes`, and the data of its `pictures`.
    """
    if experiment not in EXPERIMENTS:
        raise InputError(f"there is no experiment {experiment!r}; there are {', '.join(EXPERIMENTS)}")
    if seeds is not None and seeds < 1:
        raise InputError(f"--seeds must be at least 1, not {seeds}")
    settings = Settings(
        data=None if data is None else Path(data),
        runs=Path(out, "runs").absolute(),
        methods=[method_of(each) for each in methods],
        seeds=seeds or (1 if quick else 5),
        epochs=QUICK_EPOCHS if quick and epochs is None else epochs,
        device=device,
    )
    about, run = EXPERIMENTS[experiment]
    findings = run(settings)
    for name, table in findings.tables.items():
        write_table(Path(out, experiment, f"{name}.csv"), table)
    write_atomically(Path(out, experiment, "report.html"), experiment_page(experiment, about, findings))
    return findings
