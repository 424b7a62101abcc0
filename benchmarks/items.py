"""How the item builder's time and memory grow: a file's sentences against a tenth of them.

Run it as `python -m benchmarks.items FILE`.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ingest.item_files import read_item_file


def measure(sentences: list[str], folder: Path) -> tuple[float, float]:
    """Seconds and peak gigabytes of `genlake items build`, start-up included."""
    (folder / "in.txt").write_text("\n".join(sentences), "utf-8")
    genlake = Path(sys.executable).with_name("genlake")
    started = time.perf_counter()
    process = subprocess.Popen(
        [genlake, "items", "build", folder / "in.txt", "--out", folder / "out.csv", "--force"],
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("the build failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - started, usage.ru_maxrss * unit / 1e9


def main() -> None:
    sentences = [entry.item.sentence for entry in read_item_file(Path(sys.argv[1]), {}).entries]
    with tempfile.TemporaryDirectory() as folder:
        measure(sentences[:10], Path(folder))  # any download happens here
        sizes = {"start-up": sentences[:10], "a tenth": sentences[::10], "all": sentences}
        seconds = {}
        for name, some in sizes.items():
            seconds[name], gigabytes = measure(some, Path(folder))
            print(f"{name}: {len(some):,} sentences, {seconds[name]:.0f} s, {gigabytes:.2f} GB")
    start, tenth, whole = seconds.values()
    net = (whole - start) / (tenth - start)
    print(f"all against a tenth: {whole / tenth:.1f} times, or {net:.1f} without start-up")


if __name__ == "__main__":
    main()
