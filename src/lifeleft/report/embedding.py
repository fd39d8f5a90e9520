"""A chart as a page holds it: with a key in HTML, and without the times that it shares with the others."""

import html
from typing import Any, NamedTuple

from lifeleft.report.plots import Chart

_DASHES = {"dot": "dotted", "dash": "dashed", "dashdot": "dashed"}


class Entry(NamedTuple):
    """Of a key. It wraps like text, where Plotly's legend would take half of a narrow chart."""

    id: str
    """The name of its traces or shapes, as Plotly has it."""
    colour: str
    look: str
    """A CSS border style, "dot", "ring" or "area"."""

    @property
    def name(self) -> str:
        return html.unescape(self.id)


def key_of(chart: Chart) -> list[Entry]:
    entries = []
    for each in (*chart["data"], *chart["layout"].get("shapes", ())):
        if each.get("name") and each.get("showlegend", True) and chart["layout"].get("showlegend", True):
            name, line, marker = each["name"], each.get("line", {}), each.get("marker", {})
            if "fillcolor" in each:
                entries.append(Entry(name, each["fillcolor"], "area"))
            elif each.get("mode") == "markers":
                entries.append(Entry(name, marker["color"], "ring" if "symbol" in marker else "dot"))
            else:
                entries.append(Entry(name, line["color"], _DASHES.get(line.get("dash"), "solid")))
    return entries


def packed(chart: Chart, times: list[Any], times_id: str) -> Chart:
    """A trace over `times` names the element that holds them, and the page's script puts them back."""
    traces = [each | {"x": {"shared": times_id}} if each.get("x") is times else each for each in chart["data"]]
    return {"data": traces, "layout": chart["layout"] | {"showlegend": False}}
