"""The commands."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import lifeleft
from lifeleft.cli.shell import command

app = typer.Typer(
    help="Remaining life of rolling bearings from raw vibration. Start with: lifeleft demo",
    rich_markup_mode=None,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

Given = dict[str, Any]
Paths = Annotated[
    list[Path], Argument(metavar="PATH...", help="A history, or a folder of several.", show_default=False)
]
Running = Annotated[list[Path] | None, Option(metavar="PATH", help="Histories that have not failed. Repeatable.")]
MethodName = Annotated[str, Option(metavar="NAME", help="default, age, trend, tcnmabg, macnn, or a baseline network.")]
MethodNames = Annotated[list[str] | None, Option("--method", metavar="NAME", help="Repeat it to compare methods.")]
ModelPath = Annotated[
    Path | None, Option(metavar="FILE", help="From lifeleft train. Without one, each bearing's own baseline serves.")
]
Epochs = Annotated[int | None, Option(metavar="N", help="For a network; the papers use 100.")]
Device = Annotated[str, Option(metavar="auto|cpu|cuda", help="Where a network trains.")]
AsJson = Annotated[bool, Option("--json", help="Print a line of JSON for each history.")]
Port = Annotated[int, Option(min=0, max=65535, metavar="N", help="The port to listen on.")]


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(version("lifeleft"))
        raise typer.Exit


@app.callback()
def _root(version: Annotated[bool, Option("--version", callback=_version, help="Show the version.")] = False) -> None:
    for stream in (sys.stdout, sys.stderr):  # a console that lacks a name's letters must not end the run
        getattr(stream, "reconfigure", dict)(errors="backslashreplace")


@app.command()
@command
def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where its files go.")] = Path("lifeleft-demo"),
    serve: Annotated[bool, Option("--serve", help="Replay a simulated fleet into the service instead.")] = False,
    port: Port = 8000,
) -> None:
    """Simulate a fleet, train, forecast and write a report."""
    if serve:
        from lifeleft.service.replay import serve_demo

        return serve_demo(port)
    from lifeleft.cli import printing
    from lifeleft.data.units import spoken
    from lifeleft.workflows.demonstration import EPOCHS

    typer.echo("Simulating pumps, and training on five that failed. All of this data is simulated.\n")
    found = lifeleft.demo(out)
    printing.answer(found.forecast.answer)
    typer.echo(f"  {'Truth:':<15}it fails {spoken(found.true_left_s)} later\n")
    networks = (
        f"the networks get only {EPOCHS} epochs"
        if len(found.comparison) > 3
        else 'the papers\' networks need the "nets" extra'
    )
    printing.table(
        found.comparison.select("method", *printing.LIVE_SCORES),
        f"Over its whole life (a lower loss is better; {networks})",
    )
    typer.echo(f"The report is {out / 'report.html'}. Next, try:")
    typer.echo(f'  lifeleft predict "{out / "in-service"}" --model "{out / "model.lifeleft"}" --report fleet.html')
    return typer.echo(f'  lifeleft evaluate "{out / "failed"}" --method default --method age')


@app.command()
@command
def inspect(paths: Paths, reading: Given, as_json: AsJson = False) -> None:
    """Show what was read, and what looks wrong."""
    from lifeleft.cli import printing

    for history in lifeleft.read_all(paths, **reading):
        printing.facts(lifeleft.inspect(history), as_json)


@app.command()
@command
def features(
    paths: Paths,
    reading: Given,
    out: Annotated[Path, Option(metavar="FILE", help=".parquet or .csv")],
    method: MethodName = "default",
) -> None:
    """Write a method's feature rows."""
    from lifeleft.files import check_output, write_table

    check_output(out, paths, suffixes=(".csv", ".parquet"))
    table = lifeleft.extract_features(lifeleft.read_all(paths, **reading), method)
    write_table(out, table)
    typer.echo(f"Wrote {len(table)} rows of {table.width - 4} features to {out}")


@app.command()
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
    from lifeleft.files import check_output
    from lifeleft.workflows.learning import count_outcomes

    check_output(out, [*(paths or ()), *(running or ())])
    histories = lifeleft.read_all(paths or (), **reading) + (lifeleft.read_store(store, **reading) if store else [])
    model = lifeleft.train(
        histories, method, running=lifeleft.read_all(running or (), **reading), seed=seed, epochs=epochs, device=device
    )
    model.save(out)
    typer.echo(f"Trained {model.method} on {count_outcomes([*model.knowledge.trained_on.values()])}. Wrote {out}")
    typer.echo(model.knowledge.validation)


@app.command()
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
    from lifeleft.files import check_output, write_table
    from lifeleft.workflows.prediction import table_of

    check_output(history, paths, suffixes=(".csv", ".parquet"))
    check_output(report, [*paths, model])
    loaded = lifeleft.load(model) if model else None
    forecasts = lifeleft.predict(lifeleft.read_all(paths, **reading), loaded, **policy)
    for each in forecasts:
        printing.answer(each.answer, as_json, diagnosis=each.diagnosis and each.diagnosis.to_dict())
    if history:
        write_table(history, table_of(forecasts))
    if report:
        lifeleft.write_report(forecasts, report)


@app.command()
@command
def diagnose(paths: Paths, reading: Given, as_json: AsJson = False) -> None:
    """Name the failing part, from --rpm and --bearing or --geometry."""
    from lifeleft.cli import printing

    for history in lifeleft.read_all(paths, **reading):
        if history.current:
            printing.diagnosis(history.name, lifeleft.diagnose(history), as_json)


@app.command()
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

    histories, others, tested = (lifeleft.read_all(each or (), **reading) for each in (paths, running, test))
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


@app.command()
@command
def reproduce(
    experiment: Annotated[str | None, Argument(help="Leave it out to list them.")] = None,
    data: Annotated[Path | None, Option(metavar="DIR", help="A folder with the data set somewhere under it.")] = None,
    out: Annotated[Path, Option(metavar="DIR", help="For tables, pictures and finished trainings.")] = Path(
        "lifeleft-results"
    ),
    methods: MethodNames = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Trainings of each network; the papers use 5.")] = None,
    epochs: Epochs = None,
    quick: Annotated[bool, Option("--quick", help="One seed and 3 epochs.")] = False,
    device: Device = "auto",
) -> None:
    """Run a published experiment, and print its figures beside ours."""
    from lifeleft.cli import printing
    from lifeleft.evaluation import EXPERIMENTS

    if experiment is None:
        return typer.echo("\n".join(f"{name:<23}{each.about}" for name, each in EXPERIMENTS.items()))
    found = lifeleft.reproduce(
        experiment, data, out=out, methods=methods or (), seeds=seeds, epochs=epochs, quick=quick, device=device
    )
    for title, table in found.tables.items():
        printing.table(table, title.capitalize(), 4)
    return typer.echo("\n".join([*found.notes, f"The pictures are in {out / experiment / 'report.html'}"]))


@app.command()
@command
def serve(
    reading: Given,
    policy: Given,
    model: ModelPath = None,
    watch: Annotated[Path | None, Option(metavar="DIR", help="A folder with a subfolder for each bearing.")] = None,
    store: Annotated[Path, Option(metavar="DIR", help="Where everything is kept.")] = Path("lifeleft-store"),
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but loopback needs a token.")] = "127.0.0.1",
    port: Port = 8000,
    token: Annotated[
        str | None, Option(envvar="LIFELEFT_TOKEN", metavar="TEXT", help="What clients must send.")
    ] = None,
    webhook: Annotated[
        str | None, Option(envvar="LIFELEFT_WEBHOOK", metavar="URL", help="Gets each change of state.")
    ] = None,
) -> None:
    """Watch a fleet: an HTTP API, a watched folder and a dashboard."""
    from lifeleft.service.server import serve as run

    run(store, model=model, defaults=reading | policy, watch=watch, host=host, port=port, token=token, webhook=webhook)
