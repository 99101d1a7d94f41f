import argparse
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Bench

USUAL = ("stats", "stats:memory", "gcs", "pool", "shard", "validate", "loading")
EXTRA = ("pool:cuda", "stats:growth", "pool:growth", "shard:growth", "validate:growth", "loading:growth")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Run tensormill beside its baselines.")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(USUAL)}; also: {' '.join(EXTRA)}")
parser.add_argument("--scale", type=float, default=1.0, help="multiplies each dataset's size")
parser.add_argument("--repeat", type=int, default=3, help="runs of each command; the median is shown")
parser.add_argument("--folder", type=Path, help="for the data, and kept; by default a temporary one")
options = parser.parse_args()
if unknown := set(options.names) - {*USUAL, *EXTRA}:
    parser.error(f"unknown benchmark: {', '.join(sorted(unknown))}")

folder = options.folder or Path(tempfile.mkdtemp(prefix="tensormill-bench-"))
try:
    subprocess.run([sys.executable, "-m", "tensormill.deploy.warm"], check=True)
    for name in options.names or USUAL:
        module, _, case = name.partition(":")
        run = getattr(import_module(f"benchmarks.{module}"), case or "speed")
        run(Bench(folder.absolute(), options.scale, options.repeat))
finally:
    if not options.folder:
        shutil.rmtree(folder)
