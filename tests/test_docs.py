"""The manual's examples run, its other commands parse, and its reference is whole."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from typer.main import get_command

import lifeleft
from lifeleft.cli.commands import app
from lifeleft.forecast import METHODS

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
COMMANDS = get_command(app).commands


def examples(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.M | re.S))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


@pytest.fixture(scope="module")
def demo(run, tmp_path_factory):
    run("demo", "--out", folder := tmp_path_factory.mktemp("docs") / "lifeleft-demo")
    return folder


@pytest.mark.parametrize(
    ("page", "language"),
    [(page, language) for page in PAGES for language in ("sh", "python") if examples(page, language)],
    ids=lambda each: getattr(each, "name", each),
)
def test_the_examples_run(page, language, demo, tmp_path):
    script = re.sub(r"\b8000\b", free_port(), examples(page, language)).replace("8786", free_port())
    if language == "sh" and not (shutil.which("bash") and shutil.which("curl")):
        pytest.skip("the shell examples need bash and curl")
    shutil.copytree(demo, tmp_path / demo.name)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    # The shell outlives its script, so that what the script started can be found and stopped.
    words = ["bash", "-ec", f"trap 'echo ended $?; read' EXIT\n{script}"]
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(
            words if language == "sh" else [sys.executable, "-c", f"{script}\nprint('ended 0')"],
            cwd=tmp_path,
            env=os.environ | {"PATH": path, "no_proxy": "*"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        ) as process,
    ):
        ending = next((found[1] for line in process.stdout if (found := re.search(r"ended (\d+)$", line))), None)
        for child in psutil.Process(process.pid).children(recursive=True):
            child.kill()
    assert ending == "0", (tmp_path / "log").read_text()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "lifeleft " in examples(page, "console")], ids=lambda p: p.name
)
def test_the_commands_that_need_other_data_parse(page):
    for line in re.findall(r"^lifeleft (.*)", examples(page, "console").replace("\\\n", ""), re.M):
        name, *words = shlex.split(line, comments=True)
        assert COMMANDS[name].make_context(name, words).params


def test_the_links_lead_somewhere():
    for page, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / file).resolve() if file else page
            assert target.exists(), f"{page.name}: {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", PAGES[target], re.M)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], f"{page.name}: {anchor}"


def test_the_reference_names_everything():
    options = {flag for command in COMMANDS.values() for each in command.params for flag in each.opts if "--" in flag}
    functions = {name for module in (lifeleft.dsp, lifeleft.health) for name in module.__all__ if name.islower()}
    wanted = {*COMMANDS, *options, *lifeleft.__all__, *functions, *METHODS}
    text = "".join(PAGES[ROOT / f"docs/{name}.md"] for name in ("reference", "methods", "papers"))
    assert not {name for name in wanted if not re.search(rf"[`.]{name}[` ]", text)}
