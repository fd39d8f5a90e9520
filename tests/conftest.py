import os
import shutil
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest
from hypothesis import settings
from typer.testing import CliRunner

import lifeleft
from lifeleft.cli.commands import app
from lifeleft.simulation.bearings import write_simulated

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    for item in items:
        if "data" in item.fixturenames:
            item.add_marker(pytest.mark.real_data)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With LIFELEFT_COMPLETE set, only the want of a GPU excuses a test."""
    report = yield
    if report.skipped and os.environ.get("LIFELEFT_COMPLETE") and "GPU" not in report.longrepr[2]:
        report.outcome, report.longrepr = "failed", f"it must not be skipped. {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["LIFELEFT_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("LIFELEFT_DATA"):
        pytest.skip("LIFELEFT_DATA does not name the public data sets")
    return Path(os.environ["LIFELEFT_DATA"])


@pytest.fixture(scope="session")
def fleet(tmp_path_factory):
    """Four short simulated lives as folders of CSV files, under a name with a space and an accent."""
    root = tmp_path_factory.mktemp("fleet") / "usine électrique"
    for seed in range(4):
        write_simulated(lifeleft.simulate(seed, recordings=70 + 6 * seed, samples=2048), root / f"pump-{seed}")
    return root


@pytest.fixture(scope="session")
def model():
    return lifeleft.train([lifeleft.simulate(seed, samples=2048) for seed in range(10, 16)])


@pytest.fixture(scope="session")
def run():
    def invoke(*words, status=0):
        result = CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A page that may load only local files and loopback, and on which any script error fails the test."""
    opened, faults = browser.new_page(), []
    opened.on("pageerror", lambda error: faults.append(str(error)))
    opened.on("dialog", lambda dialog: (faults.append("a script ran"), dialog.dismiss()))
    opened.route(
        lambda url: not url.startswith(("file:", "http://127.0.0.1:")),
        lambda route: (faults.append(route.request.url), route.abort()),
    )
    yield opened
    opened.close()
    assert not faults
