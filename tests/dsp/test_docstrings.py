"""The papers' building blocks document every parameter, and their examples run."""

import doctest
import inspect
import re

import pytest

from lifeleft import dsp, health

MODULES = "beetles", "denoising", "entropy", "resonance", "signals", "statistics", "variational", "wavelets"
PUBLIC = [getattr(health, name) for name in health.__all__] + [
    each
    for name in dsp.__all__
    if inspect.isfunction(each := getattr(dsp, name))
    and each.__module__.rpartition(".")[2] in MODULES
    and name != "spectral_kurtosis"
]


@pytest.mark.parametrize("public", PUBLIC, ids=lambda each: each.__name__)
def test_the_parameters_are_documented_and_the_example_runs(public):
    section = inspect.getdoc(public).partition("Parameters\n----------\n")[2].partition("\n\n")[0]
    named = [name for line in re.findall(r"^(\w.*?) : ", section, re.M) for name in line.split(", ")]
    assert named == list(inspect.signature(public).parameters)
    example = doctest.DocTestParser().get_doctest(public.__doc__, vars(inspect.getmodule(public)).copy(), "", None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted > failed == 0
