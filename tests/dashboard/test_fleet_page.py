"""Finding one's way in the fleet."""

import csv

import pytest
from playwright.sync_api import expect

from lifeleft.service.dashboard.fleet_page import ROWS
from tests.dashboard.conftest import started
from tests.dashboard.planner import fill, look_again, names, press
from tests.firefox import firefox
from tests.serving import START_S, eventually, levels, post_table, trend


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    with started(tmp_path_factory.mktemp("plant")) as service:
        service.add("P-2/NDE", machine="P-2")
        service.add("P-2/DE", 120, 60, machine="P-2")
        service.add("P-10/DE", machine="P-10")
        post_table(service, "dead", trend([*levels(), *[0] * 73]))
        rows = "".join(f"spare {number},{START_S},1\n" for number in range(ROWS))
        service.post("/api/recordings?file=spares.csv", content=f"bearing,time,rms (g)\n{rows}").raise_for_status()
        eventually(lambda: not service.get("/health").json()["due"])
        yield service


def test_what_needs_action_comes_first_with_its_machine_and_a_dead_sensor_ranks_high(plant, tab):
    tab.goto(plant.address())
    assert names(tab).all_inner_texts()[:3] == ["P-2/DE", "P-2/NDE", "dead"]
    assert tab.locator(".bearing .action").all_inner_texts()[:3] == ["Replace now", "No action", "Check the sensor"]
    expect(tab.locator(".bearing").nth(2).locator(".healthy")).to_have_count(0)
    expect(tab).to_have_title("(2) Fleet · lifeleft")
    expect(names(tab)).to_have_count(ROWS)
    tab.get_by_role("link", name="Next").click()
    expect(names(tab)).to_have_count(4)
    expect(tab.locator("#shown")).to_contain_text("101 to 104 of 104")


def test_it_is_searched_filtered_sorted_and_exported(plant, tab):
    tab.goto(plant.address("/?page=2"))
    tab.keyboard.press("/")
    tab.keyboard.type("p- /de")
    expect(names(tab)).to_have_text(["P-2/DE", "P-10/DE"])
    expect(tab.get_by_label("Find")).to_be_focused()
    tab.get_by_label("Find").fill("")
    tab.locator("[name=action]").select_option(label="Needs action")
    expect(names(tab)).to_have_text(["P-2/DE", "dead"])
    tab.locator("[name=sort]").select_option(label="Name")
    by_name = [each["name"] for each in plant.get("/api/assets?needs_action=true&sort=name").json()]
    expect(tab.locator("#export")).to_have_attribute(
        "href", "/api/assets?sort=name&needs_action=True&grouped=True&format=csv"
    )
    expect(names(tab)).to_have_text(by_name)
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Export CSV").click()
    with download.value.path().open(encoding="utf-8-sig") as exported:
        assert [row["name"] for row in csv.DictReader(exported)] == by_name

    tab.locator("[name=state]").select_option(label="Critical")
    expect(names(tab)).to_have_text(["P-2/DE"])
    tab.reload()
    expect(tab.locator("[name=state]")).to_have_value("critical")
    tab.get_by_role("link", name="P-2", exact=True).click()
    expect(names(tab)).to_have_text(["P-2/DE", "P-2/NDE"])
    tab.locator("[name=group]").select_option(label="Nothing")
    expect(tab.locator(".group")).to_have_count(0)
    tab.get_by_label("Find").fill("no such")
    expect(tab.locator("#shown")).to_contain_text("No bearing matches on P-2")


def test_an_alarm_is_acknowledged_from_its_row_by_keyboard_alone(service, tab):
    service.add("keyed", 120, 60)
    tab.goto(service.address("/?find=keyed"))
    names(tab).focus()
    for key in ("Tab", "Enter", "o", "k", "Tab", "A", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator(".bearing .handling")).to_contain_text("Acknowledged")
    assert service.asset("keyed")["acknowledged"].items() >= {"by": "A", "note": "ok"}.items()
    assert tab.locator(".bearing").evaluate("row => row.contains(document.activeElement)")


def test_a_shelved_alarm_ranks_below_what_needs_action(service, tab):
    for name in ("shelf a", "shelf b"):
        address = service.add(name, 120, 60)
    service.put("/api/assets/shelf a/shelf", json={"until": service.asset("shelf a")["received_s"] + 86400})
    tab.goto(address)
    press(tab, "Acknowledge")
    fill(tab, {"Note": "seen"})
    press(tab, "Acknowledge")
    expect(tab.locator("#acknowledged")).to_be_visible()
    tab.goto(service.address("/?find=shelf"))
    expect(names(tab)).to_have_text(["shelf b", "shelf a"])
    expect(tab.locator(".bearing .handling")).to_contain_text(["Acknowledged", "Shelved until"])
    service.delete("/api/assets/shelf a/shelf")
    look_again(tab)
    expect(names(tab)).to_have_text(["shelf a", "shelf b"])


def test_it_works_in_firefox(service, tmp_path):
    service.add("fox a")
    service.add("fox b")
    listed = "[...document.querySelectorAll('.bearing > th a')].map((each) => each.textContent)"
    with firefox(tmp_path) as fox:
        fox.goto(service.address())
        fox.type("[name=find]", "fox")
        eventually(lambda: fox.evaluate(listed) == ["fox a", "fox b"])
        fox.evaluate("document.querySelectorAll('.bearing > th a')[1].focus()")
        post_table(service, "fox b", trend(levels(120, 60)))
        eventually(lambda: fox.evaluate(listed) == ["fox b", "fox a"])
        assert fox.evaluate("document.activeElement.textContent") == "fox b"
        assert fox.evaluate("document.documentElement.scrollWidth <= innerWidth")

        fox.click(".bearing button")
        fox.type("dialog[open] textarea", "seen in Firefox")
        fox.click("dialog[open] .primary")
        assert eventually(lambda: service.asset("fox b")["acknowledged"])["note"] == "seen in Firefox"
        fox.goto(service.address("/assets/fox b"))
        assert fox.find(".js-plotly-plot")
        assert "seen in Firefox" in fox.text("#acknowledged")
