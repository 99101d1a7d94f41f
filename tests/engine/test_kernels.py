import os
import subprocess
import sys

SCRIPT = """
import numpy as np
from tensormill.engine.kernels import kernel

@kernel
def doubled(values):
    return np.zeros(len(values)) + 2 * values

print(doubled(np.arange(3.0)).tolist())
"""


def test_an_image_uses_the_kernels_that_it_was_built_with(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "scratch").mkdir()
    image = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    image |= {"TENSORMILL_KERNELS": f"{tmp_path}/kernels", "TMPDIR": f"{tmp_path}/scratch", "NUMBA_DEBUG_CACHE": "1"}
    build = image | {"NUMBA_CACHE_DIR": f"{tmp_path}/kernels"}
    assert "data saved" in subprocess.check_output([sys.executable, script], env=build, text=True)
    said = subprocess.check_output([sys.executable, script], env=image, text=True)
    assert f"data loaded from '{tmp_path}/scratch/" in said
    assert "data saved" not in said
    assert said.endswith("[0.0, 2.0, 4.0]\n")
