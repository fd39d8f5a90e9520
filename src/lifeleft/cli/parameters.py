"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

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
