import shutil

import numpy as np
import pytest

import lifeleft
from lifeleft.fleet.changes import Fleet
from lifeleft.service.watcher import PATIENCE_S, SETTLE_S, Watcher
from tests.serving import eventually, serving


@pytest.fixture
def watched(tmp_path, fleet):
    shutil.copytree(fleet / "pump-0", tmp_path / "in/pump", ignore=shutil.ignore_patterns("00[1-9]*"))
    watcher = Watcher(Fleet(tmp_path), tmp_path / "in")
    clock = [0.0]

    def after(seconds):
        watcher.look(watcher.everything(), clock[0])
        clock[0] += seconds
        watcher.look([], clock[0])
        return [source()[0].values.size for life in lifeleft.read_store(tmp_path) for source in life.sources]

    return tmp_path / "in/pump", after, watcher.database


def test_a_file_still_being_copied_is_not_read_early(watched, fleet):
    folder, after, _ = watched
    assert after(SETTLE_S / 2) == []
    assert after(SETTLE_S) == [2048] * 9
    lines = (fleet / "pump-0/0010.csv").read_text().splitlines(keepends=True)
    (folder / "0010.csv").write_text("".join(lines[:1001]))
    assert after(10 * SETTLE_S) == [2048] * 9
    assert after(PATIENCE_S)[9:] == [1000]
    (folder / "0010.csv").write_text("".join(lines))
    assert after(SETTLE_S) == [2048] * 10


def test_a_refused_file_is_named_and_tried_again_when_the_settings_change(watched):
    folder, after, database = watched
    settings = (folder / "lifeleft.toml").read_text()
    (folder / "lifeleft.toml").write_text(settings.replace("rate =", "# rate ="))
    assert after(SETTLE_S) == []
    assert "sample rate" in database.value("SELECT problem FROM files WHERE path = 'pump/0001.csv'")
    (folder / "lifeleft.toml").write_text(settings)
    after(SETTLE_S)
    assert after(SETTLE_S) == [2048] * 9


def test_an_events_file_closes_a_life(watched, tmp_path):
    folder, after, _ = watched
    (folder.parent / "events.csv").write_text("bearing,time,event\npump,4.5h,replaced\n")
    after(SETTLE_S)
    assert (
        [len(life) for life in lifeleft.read_store(tmp_path)]
        == [len(life) for life in lifeleft.read_all(folder)]
        == [5, 4]
    )


def test_a_running_service_takes_a_folder_that_lands(fleet, model, tmp_path):
    model.save(tmp_path / "m")
    (tmp_path / "in").mkdir()
    with serving("--store", tmp_path / "store", "--watch", tmp_path / "in", "--model", tmp_path / "m") as (_, client):
        client.get("/health")
        shutil.copytree(fleet / "pump-0", tmp_path / "in/pump")
        rows = eventually(lambda: len(found := client.get("/api/assets/pump/forecasts").json()) == 70 and found)
    np.testing.assert_allclose(
        [row["rul_s_p50"] for row in rows],
        model.forecast(lifeleft.read(fleet / "pump-0")).table["rul_s_p50"],
        rtol=1e-4,
    )
