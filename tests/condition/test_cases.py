"""Small made-up histories, each with its right verdict."""

import json
import shlex
import tomllib
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CASES = tomllib.loads((HERE / "verdicts.toml").read_text("utf-8"))


@pytest.mark.parametrize("name", CASES)
def test_the_verdict(name, run, monkeypatch):
    monkeypatch.chdir(HERE / "verdicts")
    answer, (wanted,) = json.loads(run(*shlex.split(CASES[name]["run"]), "--json").stdout), CASES[name]["want"]
    for key, value in wanted.items():
        if not isinstance(value, list):
            assert answer[key] == value
        elif isinstance(value[0], str):
            assert answer[key] in value
        else:
            assert value[0] <= answer[key] <= value[1]
