import argparse
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Bench

USUAL = (
    "stats",
    "stats:memory",
    "scale:rerun",
    "scale:work",
    "scale:model",
    "drift",
    "tables",
    "tables:memory",
    "horizon",
    "gcs",
    "s3",
    "encode",
    "encode:text",
    "encode:pictures",
    "pool",
    "pca",
    "shard",
    "validate",
    "validate:rerun",
    "validate:samples_within_files",
    "packing",
    "packing:more",
    "loading",
    "text_to_image",
    "sampler",
    "streaming",
)
EXTRA = (
    "encode:cuda",
    "pool:cuda",
    "kmeans",
    "kmeans:large",
    "kmeans:cuda",
    "pca:cuda",
    "pca:growth",
    "scale:planner",
    "stats:growth",
    "pool:growth",
    "shard:growth",
    "validate:growth",
    "loading:growth",
    "text_to_image:growth",
)
_BYTECODE = "import compileall, tensormill; compileall.compile_dir(tensormill.__path__[0], quiet=1)"
"""An installed package has it. An editable one is compiled at every start, if Python may not save it."""

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Run tensormill beside its baselines.")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(USUAL)}; also: {' '.join(EXTRA)}")
parser.add_argument("--scale", type=float, default=1.0, help="multiplies each dataset's size")
parser.add_argument("--repeat", type=int, default=3, help="runs of each command; the median is shown")
parser.add_argument("--folder", type=Path, help="for the data, and kept; by default a temporary one")
parser.add_argument("--no-baselines", action="store_true", help="leave out the slow original algorithms")
parser.add_argument(
    "--against",
    metavar="PYTHON",
    help="also run tensormill's commands from this Python's installation, and fail if ours are over 10%% slower",
)
options = parser.parse_args()
if options.against and not shutil.which(options.against):
    parser.error(f"--against: {options.against} is not a program")
if unknown := set(options.names) - {*USUAL, *EXTRA}:
    parser.error(f"unknown benchmark: {', '.join(sorted(unknown))}")

folder = options.folder or Path(tempfile.mkdtemp(prefix="tensormill-bench-"))
bench = Bench(folder.absolute(), options.scale, options.repeat, not options.no_baselines, options.against)
try:
    for python in filter(None, (sys.executable, options.against)):
        subprocess.run([python, "-c", _BYTECODE], check=True)
        subprocess.run([python, "-m", "tensormill.deploy.warm"], check=True)
    for name in options.names or USUAL:
        module, _, case = name.partition(":")
        run = getattr(import_module(f"benchmarks.{module}"), case or "speed")
        run(bench)
finally:
    if not options.folder:
        shutil.rmtree(folder)
if bench.slower:
    sys.exit("\n".join([f"\nOver 10% slower than {options.against}:", *bench.slower]))
