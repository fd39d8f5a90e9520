"""Each form with which a planner tells the service something."""

import io
import os
import time
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
from playwright.sync_api import expect

from tests.dashboard.planner import answer, dialog, drop, fill, hear, look_again, names, press, refusal
from tests.serving import START_S, levels, post_table, trend

BERLIN = ZoneInfo("Europe/Berlin")


def waveform(seed):
    """With no rate and no time."""
    np.savetxt(text := io.StringIO(), np.random.default_rng(seed).normal(size=2048), "%.4f")
    return text.getvalue()


def test_a_newcomer_gets_from_an_empty_service_to_an_answer(start, tab):
    service = start()
    tab.goto(service.address())
    expect(tab.locator("h1")).to_have_text("No bearings yet")
    press(tab, "Add a bearing")
    fill(tab, {"Name": " P-101/DE ", "Machine": "P-101", "Speed": 1480, "Designation": "6205", "Your name": "Zoë"})
    press(tab, "Add")
    hear(tab, "P-101/DE is added.")
    assert tab.url.endswith("/assets/P-101%2FDE")
    assert service.asset("P-101/DE")["settings"].items() >= {"machine": "P-101", "rpm": 1480, "bearing": "6205"}.items()
    expect(tab.locator("#journal")).to_contain_text("Zoë")

    expect(tab.locator("#first-step")).to_be_visible()
    drop(tab, {"trend.csv": trend(levels(120, 60))})
    press(tab, "Upload")
    hear(tab, "180 recordings stored.")
    expect(tab.locator(".answer")).to_contain_text("Replace it now")
    expect(tab.locator("#first-step")).to_be_hidden()
    tab.get_by_role("link", name="Fleet").click()
    expect(tab.locator(".bearing")).to_contain_text("Replace now")


def test_a_name_that_is_taken_or_cannot_be_one_adds_nothing(service, tab):
    service.add("taken", 120, 60, rpm=900)
    tab.goto(service.address())
    press(tab, "Add a bearing")
    fill(tab, {"Name": "taken ", "Speed": 3000})
    press(tab, "Add")
    expect(refusal(tab)).to_contain_text("already")
    for name in ("..", "  ", "taken/acknowledgement"):
        fill(tab, {"Name": name})
        assert not dialog(tab).locator("form").evaluate("form => form.checkValidity()")
    assert service.asset("taken")["settings"] == {"rpm": 900}


def test_a_table_of_many_bearings_adds_them_all(start, tab):
    service = start()
    tab.goto(service.address())
    example = tab.inner_text("pre")
    press(tab, "Upload a table")
    tab.set_input_files(
        "#upload [type=file]", {"name": "plant.csv", "mimeType": "text/csv", "buffer": example.encode()}
    )
    press(tab, "Upload")
    hear(tab, "2 recordings stored.")
    expect(names(tab)).to_have_text(["P-101 DE", "P-101 NDE"])
    expect(tab.locator(".group")).to_have_text("P-101")


def test_settings_are_saved_shown_again_and_removed(service, tab):
    tab.goto(service.add("set", rpm=900, notice="7d"))
    expect(tab.locator("#setup")).to_contain_text("cannot be named")
    press(tab, "Change settings")
    service.put("/api/assets/set", json={"rpm": 950})  # a colleague, while the form is open
    fill(tab, {"Rolling elements": 9, "Element (mm)": 7.94, "Pitch (mm)": 39.04, "Notice": "", "Limits": "fast"})
    dialog(tab).get_by_label("They are rollers").check()
    dialog(tab).get_by_label("Machine class").select_option("medium-rigid")
    press(tab, "Save")
    expect(refusal(tab)).to_contain_text("give a number above 0 and its unit")
    expect(dialog(tab).get_by_label("Limits")).to_be_focused()
    fill(tab, {"Limits": "7,1mm/s, 0.5g;90C"})
    press(tab, "Save")
    hear(tab, "saved")
    assert service.asset("set")["settings"] == {
        "rpm": 950,
        "geometry": "9,7.94,39.04,rollers",
        "machine-class": "medium-rigid",
        "limit": ["7,1mm/s", "0.5g", "90C"],
    }
    expect(tab.locator(".answer")).to_contain_text("0.5 g")
    expect(tab.locator("#setup")).not_to_contain_text("cannot be named")

    press(tab, "Change settings")
    for label, value in {"Speed": "950", "Pitch (mm)": "39.04", "Machine class": "medium-rigid"}.items():
        expect(dialog(tab).get_by_label(label).first).to_have_value(value)
    fill(tab, {"Rolling elements": "", "Element (mm)": "", "Pitch (mm)": "", "BPFO": 3.585, "BPFI": 5.415})
    dialog(tab).get_by_label("Machine class").select_option("")
    fill(tab, {"Limits": ""})
    press(tab, "Save")
    expect(tab.locator("#setup")).to_contain_text("3.585,5.415")
    assert service.asset("set")["settings"] == {"rpm": 950, "orders": "3.585,5.415"}


def test_a_form_that_was_open_during_an_update_is_current_when_opened_again(service, tab):
    tab.goto(service.add("shared", 0, rpm=900))
    press(tab, "Change settings")
    service.put("/api/assets/shared", json={"rpm": 950})
    look_again(tab)
    expect(tab.locator("#setup")).to_contain_text("950")
    press(tab, "Cancel")
    press(tab, "Change settings")
    expect(dialog(tab).locator("[name=rpm]")).to_have_value("950")


def test_files_with_no_time_are_not_stored_until_they_are_given_one(service, tab):
    tab.goto(service.add("route", 0))
    drop(tab, {"w10.csv": waveform(10), "w9.csv": waveform(9), "notes.pdf": "x", "trend.csv": trend(levels(3))})
    press(tab, "Upload")
    expect(refusal(tab)).to_have_text("3 files refused. 3 recordings stored.")
    expect(tab.locator(".refused li")).to_contain_text(["notes.pdf: ", "w9.csv, w10.csv: the sample rate"])
    expect(dialog(tab).get_by_label("Sample rate")).to_be_focused()
    fill(tab, {"Sample rate": 12800})
    press(tab, "Upload")
    expect(refusal(tab)).to_contain_text("2 files with no time")
    assert service.asset("route", "/recordings")["count"] == 3

    fill(tab, {"The first at": "2024-07-01T08:00", "Then every": 2})
    press(tab, "Upload")
    expect(refusal(tab)).to_have_text("1 file refused. 5 recordings stored.")
    first_s = datetime(2024, 7, 1, 8, tzinfo=BERLIN).timestamp()
    times_s = [row["time_s"] for row in service.asset("route", "/forecasts")]
    assert times_s == [START_S, START_S + 3600, START_S + 7200, first_s, first_s + 7200]
    again = service.post(f"/api/assets/route/recordings?file=w.csv&rate=12800&time={first_s}", content=waveform(9))
    assert again.json()["duplicates"] == 1  # so w9 came before w10

    fill(tab, {"The first at": "2024-08-01T08:00"})
    press(tab, "Upload")
    expect(refusal(tab)).to_have_text("1 file refused. 5 recordings stored.")
    assert service.asset("route", "/recordings")["count"] == 5


def test_files_can_be_timed_by_when_they_were_saved(service, tab, tmp_path):
    for number in (1, 2):
        (path := tmp_path / f"{'ab'[number - 1]}.csv").write_text(waveform(number))
        os.utime(path, (START_S, START_S + 86400 * number))
    tab.goto(service.add("saved", 0, rate=12800))
    press(tab, "Upload files")
    tab.set_input_files("#upload [type=file]", sorted(tmp_path.glob("*.csv")))
    press(tab, "Upload")
    dialog(tab).get_by_label("last saved").check()
    press(tab, "Upload")
    hear(tab, "2 recordings stored.")
    assert [row["time_s"] - START_S for row in service.asset("saved", "/forecasts")] == [86400, 2 * 86400]


def test_an_event_ends_a_life_which_can_still_be_seen(service, tab):
    tab.goto(service.add("worn", 120, 60))
    press(tab, "Record an event")
    dialog(tab).get_by_role("radio", name="Failed It").check()
    fill(tab, {"When": "2023-11-22T12:30", "Note": "outer race pitted", "Your name": "Ann"})
    press(tab, "Record")
    hear(tab, "recorded")
    (event,) = service.asset("worn", "/events")
    assert (event["event"], event["time"]) == ("failed", datetime(2023, 11, 22, 12, 30, tzinfo=BERLIN).timestamp())
    for words in ("Failed 2023-11-22 12:30 CET", "outer race pitted", "Recorded by Ann"):
        expect(tab.locator("#events")).to_contain_text(words)
    expect(tab.locator(".answer")).to_contain_text("Learning")

    post_table(service, "worn", trend(levels(5), start_s=START_S + 300 * 3600))
    look_again(tab)
    expect(tab.locator("#life-2")).to_contain_text("in place now")
    tab.get_by_role("link", name="Life 1", exact=True).click()
    expect(tab.locator("#earlier")).to_contain_text("ended 2023-11-22 12:30 CET (failed)")
    expect(tab.locator(".answer")).to_contain_text("Critical")
    expect(tab.locator("#actions, #mistakes")).to_have_count(0)


def test_an_event_that_lies_ahead_leaves_the_alarm_standing(service, tab):
    tab.goto(service.add("planned", 120, 60))
    press(tab, "Record an event")
    now = datetime.fromisoformat(dialog(tab).get_by_label("When").last.input_value()).replace(tzinfo=BERLIN)
    assert abs(now.timestamp() - time.time()) < 60
    dialog(tab).get_by_label("Replaced").check()
    dialog(tab).locator("[name=time]").fill(f"{now + timedelta(hours=20):%Y-%m-%dT%H:%M}")
    press(tab, "Record")
    expect(tab.locator("#events")).to_contain_text("not in force yet")
    expect(tab.locator(".answer")).to_contain_text("Replace it now")


def test_an_alarm_is_acknowledged_shelved_and_both_taken_back(service, tab):
    tab.goto(service.add("alarmed", 120, 60))
    press(tab, "Acknowledge")
    fill(tab, {"Note": "work order 4711", "Your name": "Ann"})
    press(tab, "Acknowledge")
    expect(tab.locator("#acknowledged")).to_contain_text("work order 4711")
    press(tab, "Shelve")
    expect(dialog(tab).get_by_label("Your name")).to_have_value("Ann")
    until = date.today() + timedelta(days=10)
    fill(tab, {"Until": until, "Note": "in the shutdown"})
    press(tab, "Shelve")
    expect(tab.locator("#shelved")).to_contain_text(f"until {until} 00:00")
    standing = service.asset("alarmed")
    assert standing["acknowledged"]["by"] == standing["shelved"]["by"] == "Ann"

    press(tab, "Take back: shelved")
    expect(tab.locator("#shelved")).to_be_hidden()
    press(tab, "Take back: acknowledged")
    expect(tab.locator("#acknowledged")).to_be_hidden()
    standing = service.asset("alarmed")
    assert standing["acknowledged"] is standing["shelved"] is None


def test_an_alarm_that_got_worse_while_the_form_was_open_is_not_shelved(service, tab):
    rising = levels(120, 60)
    post_table(service, "worsening", trend(rising[:145]))
    assert service.asset("worsening")["action"] not in ("none", "replace")
    tab.goto(service.address("/assets/worsening"))
    press(tab, "Shelve")
    fill(tab, {"Until": date.today() + timedelta(days=10)})
    post_table(service, "worsening", trend(rising))
    look_again(tab)
    expect(tab.locator(".answer")).to_contain_text("Replace it now")
    press(tab, "Shelve")
    expect(refusal(tab)).to_contain_text("worse")
    assert service.asset("worsening")["shelved"] is None


def test_a_model_is_trained_used_replaced_and_deleted(start, tab, model, tmp_path):
    service = start()
    service.add("pump", 120, 60)
    fan = service.add("fan", seed=1)
    tab.goto(service.address("/models"))
    press(tab, "Train a model")
    fill(tab, {"Name": "plant"})
    press(tab, "Train")
    expect(refusal(tab)).to_contain_text("record a failed event")
    service.post("/api/assets/pump/events", json={"event": "failed", "time": START_S + 180 * 3600})
    press(tab, "Train")
    hear(tab, "plant is trained on 1 failed, 0 replaced, 1 running.")

    press(tab, "Use for bearings: plant")
    fill(tab, {"For which": "fa"})
    press(tab, "Use…")
    answer(tab, "Switch 1 bearing?", "Switch")
    hear(tab, "1 bearing switched.")
    assert [service.asset(name)["settings"].get("model") for name in ("fan", "pump")] == ["plant", None]
    expect(tab.get_by_role("button", name="Delete plant")).to_have_count(0)

    model.save(tmp_path / "other.lifeleft")
    press(tab, "Upload a model")
    fill(tab, {"Name": "plant"})
    tab.set_input_files("#putModel [type=file]", tmp_path / "other.lifeleft")
    press(tab, "Upload")
    answer(tab, "Replace the model plant?", "Replace")
    expect(tab.locator("#models")).to_contain_text("Trained on 6 lives")

    tab.goto(fan)
    press(tab, "Change settings")
    expect(dialog(tab).locator("[name=model]")).to_have_value("plant")
    dialog(tab).locator("[name=model]").select_option(label="The default")
    press(tab, "Save")
    hear(tab, "saved")
    tab.goto(service.address("/models"))
    press(tab, "Delete plant")
    answer(tab, "Delete the model plant?", "Delete")
    hear(tab, "deleted")
    assert service.get("/api/models").json() == []
