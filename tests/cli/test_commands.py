import json
import subprocess
import sys

import polars as pl
import pytest

from lifeleft.forecast import network


def imported_by(*words):
    code = (
        f"import sys, atexit; atexit.register(lambda: print(*sys.modules)); sys.argv[1:] = {list(map(str, words))}; "
        "import lifeleft.cli as c; c.main()"
    )
    return set(
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
        .stdout.splitlines()[-1]
        .split()
    )


def test_nothing_heavy_is_imported_before_it_is_needed(fleet, model, tmp_path):
    model.save(tmp_path / "m")
    assert not imported_by("--help") & {"numpy", "polars", "numba"}
    heavy = {"torch", "sklearn", "scipy.signal", "scipy.stats", "scipy.optimize", "plotly"}
    assert not imported_by("predict", fleet / "pump-0", "--model", tmp_path / "m") & heavy


def test_train_then_predict(fleet, run, tmp_path):
    trained = run("train", fleet / "pump-0", fleet / "pump-1", "--running", fleet / "pump-2", "--out", tmp_path / "m")
    assert "2 failed, 0 replaced, 1 running" in trained.stdout
    result = run(
        "predict",
        fleet / "pump-3",
        "--model",
        tmp_path / "m",
        "--json",
        "--horizon",
        "7d",
        "--history",
        tmp_path / "h.csv",
    )
    answer, last = json.loads(result.stdout), pl.read_csv(tmp_path / "h.csv").row(-1, named=True)
    assert (answer["state"], answer["fault"]) == ("critical", "outer_race")
    assert all(answer[name] == last[name] for name in ("age_s", "health", "rul_s_p05", "rul_s_p95", "failure_chance"))


def test_json_has_a_line_for_each_history(fleet, run):
    lines = [json.loads(line) for line in run("inspect", fleet, "--json").stdout.splitlines()]
    assert [(each["recordings"], each["channels"], each["rate_hz"], each["samples"]) for each in lines] == [
        (n, ["x"], 12800, 2048) for n in (70, 76, 82, 88)
    ]


def test_the_default_features_are_the_indicators(fleet, run, tmp_path):
    run("features", fleet / "pump-0", "--out", tmp_path / "f.csv")
    table = pl.read_csv(tmp_path / "f.csv")
    assert (len(table), {"level", "rms", "kurtosis"} - {*table.columns}) == (70, set())


@pytest.mark.parametrize(("method", "width"), [("tcnmabg", 29), ("macnn", 12)])
def test_features(fleet, run, tmp_path, method, width):
    run("features", fleet / "pump-0", "--method", method, "--out", tmp_path / "f.parquet")
    assert pl.read_parquet(tmp_path / "f.parquet").shape == (70, 4 + width)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("predict {empty}", "no recordings in it"),
        ("predict {empty}/missing", "no such file"),
        ("predict {pump} --model {pump}/0001.csv", "no lifeleft model"),
        ("predict {pump} --horizon soon", "not a duration"),
        ("predict {pump} --channels 3", "no channel 3"),
        ("predict {pump} --history {empty}/h.xls", ".csv or .parquet"),
        ("predict {pump}/0001.csv --history {pump}/0001.csv", "also the input"),
        ("predict {pump} --jobs 0", "at least 1"),
        ("inspect {pump} --rate -1", "above 0"),
        ("train {pump} --method magic --out {empty}/m", "no method 'magic'"),
        ("train --out {empty}/m", "no histories"),
        ("train --store {empty} --out {empty}/m", "no store"),
        ("evaluate {pump}", "two machines"),
        ("serve --store {empty} --host 192.0.2.1", "needs a token"),
        ("serve --store {empty} --webhook file:///x", "http or https"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(words, cause, fleet, run, tmp_path):
    result = run(*(word.format(empty=tmp_path, pump=fleet / "pump-0") for word in words.split()), status=2)
    assert cause in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


def test_a_missing_extra_gives_the_command(fleet, run, tmp_path, monkeypatch):
    monkeypatch.setattr(network, "find_spec", lambda name: None)
    assert (
        'pip install ".[nets]"'
        in run("train", fleet / "pump-0", "--method", "gru", "--out", tmp_path / "m", status=2).stderr
    )
