"""How often the diagnosis is right, on simulated pumps and on the public rigs."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

import lifeleft
from benchmarks.harness import report
from lifeleft.data.geometry import CATALOGUE, Geometry
from lifeleft.data.history import Asset, History
from lifeleft.simulation.machines import MACHINE_FAULTS, simulate_pump

SEEDS = range(300, 308)  # none of which a rule was set on
PARTS = ("outer_race", "inner_race", "rolling_element")
# Of about the proportions of a 6205, a 6312, an NU 316 and a 22220.
BEARINGS = (CATALOGUE["6205"], Geometry(8, 22.2, 95), Geometry(14, 22, 127), Geometry(19, 19, 143, 9))
ALARMS = ["degrading", "critical"]


def blind(history: History, speed_error: float = 0.0) -> History:
    log = history.log.copy()
    log["rpm"] *= 1 + speed_error
    return replace(history, log=log, asset=Asset())


def tally(what: str, found: list[tuple[str, str]], least: float | None = None) -> None:
    """Of pairs of a verdict and the truth."""
    counts = Counter("right" if a == b else "unnamed" if a in ("none", "inconclusive") else "wrong" for a, b in found)
    note = f"{counts['right']} of {len(found)}, {counts['wrong']} wrong"
    report(what, 100 * counts["right"] / len(found), least=least, unit="%", note=note)


def pumps(kind: str) -> None:
    named, alarmed, on_top = [], 0, []
    for fault in MACHINE_FAULTS:
        for seed in SEEDS:
            options = {"machine_fault": fault, "kind": kind, "recordings": 30, "geometry": BEARINGS[seed % 4]}
            forecast = lifeleft.predict(blind(simulate_pump(seed, **options), 0.02))[0]
            named.append(("+".join(forecast.answer.machine_faults) or "none", fault))
            alarmed += forecast.table["state"].is_in(ALARMS).any()
            answer = lifeleft.predict(blind(simulate_pump(seed, bearing_fault=PARTS[seed % 3], **options), 0.02))[
                0
            ].answer
            on_top.append(answer.state in ALARMS)
    tally(f"Simulated pumps, {kind}: machine fault named", named, 90)
    report("  sound bearings alarmed", alarmed, unit="", note=f"of {len(named)}")
    report("  a bearing fault on top alarmed", sum(on_top), unit="", note=f"of {len(on_top)}")


def run_ups(tachometer: bool) -> None:
    found = []
    for seed in range(SEEDS.start, SEEDS.start + 30):
        options = {"run_up": 0.3, "tachometer": tachometer, "samples": 25600, "geometry": BEARINGS[seed % 4]}
        pump = simulate_pump(seed, bearing_fault=PARTS[seed % 3], speed_error=0.03, **options)
        found.append((lifeleft.diagnose(pump[-6:-5]).fault, PARTS[seed % 3]))
    tally(f"A simulated run-up of 30%, {'with a' if tachometer else 'with no'} tachometer: part named", found)


def rigs(root: Path) -> None:
    cwru = lifeleft.read_all(root / "cwru", rpm=1797, bearing="6205")
    parts = {"O": "outer_race", "I": "inner_race", "B": "rolling_element"}
    sets = {
        "CWRU races": [(each, parts[each.name[0]]) for each in cwru if each.name[0] in "OI"],
        "CWRU balls": [(each, parts["B"]) for each in cwru if each.name[0] == "B"],
        "XJTU-SY, last third": [
            (life[row : row + 1], parts["O"])
            for life in lifeleft.read_all(root / "xjtu")
            for row in range(2 * len(life) // 3, len(life), 2)
        ],
    }
    ims = lifeleft.read(root / "ims/2nd_test")
    sets["IMS test 2, from recording 545"] = [(ims[row : row + 1], parts["O"]) for row in range(544, 982, 6)]
    for name, cases in sets.items():
        tally(f"{name}, with the geometry", [(lifeleft.diagnose(each).fault, part) for each, part in cases])
        for error in (0.03, -0.03):
            found = [(lifeleft.diagnose(blind(each, error)).fault, part) for each, part in cases]
            tally(f"  with none, and the speed {error:+.0%} off", found)


def run() -> None:
    for kind in ("waveform", "velocity spectrum"):
        pumps(kind)
    for tachometer in (True, False):
        run_ups(tachometer)
    if root := os.environ.get("LIFELEFT_DATA"):
        rigs(Path(root))
