"""Runs a real pipeline through kfp.local, with each task in this process, which is many times quicker."""

import json
import warnings
from unittest import mock

from kfp import local
from kfp.dsl.executor import Executor
from kfp.local import config, subprocess_task_handler

from tensormill import pipelines
from tests.support import data


def run(pipeline, root, **given):
    """Returns each task's function and exit code, in order."""
    ran, failed, real_print = [], set(), print

    def run_task(full_command, env_vars=None):
        *_, source, _, executor_input, _, function = full_command
        if executor_input in failed:  # A retry, which `tensormill run` does not make either.
            return 1
        namespace = {}
        exec(source, namespace)
        try:
            with mock.patch("builtins.print", real_print):  # numba cannot be imported under kfp.local's own.
                Executor(json.loads(executor_input), namespace[function]).execute()
        except SystemExit as stop:
            ran.append((function, stop.code))
            failed.add(executor_input)
        else:
            ran.append((function, 0))
        return ran[-1][1]

    with (
        mock.patch.object(subprocess_task_handler, "run_local_subprocess", run_task),
        mock.patch.object(config.LocalExecutionConfig, "instance", None),
        mock.patch("kfp.local.orchestrator.task_executor.time"),
        mock.patch("signal.signal"),
        warnings.catch_warnings(),
        mock.patch.dict("os.environ", TENSORMILL_WORKERS="1"),
    ):
        warnings.filterwarnings("ignore", module="kfp")
        local.init(local.SubprocessRunner(use_venv=False), pipeline_root=str(root), raise_on_error=False)
        pipeline(**{name: str(value) if name.endswith("_uri") else value for name, value in given.items()})
    return ran


class Preprocess:
    def __init__(self, folder, name="out"):
        self.out, self._root = folder / name, folder / "artifacts"
        self.tasks = []

    def whole(self, pipeline=pipelines.preprocess, **given):
        """Returns the manifest, or exits as the first failed task did."""
        if "use_gpu" in pipeline.component_spec.inputs:
            given = {"use_gpu": False} | given
        ran = run(pipeline, self._root, **{"output_uri": self.out} | given)
        self.tasks = [function for function, _ in ran]
        for _, exit_code in ran:
            if exit_code:
                raise SystemExit(exit_code)
        return data.read_json(self.out / "manifest.json")
