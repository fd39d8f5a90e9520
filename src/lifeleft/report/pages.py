"""HTML from the templates. Jinja escapes all text, so a name stays a name."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined

from lifeleft.data.units import spoken
from lifeleft.evaluation.findings import Findings
from lifeleft.forecast import wording
from lifeleft.forecast.results import Answer
from lifeleft.report import charts, facts
from lifeleft.report.sheet import Sheet


@cache
def static(name: str) -> str:
    """A script or style sheet. A file holds them inline, and the service serves them."""
    if name == "plotly.js":
        from plotly.offline import get_plotlyjs

        return str(get_plotlyjs())
    return files(__package__).joinpath("static", name).read_text("utf-8")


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
    made.filters |= {"spoken": spoken, "part": wording.part_name}
    made.globals |= {"static": static, "charts": charts, "details": wording.details, "facts": facts}
    made.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return made


_TEMPLATES = environment()


def render(template: str, *, served: bool = False, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(served=served, **values)


def report_page(answers: Sequence[Answer], sheets: Sequence[Sheet]) -> str:
    return render("report", answers=answers, sheets=sheets)


def experiment_page(name: str, about: str, findings: Findings) -> str:
    return render("experiment", name=name, about=about, findings=findings)
