import os
import sys
from importlib import import_module

GROUPS = (
    "verdicts",
    "diagnosis",
    "report",
    "dashboard",
    "kernels",
    "embeddings",
    "training",
    "pipeline",
    "tables",
    "scheduling",
    "startup",
    "service",
    "survey",
)

# One thread each, for us and for the peers. It must be set before they are imported.
for variable in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{variable}_NUM_THREADS"] = "1"
os.environ["POLARS_MAX_THREADS"] = "1"

if unknown := set(sys.argv[1:]) - set(GROUPS):
    sys.exit(f"no benchmark {', '.join(unknown)}; there are {', '.join(GROUPS)}")
if not os.environ.get("LIFELEFT_DATA"):
    print("LIFELEFT_DATA does not name the public data sets, so simulated recordings stand in for them.")
for group in sys.argv[1:] or GROUPS:
    print(f"\n{group}", flush=True)
    import_module(f"benchmarks.{group}").run()
