"""The `train`, `predict` and `evaluate` commands."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import lifeleft
from lifeleft.cli.parameters import (
    AsJson,
    Device,
    Epochs,
    Given,
    MethodName,
    MethodNames,
    ModelPath,
    Paths,
    Running,
)
from lifeleft.cli.shell import command


@command
def train(
    reading: Given,
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    paths: Annotated[
        list[Path] | None, Argument(metavar="PATH...", help="Histories that failed, or say how they ended.")
    ] = None,
    running: Running = None,
    store: Annotated[Path | None, Option(metavar="DIR", help="Also learn from the lives in a service's store.")] = None,
    method: MethodName = "default",
    seed: Annotated[int, Option(min=0, max=2**31, metavar="N", help="The same seed gives the same model.")] = 0,
    epochs: Epochs = None,
    device: Device = "auto",
) -> None:
    """Learn a model from failed and running histories."""
    from lifeleft.cli.outputs import Outputs
    from lifeleft.workflows.learning import count_outcomes

    outputs = Outputs([*(paths or ()), *(running or ()), store])
    outputs.add(out)
    histories = lifeleft.read_all(paths or (), **reading) + (lifeleft.read_store(store, **reading) if store else [])
    others = lifeleft.read_all(running or (), **reading)
    outputs.spare([*histories, *others])
    model = lifeleft.train(histories, method, running=others, seed=seed, epochs=epochs, device=device)
    model.save(out)
    typer.echo(f"Trained {model.method} on {count_outcomes([*model.knowledge.trained_on.values()])}. Wrote {out}")
    typer.echo(model.knowledge.validation)


@command
def predict(
    paths: Paths,
    reading: Given,
    policy: Given,
    model: ModelPath = None,
    as_json: AsJson = False,
    history: Annotated[
        Path | None, Option(metavar="FILE", help="Write a row for each recording, as .csv or .parquet.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Write a self-contained HTML report.")] = None,
) -> None:
    """Give each bearing's state and time left, most urgent first."""
    from lifeleft.cli import printing
    from lifeleft.cli.outputs import PAGES, TABLES, Outputs
    from lifeleft.files import write_table
    from lifeleft.workflows.prediction import table_of

    outputs = Outputs([*paths, model])
    outputs.add(history, TABLES)
    outputs.add(report, PAGES)
    loaded = lifeleft.load(model) if model else None
    histories = lifeleft.read_all(paths, **reading)
    outputs.spare(histories)
    forecasts = lifeleft.predict(histories, loaded, **policy)
    for each in forecasts:
        printing.answer(each.answer, as_json, diagnosis=each.diagnosis and each.diagnosis.to_dict())
    if history:
        write_table(history, table_of(forecasts))
    if report:
        lifeleft.write_report(forecasts, report)


@command
def evaluate(
    paths: Paths,
    reading: Given,
    policy: Given,
    running: Running = None,
    test: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Train once, and test on these. Repeatable.")
    ] = None,
    methods: MethodNames = None,
    by: Annotated[str, Option(metavar="bearing|condition", help="What to leave out in turn.")] = "bearing",
    seeds: Annotated[int, Option(metavar="N", help="Trainings of each network.")] = 1,
    epochs: Epochs = None,
    device: Device = "auto",
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write the tables, and each forecast as METHOD/NAME.csv.")
    ] = None,
) -> None:
    """Score methods on bearings that they did not train on."""
    from lifeleft.cli import printing
    from lifeleft.cli.outputs import Outputs

    outputs = Outputs([*paths, *(running or ()), *(test or ())])
    outputs.add_evaluation(out, methods or ["default"])
    histories, others, tested = (lifeleft.read_all(each or (), **reading) for each in (paths, running, test))
    outputs.spare([*histories, *others, *tested])
    found = lifeleft.evaluate(
        histories,
        methods or "default",
        running=others,
        test=tested,
        by=by,
        seeds=seeds,
        epochs=epochs,
        device=device,
        **policy,
    )
    printing.evaluation(found)
    if out:
        found.write(out)


COMMANDS = [train, predict, evaluate]
