"""HTML from the templates. Jinja escapes all text, so a name stays a name."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from lifeleft.data.units import spoken
from lifeleft.evaluation.findings import Findings
from lifeleft.forecast import wording
from lifeleft.report import charts, embedding, facts, plots, ranking, sparkline, tiles
from lifeleft.report.ranking import Row
from lifeleft.report.sheet import Sheet


@cache
def static(name: str) -> str:
    """A script or style sheet. A file holds them inline, and the service serves them."""
    if name == "plotly.js":
        from plotly.offline import get_plotlyjs

        return str(get_plotlyjs())
    return files(__package__).joinpath("static", name).read_text("utf-8")


def breakable(name: str) -> Markup:
    """A name that may wrap after a slash or an underscore, so that it need not in mid-word."""
    return Markup("<wbr>").join(re.split(r"(?<=[/_:\\])", name))


def environment(*loaders: BaseLoader) -> Environment:
    """For these templates, and for those of `loaders`, which may extend and import them."""
    made = Environment(
        loader=ChoiceLoader([*loaders, PackageLoader(__package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.filters |= {"spoken": spoken, "part": wording.part_name, "amount": wording.amount}
    made.filters |= {"capital": plots.capital, "breakable": breakable}
    made.globals |= {"static": static, "charts": charts, "embedding": embedding, "facts": facts, "tiles": tiles}
    made.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return made


_TEMPLATES = environment()


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(**values)


def report_page(rows: Sequence[Row], sheets: Sequence[Sheet]) -> str:
    """`sheets` are those of the first rows."""
    return render("report", rows=rows, sheets=sheets, ranking=ranking)


def summary(sheet: Sheet) -> str:
    tones = {"replace": plots.RED, "none": plots.GREEN, "learning": plots.GREY}
    colour = tones.get(facts.tone(sheet.answer), plots.AMBER)
    return render("summary", sheet=sheet, colour=colour, sparkline=sparkline.of_sheet(sheet))


def experiment_page(name: str, about: str, findings: Findings) -> str:
    return render("experiment", name=name, about=about, findings=findings)
