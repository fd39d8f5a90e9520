"""Made-up files in the layouts of real loggers, historians and formats, through the command line.

A case has:
  run      the command's words, to which --json is added
  want     a table for each line of output, in any order. A value is matched as it stands; a pair of numbers is a
           range; a list of strings is a choice; {has = "x"} is text that it contains; {count = 3} is its length
  refusal  status 2 with this text in the message is right too, or, with no `want`, is required
"""

import json
import shlex
import tomllib
from itertools import permutations
from pathlib import Path

import pytest
from typer.testing import CliRunner

from lifeleft.cli.commands import app

FOLDER = Path(__file__).parent / "cases"
CASES = tomllib.loads((FOLDER / "reading.toml").read_text("utf-8"))


def matches(got, wanted):
    if isinstance(wanted, dict):
        return len(got) == wanted["count"] if "count" in wanted else wanted["has"].lower() in str(got).lower()
    if isinstance(wanted, list):
        return got in wanted if isinstance(wanted[0], str) else got is not None and wanted[0] <= got <= wanted[1]
    return got == wanted


@pytest.mark.parametrize("name", CASES)
def test_case(name, monkeypatch):
    case = CASES[name]
    monkeypatch.chdir(FOLDER / "reading")
    result = CliRunner().invoke(app, [*shlex.split(case["run"]), "--json"], catch_exceptions=False)
    if result.exit_code or "want" not in case:
        assert result.exit_code == 2
        assert case.get("refusal", "no refusal").lower() in result.stderr.lower()
        return
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert len(lines) == len(case["want"])
    assert any(
        all(
            matches(line[key], value)
            for line, want in zip(order, case["want"], strict=True)
            for key, value in want.items()
        )
        for order in permutations(lines)
    ), [{key: line[key] for want in case["want"] for key in want} for line in lines]
