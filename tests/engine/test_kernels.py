import os
import subprocess
import sys

SCRIPT = """
import sys
import numpy as np
from tensormill.engine.compiled import kernel

@kernel
def doubled(values):
    return np.zeros(len(values)) + 2 * values

print(doubled(np.arange(3.0)).tolist(), "numba.np.arraymath" in sys.modules)
"""


def test_a_cached_kernel_runs_without_loading_the_compiler(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    runs = [subprocess.check_output([sys.executable, script], env=environment, text=True) for _ in range(2)]
    assert runs == ["[0.0, 2.0, 4.0] True\n", "[0.0, 2.0, 4.0] False\n"]
