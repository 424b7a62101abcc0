"""`make bench`: genlake beside its peers and its floors, one benchmark after another."""

import subprocess
import sys

from benchmarks.workload import STARTER
from lake import settings

prasada = (folder := settings.data_dir()) and folder / "prasada2013/items.csv"
items = str(prasada if prasada and prasada.exists() else STARTER)
print(f"Items: {items}", flush=True)
failed = [
    name
    for name, *arguments in (
        ["peers", items],
        ["served", items],
        ["scores"],
        ["masked"],
        ["participants"],
        ["inference"],
        ["precision"],
        ["products"],
        ["hybrids"],
        ["explanations"],
        ["interventions"],
        ["pipeline", items],
        ["commands"],
        ["edits", items],
        ["report"],
        ["analyses"],
        ["writes"],
        ["stale_statistics"],
        ["conditions"],
        ["queries"],
        ["power", "time"],
    )
    if subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *arguments])
]
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
