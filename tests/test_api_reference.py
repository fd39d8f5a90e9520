"""Every public name has typed, named parameters, and a docstring that explains each."""

import inspect
import re
from dataclasses import fields, is_dataclass
from types import FunctionType, MethodType
from typing import Unpack, get_origin

import pytest

import lifeleft
from lifeleft.data.options import ReadOptions

_INTERNAL = {"with_options", "assess", "advance", "parse", "of", "named", "from_key"}


def public():
    for module in (lifeleft, lifeleft.dsp, lifeleft.health):
        for name in module.__all__:
            value = getattr(module, name)
            if inspect.isfunction(value):
                yield pytest.param(value, id=name)
            elif inspect.isclass(value):
                if "__init__" in vars(value) and not is_dataclass(value):
                    yield pytest.param(value, id=name)
                for member in vars(value).keys() - _INTERNAL:
                    method = None if member.startswith("_") else getattr(value, member)
                    if isinstance(method, FunctionType | MethodType) and method.__module__.startswith("lifeleft"):
                        yield pytest.param(method, id=f"{name}.{member}")


@pytest.mark.parametrize("function", sorted(public(), key=lambda each: each.id))
def test_its_parameters_are_typed_and_documented(function):
    text = inspect.getdoc(function) or ""
    listed = re.findall(r"^(\*{0,2}\w+(?:, \w+)*)(?: :.*)?\n {4}", text, re.M)
    documented = {name.lstrip("*") for names in listed for name in names.split(", ")}
    assert text
    for name, parameter in inspect.signature(function).parameters.items():
        if name != "self":
            assert name in documented
            assert parameter.annotation is not parameter.empty
            assert parameter.kind != parameter.VAR_KEYWORD or get_origin(parameter.annotation) is Unpack


def test_the_keywords_are_the_reading_options():
    assert list(lifeleft.ReadingOptions.__annotations__) == [each.name for each in fields(ReadOptions)]
