"""What holds of every page: updates, times, warnings, users' text, tokens and small screens."""

import base64
import random
import shlex

import pytest
from playwright.sync_api import expect

from lifeleft.data.events import KINDS
from lifeleft.errors import StoreError
from lifeleft.fleet.store import messages, standings
from lifeleft.service.bodies import Settings
from lifeleft.service.dashboard import forms
from tests.dashboard.planner import dialog, fill, hear, look_again, names, press
from tests.serving import START_S, client_of, eventually, levels, post_table, trend


def test_focus_and_selection_stay_while_the_fleet_updates_by_itself(service, tab):
    for name in ("live a", "live b", "live c"):
        service.add(name)
    tab.goto(service.address("/?find=live"))
    names(tab).nth(2).focus()
    names(tab).nth(2).evaluate("link => getSelection().selectAllChildren(link)")
    post_table(service, "live c", trend(levels(120, 60)))
    expect(names(tab)).to_have_text(["live c", "live a", "live b"])
    expect(names(tab).first).to_be_focused()
    assert tab.evaluate("getSelection().toString()") == "live c"

    service.delete("/api/assets/live c")
    look_again(tab)
    expect(names(tab)).to_have_count(2)
    assert tab.evaluate("document.activeElement.closest('table') !== null")


def test_a_patched_list_equals_the_fresh_one_and_keeps_what_is_in_use(service, tab):
    rng = random.Random(0)

    def listed():
        rng.shuffle(keys := [0, *rng.sample(range(1, 9), rng.randrange(8))])
        return "".join(f'<p id="k{k}"><a href="#" title="{rng.randrange(2)}">{k}</a></p>{"x" * (k % 2)}' for k in keys)

    cases = [[listed(), listed()] for _ in range(200)]
    tab.goto(service.address("/docs"))
    failed = tab.evaluate(
        """async (cases) => {
            const { patch } = await import("/static/patch.js");
            const [old, fresh] = [document.createElement("div"), document.createElement("div")];
            document.body.replaceChildren(old);
            return cases.filter(([before, after]) => {
                [old.innerHTML, fresh.innerHTML] = [before, after];
                const link = old.querySelector("#k0 a");
                link.focus();
                patch(old, fresh);
                return old.innerHTML !== after || document.activeElement !== link;
            });
        }""",
        cases,
    )
    assert failed == []


def test_zoom_and_a_half_filled_form_stay_while_recordings_arrive(service, charted):
    charted.goto(service.add("zoomed"))
    chart = charted.locator(".chart").first
    chart.scroll_into_view_if_needed()
    area = chart.locator(".nsewdrag").first.bounding_box()
    whole = chart.evaluate("chart => chart.layout.xaxis.range")
    charted.mouse.move(area["x"] + 0.3 * area["width"], area["y"] + 0.3 * area["height"])
    charted.mouse.down()
    charted.mouse.move(area["x"] + 0.6 * area["width"], area["y"] + 0.6 * area["height"], steps=3)
    charted.mouse.up()
    zoomed, drawn = chart.evaluate("chart => [chart.layout.xaxis.range, JSON.stringify(chart.data)]")
    assert zoomed != whole
    press(charted, "Record an event")
    fill(charted, {"Note": "half a thou"})

    post_table(service, "zoomed", trend(levels(125)[120:], start_s=START_S + 120 * 3600))
    look_again(charted)
    expect(charted.locator("#lives")).to_contain_text("125 recordings")
    assert chart.evaluate("chart => JSON.stringify(chart.data)") != drawn
    assert chart.evaluate("chart => chart.layout.xaxis.range") == zoomed
    expect(dialog(charted).get_by_label("Note")).to_have_value("half a thou")
    expect(dialog(charted).get_by_label("Note")).to_be_focused()


def test_times_name_their_zone_with_or_without_the_script(service, tab):
    service.add("timed", 1)
    assert "2023-11-14 22:13 UTC" in service.get("/?find=timed").text
    tab.goto(service.address("/?find=timed"))
    expect(tab.locator(".as-of time")).to_have_text("2023-11-14 23:13 CET")
    post_table(service, "timed", "time,rms (g)\n2024-07-01T10:00:00Z,1\n")
    service.asset("timed")
    look_again(tab)
    expect(tab.locator(".as-of time")).to_have_text("2024-07-01 12:00 CEST")


def test_a_service_that_is_paused_or_gone_gets_a_warning_until_it_is_back(start, tab):
    service = start()
    tab.clock.install()
    tab.goto(service.add("watched", 1))
    service.paused = True
    tab.clock.run_for(9000)
    expect(tab.locator("#stale")).to_contain_text("The service does not answer. What you see is from")
    tab.mouse.wheel(0, 2000)
    expect(tab.locator("#stale")).to_be_in_viewport()
    service.paused = False
    expect(tab.locator("#stale")).to_be_hidden()

    press(tab, "Change settings")
    fill(tab, {"Speed": 1000})
    tab.context.set_offline(True)
    press(tab, "Save")
    expect(dialog(tab).locator(".problem")).to_contain_text("does not answer")
    expect(tab.locator("#stale")).to_be_visible()
    tab.context.set_offline(False)
    press(tab, "Save")
    hear(tab, "saved")
    expect(tab.locator("#stale")).to_be_hidden()


def test_a_job_that_fails_is_named(tmp_path):
    def unmounted(stop):
        raise StoreError("the folder is gone")

    with client_of(tmp_path, more={"folder": unmounted}) as client:
        eventually(lambda: client.get("/health").json()["status"] == "failing")
        assert "cannot do all its work (folder)" in client.get("/").text


def test_silence_and_what_was_not_taken_or_cannot_be_forecast_are_shown(tmp_path):
    client = client_of(tmp_path)
    database = client.fleet.database
    post_table(client, "quiet", trend(levels()))
    client.get("/api/assets/quiet")
    messages.list_problem(database, "folder", "<b>.csv", "it is cut off")
    with database.transaction():
        standings.put(database, client.fleet.find("quiet").id, received_s=START_S, problem="its model is gone")
    for sort in forms.ORDERS:
        fleet = client.get("/", params={"sort": sort}).text
        for words in (">silent<", "Check the sensor", "its model is gone", "&lt;b&gt;.csv</b>: it is cut off"):
            assert words in fleet
    bearing = client.get("/assets/quiet").text
    for words in ("Nothing has arrived since", "Check the sensor", "It cannot be forecast: its model is gone"):
        assert words in bearing
    assert client.get("/assets/quiet?life=2").status_code == 404


def test_users_text_stays_text_and_every_page_fits_a_phone(service, charted):
    """The fixture fails on any script that runs, and on any request to elsewhere."""
    text = "\"'><img src=x onerror=alert(1)></script>" + "W" * 50
    address = service.add(text, 120, 60, machine=text, bearing=text)
    api = address.replace("/assets/", "/api/assets/")
    service.post(f"{api}/events", json={"event": "greased", "time": START_S, "by": text, "note": text})
    service.put(f"{api}/acknowledgement", json={"by": text, "note": text})
    charted.set_viewport_size({"width": 380, "height": 700})
    fits = "document.documentElement.scrollWidth <= 380 && !document.querySelector('img[src=x]')"
    for path in ("/?find=onerror", "/models", "/docs", f"{address}x", address):
        charted.goto(service.address(path))
        assert charted.evaluate(fits), path
    for part in ("h1", "#events", "#acknowledged", "#setup", "#journal"):
        expect(charted.locator(part)).to_contain_text(text)
    for label in ("Shelve", "Upload files", "Record an event", "Change settings", "Rename", "Delete this bearing"):
        press(charted, label)
        assert dialog(charted).evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth"), label
        assert charted.evaluate(fits), label
        press(charted, "Cancel")
    unlabelled = (
        "[...document.querySelectorAll('input, select, textarea')].filter((each) => !each.labels?.length).length"
    )
    assert charted.evaluate(unlabelled) == 0


def test_a_read_only_token_sees_no_control_that_it_cannot_use(start, tab):
    service = start(token="full-rights-token-1", read_token="read-only-token-22")

    def sign_in(user, token):
        tab.set_extra_http_headers({"Authorization": f"Basic {base64.b64encode(f'{user}:{token}'.encode()).decode()}"})

    sign_in("Bob", "read-only-token-22")
    tab.goto(service.address())
    expect(tab.locator("main")).to_contain_text("takes the token with full rights")
    address = service.add("guarded", 120, 60)
    service.post("/api/assets/guarded/events", json={"event": "greased", "time": START_S})
    for path in ("/", "/models", address):
        tab.goto(service.address(path))
        expect(tab.locator("nav").first).to_contain_text("read only")
        expect(tab.locator("[data-act], dialog, [href='#mistakes']")).to_have_count(0)
    expect(tab.locator(".answer")).to_contain_text("Replace it now")

    sign_in("Ann", "full-rights-token-1")
    tab.reload()
    press(tab, "Acknowledge")
    expect(dialog(tab).get_by_label("Your name")).to_have_count(0)
    press(tab, "Acknowledge")
    expect(tab.locator("#acknowledged")).to_contain_text("Ann")


@pytest.mark.parametrize("path", ["/", "/models", "/assets/polled"])
def test_an_unchanged_page_is_not_sent_again(tmp_path, path):
    client = client_of(tmp_path)
    post_table(client, "polled", trend(levels(3)))
    client.get("/api/assets/polled")
    revision = client.get(path).text.partition('data-revision="')[2][:16]
    assert client.get(path, params={"unless": revision}).status_code == 204
    client.put("/api/assets/polled/name", json={"name": "other"})
    client.put("/api/assets/polled", json={})
    assert client.get(path, params={"unless": revision}).status_code == 200


def test_static_files_are_compressed_and_sent_once(service):
    first = service.get("/static/dashboard.css")
    assert first.headers["content-encoding"] == "gzip"
    assert first.text == service.get("/static/dashboard.css", headers={"Accept-Encoding": "identity"}).text
    assert service.get("/static/dashboard.css", headers={"If-None-Match": first.headers["etag"]}).status_code == 304
    assert service.get("/static/..%2Fforms.py").status_code == 404


def test_the_forms_offer_every_setting_and_event():
    assert forms.SETTINGS.keys() == Settings.model_fields.keys()
    assert forms.EVENTS.keys() == set(KINDS)


def test_each_route_has_an_example_that_the_service_understands(start, tab):
    service = start()
    tab.goto(service.address("/docs"))
    routes = sum(map(len, service.get("/openapi.json").json()["paths"].values()))
    expect(tab.locator(".route:has(pre)")).to_have_count(routes)
    for example in tab.locator("pre").all_inner_texts():
        _, *words = shlex.split(example)
        (url,) = (word for word in words if word.startswith(service.address()))
        options = dict(zip(*[iter(word for word in words if word != url)] * 2, strict=True))
        if "plant.lifeleft" in example:
            continue
        service.delete("/api/assets/pump7"), service.delete("/api/assets/P-101/DE")
        service.put("/api/assets/pump7", json={})
        table = "bearing,time,rms (g)\nfan3,2024-01-31T14:00:00Z,1\n"
        reply = service.request(
            options.get("-X", "GET"),
            url,
            content=table if "--data-binary" in options else options.get("-d"),
            headers=dict([options["-H"].split(": ")]) if "-H" in options else {},
        )
        # There may be nothing for it to act on, but it is never malformed.
        assert reply.is_success or reply.status_code in (404, 409), (example, reply.text)
