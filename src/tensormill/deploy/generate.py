"""The committed YAML, which is what users load. Run from the repository's root, this module rewrites it."""

import sys
from collections.abc import Iterator
from pathlib import Path

from tensormill import components, pipelines
from tensormill.deploy.cluster import Cluster
from tensormill.deploy.compiler import render


def generated() -> Iterator[tuple[Path, str]]:
    for name in pipelines.__all__:
        yield Path("pipelines", "compiled", f"{name}.yaml"), render(getattr(pipelines, name), Cluster())
    for name in components.__all__:
        yield Path("components", name, f"{name}.yaml"), render(getattr(components, name), Cluster())


def committed(root: Path) -> list[Path]:
    return [*root.glob("pipelines/compiled/*.yaml"), *root.glob("components/*/*.yaml")]


if __name__ == "__main__":
    if not Path("pipelines", "compiled").is_dir():
        sys.exit("Run this from the root of tensormill's repository.")
    files = dict(generated())
    for path in committed(Path()):
        path.unlink()
    for path, text in files.items():
        path.write_text(text)
