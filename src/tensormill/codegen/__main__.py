"""Run from the repository's root, this rewrites the generated source."""

import sys
from pathlib import Path

from tensormill.codegen import options_page, sources

if not Path("pipelines", "compiled").is_dir():
    sys.exit("Run this from the root of tensormill's repository.")
for render in (sources.of_steps, sources.of_preprocess, options_page.page):
    for path, text in render().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
