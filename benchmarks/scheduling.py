"""Our `parallel.map` against plain joblib, on two cores, in fresh processes, on work that holds the GIL."""

from benchmarks.harness import process, report

WORK = """
import lifeleft
from lifeleft.features import EntropyFeatures, measure

life = lifeleft.simulate(recordings={count}, samples=4096)
features = EntropyFeatures().prepared([life])
parts = [life[first : first + 32] for first in range(0, len(life), 32)]


def work(part):
    return measure(part, features).rows


"""
OURS = "with lifeleft.using(2):\n    list(lifeleft.parallel.map(work, parts, processes=True))"
JOBLIB = "import joblib\njoblib.Parallel(2)(joblib.delayed(work)(part) for part in parts)"


def run() -> None:
    for count in (64, 2048):
        ours, theirs = (
            min(process("-c", WORK.format(count=count) + way, LIFELEFT_CACHE="/dev/null")[0] for _ in range(2))
            for way in ("import lifeleft.parallel\n" + OURS, JOBLIB)
        )
        report(f"{count} recordings, times as fast as joblib.Parallel", theirs / ours, note=f"{ours:.1f} s")
