"""Guards on the figures in docs/methods.md."""

import json
import subprocess
import sys

import pytest

import lifeleft


def rows_in(history, state):
    return (lifeleft.Model().forecast(history).table["state"] == state).arg_true().to_list()


def test_ims_test_2_without_a_model(data):
    history = lifeleft.read(data / "ims/2nd_test:1")
    forecast = lifeleft.predict(history)[0]
    onset, alarm = ((forecast.table["state"] == state).arg_true()[0] + 1 for state in ("degrading", "critical"))
    assert 500 <= onset <= 545
    assert 690 < alarm <= 982 - 36
    assert (forecast.answer.state, forecast.answer.fault) == ("critical", "outer_race")
    assert forecast.table["state"][-2:].to_list() == ["unusable"] * 2


# From 83% of its life, Bearing1_2's highest band stays at three times its baseline, which is no spike.
@pytest.mark.parametrize(("name", "share"), [("Bearing1_2", 0.8), ("Bearing2_3", 0.9)])
def test_a_life_of_harmless_spikes_raises_nothing_until_its_end(data, name, share):
    history = lifeleft.read(data / "femto" / name)
    assert min(rows_in(history, "degrading")) > share * len(history)


def test_a_bearing_damaged_from_the_start_is_never_healthy(data):
    assert not rows_in(lifeleft.read(data / "ims/2nd_test")[749:850], "healthy")


@pytest.mark.parametrize("bearing", [1, 2, 3, 4])
def test_ims_test_1_tables_without_a_model(data, bearing):
    history = lifeleft.read(data / f"originals/ims-tables/Time_feature_matrix_Bearing_{bearing}_Test_1.csv")
    alarm = min(rows_in(history, "critical"), default=len(history))
    assert alarm < len(history) - 6 if bearing > 2 else alarm > 0.9 * len(history)
    assert lifeleft.inspect(history)["age_s"] / 3600 == pytest.approx(345, rel=0.05)


@pytest.mark.parametrize(
    ("folder", "loss_life", "loss_end", "warned", "used"),
    [
        ("femto", 0.56, 0.90, 11 / 12, 0.92),
        ("xjtu-tables", 0.55, 0.80, 0.9, 0.79),
        ("paderborn", 0.60, 0.82, 5 / 6, 0.7),
    ],
)
def test_leave_one_out_by_the_independent_scorer(data, folder, loss_life, loss_end, warned, used, run, tmp_path):
    run("evaluate", data / folder, "--outcome", "failed", "--out", tmp_path)
    scored = json.loads(
        subprocess.check_output([sys.executable, data / "score.py", "--json", *(tmp_path / "default").iterdir()])
    )
    names, values = (line.split(",") for line in (tmp_path / "summary.csv").read_text().splitlines())
    assert {name: float(values[names.index(name)]) for name in scored} == pytest.approx(scored)
    assert scored["loss_life"] <= loss_life
    assert 0.85 <= scored["coverage_life"] <= 0.95
    assert scored["coverage_end"] >= 0.85
    assert scored["loss_end"] <= loss_end
    assert scored["warned"] >= warned - 1e-9
    assert scored["used"] >= used


def test_monitoring_that_began_at_70_percent_of_the_life(data):
    lives = [life for life in lifeleft.read_all(data / "xjtu-tables", outcome="failed") if len(life) > 100]
    summary = lifeleft.evaluate([life[int(0.7 * len(life)) :] for life in lives]).summary
    assert summary["coverage_life"][0] > 0.8


def test_tcnmabg_from_raw_files_to_hours(data, run, tmp_path):
    run(
        "train",
        data / "femto/Bearing2_7",
        data / "femto/Bearing3_1",
        "--method",
        "tcnmabg",
        "--epochs",
        2,
        "--out",
        tmp_path / "m",
    )
    run("predict", data / "femto/Bearing2_4", "--model", tmp_path / "m", "--history", tmp_path / "b.csv")
    scored = json.loads(subprocess.check_output([sys.executable, data / "score.py", "--json", tmp_path / "b.csv"]))
    assert scored["coverage_life"] > 0.7
