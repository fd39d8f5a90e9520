"""A real Dask scheduler with two worker processes, on loopback."""

import os
import signal
import threading

import pytest
from distributed import Client, LocalCluster

import lifeleft
from lifeleft import parallel
from lifeleft.reading.recordings import FileSource


@pytest.fixture(scope="module")
def cluster():
    options = {
        "host": "127.0.0.1",
        "scheduler_port": 0,
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": None,
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as started:
        yield started


def test_workers_read_their_own_files_and_give_the_local_result(cluster, fleet, monkeypatch):
    history, reads, real = lifeleft.read(fleet / "pump-0"), [], FileSource.__call__
    local = lifeleft.extract_features(history, "macnn")
    monkeypatch.setattr(FileSource, "__call__", lambda source: reads.append(source) or real(source))
    with lifeleft.using(cluster=cluster.scheduler_address):
        assert lifeleft.extract_features(history, "macnn").equals(local)
    assert set(reads) == {history.sources[0]}


def test_folds_and_seeds_survive_a_killed_worker(cluster, fleet, monkeypatch):
    lives = lifeleft.read_all(fleet)[:3]
    local = lifeleft.evaluate(lives, ["default", "tcn"], seeds=2, epochs=1).scores
    with Client(cluster) as client:
        victims, real = [*client.run(os.getpid).values()][:1], parallel.map

    def interrupted(function, items, *, processes=False):
        for result in real(function, items, processes=processes):
            if processes and victims:
                os.kill(victims.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))
            yield result

    monkeypatch.setattr(parallel, "map", interrupted)
    with lifeleft.using(cluster=cluster.scheduler_address):
        assert lifeleft.evaluate(lives, ["default", "tcn"], seeds=2, epochs=1).scores.equals(local)
    assert not victims


def test_a_lost_scheduler_is_an_error_of_ours():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0", "processes": False}
    with (
        LocalCluster(n_workers=0, protocol="tcp", **options) as own,
        lifeleft.using(cluster=own.scheduler_address),
        pytest.raises(lifeleft.LifeleftError, match="scheduler was lost"),
    ):
        threading.Timer(0.3, own.close).start()
        list(parallel.map(abs, [1, 2]))
