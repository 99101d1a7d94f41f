"""Runs a script under the real torchrun, on loopback. The ranks are forked, so that torch is imported only once."""

import multiprocessing
import os
import signal
import socket
import sys
import time
from contextlib import contextmanager, suppress

_CONTEXT = multiprocessing.get_context("forkserver")
_PRELOADED = ["torch.distributed.run", "torch._dynamo", "torchdata.stateful_dataloader", "accelerate", "lightning"]
_PATIENCE_SECONDS = 300


def _launch(log, ranks, script, arguments):
    import torch
    from torch.distributed import TCPStore, run

    os.setsid()
    with open(log, "w") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)
    multiprocessing.set_start_method("fork", force=True)
    sys.path.insert(0, os.path.dirname(script))
    # torchrun's own store would listen on every address. It shares a server that already has its port.
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    store = TCPStore("127.0.0.1", port, is_master=True, multi_tenant=True, master_listen_fd=listener.detach())
    flags = f"--nproc-per-node={ranks} --master-addr=127.0.0.1 --local-addr=127.0.0.1 --master-port={store.port}"
    run.main([*flags.split(), "--start-method=fork", "--run-path", script, *arguments])


@contextmanager
def started(script, *arguments, ranks, log):
    """The launcher's process. On leaving, it is killed with its ranks and their workers, as a lost machine's are."""
    _CONTEXT.set_forkserver_preload(_PRELOADED)
    process = _CONTEXT.Process(target=_launch, args=(log, ranks, str(script), list(map(str, arguments))))
    process.start()
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.join()


def run(script, *arguments, ranks, log):
    with started(script, *arguments, ranks=ranks, log=log) as process:
        process.join(_PATIENCE_SECONDS)
        assert process.exitcode == 0, log.read_text()


def kill_after(text, script, *arguments, ranks, log):
    """Kill the run as soon as it has printed `text`."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    log.write_text("")
    with started(script, *arguments, ranks=ranks, log=log) as process:
        while text not in log.read_text():
            assert process.is_alive(), log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.005)
