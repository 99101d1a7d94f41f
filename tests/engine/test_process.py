import signal
import subprocess
import sys

import pytest

START = """
import signal, threading, time
from tensormill.engine.process import stop_on_sigterm
stop_on_sigterm()
"""

SIGNAL_TO_ANOTHER_THREAD = """
threading.Timer(0.2, signal.raise_signal, [signal.SIGTERM]).start()
time.sleep(600)
"""

THREAD_THAT_NEVER_ENDS = """
threading.Thread(target=time.sleep, args=[600]).start()
signal.raise_signal(signal.SIGTERM)
"""

CLEAN_UP = """
try:
    signal.raise_signal(signal.SIGTERM)
finally:
    print("cleaned up")
"""

CTRL_C_THAT_IS_CAUGHT = """
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    time.sleep(4)
"""


def run(script):
    command = [sys.executable, "-c", START + script]
    return subprocess.run(command, check=False, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("script", [SIGNAL_TO_ANOTHER_THREAD, THREAD_THAT_NEVER_ENDS], ids=["unnoticed", "held up"])
def test_nothing_keeps_a_process_alive_after_sigterm(script):
    assert run(script).returncode == 128 + signal.SIGTERM


def test_sigterm_unwinds():
    ended = run(CLEAN_UP)
    assert (ended.returncode, ended.stdout) == (128 + signal.SIGTERM, "cleaned up\n")


def test_other_signals_do_not_end_the_process():
    assert run(CTRL_C_THAT_IS_CAUGHT).returncode == 0
