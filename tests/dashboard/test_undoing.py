"""Each form that takes something back, and that it asks first."""

import pytest
from playwright.sync_api import expect

import lifeleft
from tests.dashboard.planner import answer, dialog, fill, hear, look_again, press, refusal
from tests.serving import START_S, levels, post_table, send, trend


def test_withdrawing_an_event_brings_the_alarm_back_on_both_pages(service, tab):
    address = service.add("mistaken", 120, 60)
    service.post("/api/assets/mistaken/events", json={"event": "replaced", "time": START_S + 180 * 3600 + 0.25})
    tab.goto(address)
    expect(tab.locator(".answer")).to_contain_text("Learning")
    press(tab, "Withdraw the event: Replaced")
    expect(tab.locator("#confirm [value=no]")).to_be_focused()
    tab.keyboard.press("Enter")
    expect(tab.locator("#confirm")).to_be_hidden()
    assert len(service.asset("mistaken", "/events")) == 1

    press(tab, "Withdraw the event: Replaced")
    answer(tab, "Withdraw this event?", "Withdraw")
    expect(tab.locator(".answer")).to_contain_text("Critical")
    expect(tab.locator("#events ul")).to_be_focused()
    tab.goto(service.address("/?find=mistaken"))
    expect(tab.locator(".bearing .state")).to_have_text("critical")
    expect(tab.locator(".bearing .action")).to_have_text("Replace now")


def test_recordings_are_counted_before_they_are_withdrawn(service, tab):
    tab.goto(service.add("spoilt", 120, 60))
    press(tab, "Withdraw recordings")
    fill(tab, {"From": "2020-01-01T00:00", "To": "2020-02-01T00:00"})
    press(tab, "Withdraw…")
    expect(refusal(tab)).to_have_text("It has no recording between those times.")
    press(tab, "Cancel")

    press(tab, "Withdraw recordings")
    fill(tab, {"From": "2023-11-19T23:13:20"})  # the 121st, in Berlin
    press(tab, "Withdraw…")
    answer(tab, "Withdraw 60 recordings?", "Cancel")
    assert service.asset("spoilt", "/recordings")["count"] == 180
    press(tab, "Withdraw…")
    expect(tab.locator("#confirm")).to_contain_text("from 2023-11-19 23:13:20 CET to 2023-11-22 10:13:20 CET")
    answer(tab, "Withdraw 60 recordings?", "Withdraw")
    hear(tab, "60 recordings withdrawn.")
    expect(tab.locator(".answer")).to_contain_text("Healthy")


@pytest.mark.parametrize(
    "last_s",
    [1_698_543_000.5, 7200],
    ids=["in the hour that Berlin has twice", "with no dates"],
)
def test_the_latest_recording_is_offered_for_withdrawal(service, tab, last_s):
    rows = "".join(f"{last_s - 3600 * hours},1.{hours}\n" for hours in (2, 1, 0))
    post_table(service, f"latest {last_s}", f"time_s,rms (g)\n{rows}").raise_for_status()
    tab.goto(service.address(f"/assets/latest {last_s}"))
    press(tab, "Withdraw recordings")
    press(tab, "Withdraw…")
    answer(tab, "Withdraw 1 recording?", "Withdraw")
    hear(tab, "withdrawn")
    assert service.asset(f"latest {last_s}", "/recordings")["last_s"] == last_s - 3600


def test_a_wrong_unit_is_corrected_once(service, tab):
    post_table(service, "misread", trend(levels(), column="rms"), unit="g")
    before = service.asset("misread")["level"]
    tab.goto(service.address("/assets/misread"))
    press(tab, "Correct a rate or unit")
    press(tab, "Correct…")
    expect(refusal(tab)).to_contain_text("Give the true")
    fill(tab, {"True unit": "m/s2"})
    dialog(tab).locator("form").evaluate("form => { form.requestSubmit(); form.requestSubmit(); }")
    expect(tab.locator("#confirm")).to_contain_text("in m/s2, not g. So are files still to come.")
    answer(tab, "Correct 120 recordings?", "Correct")
    hear(tab, "120 recordings corrected.")
    assert service.asset("misread")["level"] == pytest.approx(before / 9.80665, 1e-3)


def test_a_wrong_rate_is_corrected_up_to_a_time(service, tab):
    for recording in lifeleft.simulate(fault=None, recordings=3, samples=2048):
        send(service, "too fast", recording)
    tab.goto(service.address("/assets/too fast"))
    press(tab, "Correct a rate or unit")
    fill(tab, {"True sample rate": 6400, "To (": "2023-11-15T00:13:20"})
    press(tab, "Correct…")
    answer(tab, "Correct 2 recordings?", "Correct")
    expect(tab.locator("#journal")).to_contain_text("rate 6400 Hz")
    assert service.asset("too fast")["settings"] == {}


def test_a_bearing_is_renamed_and_then_deleted(service, tab):
    service.add("other", 0)
    tab.goto(service.add("tpyo", 5))
    press(tab, "Rename")
    fill(tab, {"New name": "other"})
    press(tab, "Rename")
    expect(refusal(tab)).to_contain_text("already")
    fill(tab, {"New name": "F-7/NDE #2?  100%"})
    press(tab, "Rename")
    hear(tab, "tpyo is now F-7/NDE #2? 100%.")
    expect(tab.locator("#journal")).to_contain_text("it was tpyo")

    press(tab, "Delete this bearing")
    expect(tab.locator("#confirm")).to_contain_text("Its 5 recordings")
    tab.keyboard.press("Escape")
    assert service.asset("F-7/NDE #2? 100%", "/recordings")["count"] == 5
    press(tab, "Delete this bearing")
    answer(tab, "Delete F-7/NDE #2? 100%?", "Delete")
    hear(tab, "is deleted")
    assert service.get("/api/assets?find=F-7").json() == []


def test_a_page_whose_bearing_was_deleted_says_so_and_does_not_bring_it_back(service, tab):
    tab.goto(service.add("doomed", 5))
    press(tab, "Change settings")
    service.delete("/api/assets/doomed")
    look_again(tab)
    expect(tab.locator("#stale")).to_contain_text("renamed, deleted")
    fill(tab, {"Speed": 1000})
    press(tab, "Save")
    expect(refusal(tab)).to_contain_text("no asset")
    assert tab.reload().status == 404
    expect(tab.locator("h1")).to_have_text("Not found")
