"""The pieces of a figure, as Plotly's plain dictionaries, which need no import of Plotly to build."""

import html
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Chart = dict[str, Any]

BLUE, GREY, INK, AMBER, RED, PURPLE, GREEN = "#1f5fa8", "#7b8591", "#1c2430", "#b86e00", "#c0262d", "#7a3db8", "#0b8065"
PART_COLOURS = {
    "outer_race": RED,
    "inner_race": PURPLE,
    "rolling_element": GREEN,
    "cage": AMBER,
    "bearing_family": GREY,
}
LOG_AXIS = {"type": "log", "tickformat": ",~r"}
"""Its ticks read as plain numbers, at any zoom."""
FROM_ZERO = {"rangemode": "tozero"}


def text(words: str) -> str:
    """Plotly reads tags in its labels, so a user's text is escaped."""
    return html.escape(words, quote=False)


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def plain(values: ArrayLike, figures: int = 5) -> list[Any]:
    """As short as JSON allows, with None for what is not finite."""
    array = np.asarray(values)
    if array.dtype.kind != "f":
        return [text(each) if isinstance(each, str) else each for each in array.tolist()]
    if array.ndim > 1:
        return [plain(row, figures) for row in array]
    return [float(f"{value:.{figures}g}") if abs(value) < np.inf else None for value in array.tolist()]


def extremes(values: np.ndarray, stretches: int) -> np.ndarray:
    """The places of the lowest and the highest value in each stretch, in order: an outline that loses no peak."""
    size = -(-len(values) // stretches)
    blocks = np.pad(values, (0, -len(values) % size), constant_values=np.nan).reshape(-1, size)
    known = ~np.isnan(blocks)
    pairs = [np.where(known, blocks, np.inf).argmin(axis=1), np.where(known, blocks, -np.inf).argmax(axis=1)]
    return (np.sort(pairs, axis=0) + size * np.arange(len(blocks))).T.ravel()


def peaks(values: np.ndarray, most: int) -> np.ndarray:
    """The place of the highest value in each stretch, so that a spectrum drawn with fewer points keeps its lines."""
    size = -(-len(values) // most)
    blocks = np.pad(values, (0, -len(values) % size), constant_values=-np.inf).reshape(-1, size)
    return blocks.argmax(axis=1) + size * np.arange(len(blocks))


def line(name: str, x: Any, y: ArrayLike, colour: str | None = None, width: float = 1.6, **more: Any) -> Chart:
    """A list `x` is taken as it is."""
    style = {"width": width, **({"color": colour} if colour else {}), **more.pop("line", {})}
    places = {} if x is None else {"x": x if isinstance(x, list) else plain(x, 6)}
    return {"type": "scatter", "mode": "lines", "name": text(name), **places, "y": plain(y), "line": style, **more}


def upright(x: Any, colour: str, dash: str = "dot", width: float = 1.2, **more: Any) -> Chart:
    """A line over the whole height."""
    place = {"x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper"}
    return {"type": "line", **place, "line": {"color": colour, "width": width, "dash": dash}, **more}


def named_once(shapes: list[Chart]) -> list[Chart]:
    """With one entry in the legend for the shapes of each name."""
    first = {shape["name"]: shape for shape in reversed(shapes)}
    return [shape | {"legendgroup": shape["name"], "showlegend": first[shape["name"]] is shape} for shape in shapes]


def chart(
    traces: list[Chart], x_title: str, y_title: str, *, x: Chart | None = None, y: Chart | None = None, **layout: Any
) -> Chart:
    axis = {"gridcolor": "#e8ebef", "zeroline": False, "automargin": True, "exponentformat": "none"}
    legend = {"orientation": "h", "y": 1, "yref": "container", "yanchor": "top", "x": 0, "traceorder": "normal"}
    return {
        "data": traces,
        "layout": {
            "xaxis": {"title": {"text": text(x_title), "standoff": 6, "font": {"size": 12}}, **axis, **(x or {})},
            "yaxis": {"title": {"text": text(y_title), "standoff": 6, "font": {"size": 12}}, **axis, **(y or {})},
            "margin": {"l": 50, "r": 14, "t": 12, "b": 40},
            "legend": legend | {"font": {"size": 11}, "bgcolor": "rgba(0,0,0,0)"},
            "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
            "hoverlabel": {"namelength": -1},
            "plot_bgcolor": "white",
            **layout,
        },
    }
