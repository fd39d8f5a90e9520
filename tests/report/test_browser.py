"""The report as browsers show it."""

from dataclasses import replace

import pytest

import lifeleft
from lifeleft.simulation.plant import simulate_log, simulate_route
from tests.firefox import firefox

HOSTILE = "</script><img src=x onerror=alert(1)>"
LEVEL = "#bearing-1-level-chart"
X_RANGE = f"document.querySelector('{LEVEL}')._fullLayout.xaxis.range.join()"


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    route, steady = replace(simulate_route(2, failing=True), name=HOSTILE, machine=HOSTILE), simulate_log(0, days=20)
    columns = {each._replace(direction=HOSTILE): values for each, values in steady.table.items()}
    steady = replace(steady, name="paper_machine_3/dryer_section/cylinder_41_drive_end", table=columns)
    lifeleft.write_report(lifeleft.predict(route), folder / "route.html")
    lifeleft.write_report(lifeleft.predict([steady, simulate_log(1, days=200, failing=True)]), folder / "fleet.html")
    lifeleft.write_report(lifeleft.predict(steady), folder / "steady.html")
    return {path.stem: path.as_uri() for path in folder.iterdir()}


def test_a_phone_shows_the_answer_first_and_paper_gets_every_figure_legibly(reports, page):
    page.set_viewport_size({"width": 380, "height": 740})
    page.goto(reports["route"])
    assert page.inner_text("h1").startswith(HOSTILE)
    box = page.locator(".facts").bounding_box()
    assert box["y"] + box["height"] < 740
    page.wait_for_selector(f"{LEVEL} .scatterlayer .trace")
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".grid .js-plotly-plot").count() == page.locator(".grid .chart").count() >= 10
    assert not page.locator("details .js-plotly-plot").count()
    heights = page.locator(".chart text").evaluate_all(
        """all => all.filter(text => text.textContent).map(
            text => parseFloat(text.style.fontSize) * Math.hypot(text.getCTM().a, text.getCTM().b))"""
    )
    assert min(heights) > 10.9


def test_names_wrap_between_their_words(reports, page):
    page.set_viewport_size({"width": 768, "height": 900})
    page.goto(reports["fleet"])
    for width in (768, 380):
        page.set_viewport_size({"width": width, "height": 900})
        lines = page.locator(".ranking td a").last.evaluate(
            """link => [...link.childNodes].filter(node => node.data).map(word => {
                const range = new Range(); range.selectNode(word); return range.getClientRects().length })"""
        )
        assert lines == [1] * 9


def test_a_steady_level_has_axis_numbers_and_an_update_keeps_the_zoom(reports, page):
    page.goto(reports["steady"])
    ticks = page.locator(f"{LEVEL} .ytick text")
    ticks.first.wait_for()
    whole, before, box = page.evaluate(X_RANGE), ticks.all_text_contents(), page.locator(LEVEL).bounding_box()
    page.mouse.move(box["x"] + 300, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 500, box["y"] + 140, steps=3)
    page.mouse.up()
    page.wait_for_function(f"{X_RANGE} != '{whole}'")
    zoomed = page.evaluate(X_RANGE)
    assert len(set(before)) >= 3 <= len(set(ticks.all_text_contents()))
    assert ticks.all_text_contents() != before
    page.locator(LEVEL).evaluate(
        """chart => { const figure = JSON.parse(chart.nextElementSibling.textContent);
            figure.data[0].y[0] = 99; figure.layout.xaxis.range[1] = "2040-01-01"; lifeleft.update(chart, figure) }"""
    )
    assert page.locator(LEVEL).evaluate("chart => chart.data[0].y[0]") == 99
    assert page.evaluate(X_RANGE) == zoomed
    page.click("#bearing-1-level .key button[value=baseline]")
    assert page.locator(LEVEL).evaluate("chart => chart.data[1].visible") is False
    page.click("#bearing-1-level .reset")
    assert "2040-01-01" in page.evaluate(X_RANGE)


def test_a_swipe_scrolls_until_zoom_is_tapped(reports, browser):
    with browser.new_context(viewport={"width": 380, "height": 740}, has_touch=True, is_mobile=True) as phone:
        page = phone.new_page()
        page.goto(reports["steady"])
        page.locator("#bearing-1-level").evaluate("figure => figure.scrollIntoView({block: 'center'})")
        page.wait_for_selector(f"{LEVEL} .scatterlayer .trace")
        top = page.evaluate("scrollY")
        whole, device = page.evaluate(X_RANGE), phone.new_cdp_session(page)

        def swipe():
            box = page.locator(LEVEL).bounding_box()
            for kind, step in [("touchStart", 0), *(("touchMove", step) for step in range(1, 6)), ("touchEnd", None)]:
                points = [] if step is None else [{"x": 150 + 12 * step, "y": box["y"] + 170 - 25 * step}]
                device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

        page.tap("#bearing-1-level .zoom")
        swipe()
        page.wait_for_function(f"{X_RANGE} != '{whole}'")
        assert page.evaluate("scrollY") == top
        page.tap("#bearing-1-level .reset")
        swipe()
        page.wait_for_function(f"scrollY > {top + 50}")
        assert page.evaluate(X_RANGE) == whole


def test_firefox_draws_the_figures_and_opens_a_trend(reports, tmp_path):
    with firefox(tmp_path) as fox:
        fox.goto(reports["route"])
        fox.find(f"{LEVEL} .scatterlayer .trace")
        assert fox.text("h1").startswith(HOSTILE)
        fox.click("details.indicator summary")
        fox.find("details.indicator .scatterlayer .trace")
        fox.evaluate("document.getElementById('bearing-1-waterfall').scrollIntoView()")
        fox.find("#bearing-1-waterfall .heatmaplayer image")
