import lifeleft


def test_the_demo_leaves_folders_to_try(run, tmp_path):
    shown = run("demo", "--out", tmp_path).stdout
    assert all(word in shown for word in ("simulated", "Critical", "of running left", "tcnmabg", "macnn"))
    assert '"name":"truth"' in (tmp_path / "report.html").read_text("utf-8")
    forecasts = lifeleft.predict(lifeleft.read_all(tmp_path / "in-service"), lifeleft.load(tmp_path / "model.lifeleft"))
    assert [each.answer.state for each in forecasts] == ["critical", "healthy"]
    assert {
        each.answer.name: each.answer.action for each in lifeleft.predict(lifeleft.read_all(tmp_path / "plant"))
    } == {
        "feed-pump/drive-end": "replace",
        "conveyor": "plan_replacement",
        "feed-pump/free-end": "inspect_machine",
        "blower": "inspect_machine",
        "compressor": "check_sensor",
        "standby-pump": "none",
        "cooling-fan": "none",
    }


def test_the_demo_writes_over_nothing_of_the_users(run, tmp_path):
    (tmp_path / "model.lifeleft").write_text("mine")
    run("demo", "--out", tmp_path, status=2)
    assert (tmp_path / "model.lifeleft").read_text() == "mine"
