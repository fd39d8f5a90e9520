"""The command line: a thin shell over `lifeleft.workflows`. Nothing heavy is imported until a command runs."""

import os


def main() -> None:
    # Work is spread by recording and by fold, so pools of BLAS threads would only cost time to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from lifeleft.cli.commands import app

    app(prog_name="lifeleft")
