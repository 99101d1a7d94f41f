"""Runs a KFP Python component under plain Argo, by doing the little that KFP's launcher does for it.

tensormill's images run this module. For any other image, this file's text goes into the workflow, so it may use
only the standard library, and no doubled braces.
Each input arrives in an environment variable. Artifacts are small references, and travel as parameters too.
"""

import json
import os
import pathlib
import signal
import subprocess
import sys
import tempfile
from typing import Any

VARIABLE = "TENSORMILL_PLAIN_ARGO"
"""Tells the task that its artifacts vanish with its pod."""


def main() -> int:
    interface, *command = sys.argv[1:]
    wanted = json.loads(interface)
    scratch = pathlib.Path(tempfile.mkdtemp())

    def artifact(name: str, title: str) -> dict[str, Any]:
        return {
            "artifacts": [{"name": name, "uri": str(scratch / name), "type": {"schemaTitle": title}, "metadata": {}}]
        }

    values = {}
    for name, kind in wanted["parameters"].items():
        text = os.environ["INPUT_" + name]
        try:
            values[name] = text if kind == "STRING" else json.loads(text.lower() if kind == "BOOLEAN" else text)
        except ValueError:
            print(f"error: {name}: {text!r} is not a {kind.lower()}.", file=sys.stderr)
            return 2
    for name in wanted["inputs"]:
        (scratch / name).write_text(os.environ["INPUT_" + name])
    inputs = {
        "parameterValues": values,
        "artifacts": {n: artifact(n, t) for n, t in wanted["inputs"].items()},
    }
    outputs = {
        "parameters": {name: {"outputFile": str(scratch / name)} for name in wanted["returns"]},
        "artifacts": {name: artifact(name, title) for name, title in wanted["outputs"].items()},
        "outputFile": str(scratch / "executor-output.json"),
    }
    executor_input = json.dumps({"inputs": inputs, "outputs": outputs})
    os.environ[VARIABLE] = "true"
    child = subprocess.Popen(
        [executor_input if part == "EXECUTOR_INPUT" else part for part in command], start_new_session=True
    )
    signal.signal(signal.SIGTERM, lambda number, _: os.killpg(child.pid, number))
    if code := child.wait():
        return code if code > 0 else 128 - code
    result = scratch / "executor-output.json"
    returned = json.loads(result.read_text()).get("parameterValues", {}) if result.exists() else {}
    folder = pathlib.Path(os.environ["OUTPUTS"])
    folder.mkdir(parents=True, exist_ok=True)
    for name in wanted["passed_on"]:
        value = returned[name] if name in returned else (scratch / name).read_text()
        (folder / name).write_text(value if isinstance(value, str) else json.dumps(value))
    return 0


if __name__ == "__main__":
    sys.exit(main())
