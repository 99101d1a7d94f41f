import re
import subprocess
import sys

import pytest

from tensormill.cli.step_commands import STEP_COMMANDS
from tests.support import data


def flat(text):
    return " ".join(text.split())


@pytest.mark.parametrize("command", ["", *STEP_COMMANDS, "inspect", "status", "run", "compile", "submit", "demo"])
def test_help_is_in_the_users_terms(cli, command):
    shown = cli(*command.split(), "-h").out
    assert shown == cli(*command.split(), "--help").out
    assert f"Usage: tensormill {command}" in shown
    assert not re.search(r"<(str|list|int|float)|\d{8}|\[(default|required)|[a-z]\.\.\.\n", shown)


@pytest.mark.parametrize(
    "arguments",
    [
        ("run", "pooling", "--help"),
        ("run", "-h", "--param", "workers=2", "pooling"),
        ("submit", "pooling", "-h"),
        ("submit", data.REPOSITORY / "pipelines/compiled/pooling.yaml", "-h"),
        ("compile", "pooling-component", "-h"),
    ],
)
def test_help_lists_the_pipelines_parameters(cli, arguments):
    shown = flat(cli(*arguments).out)
    assert "input_uri=URI Sequences of features" in shown
    assert (
        "split=TEXT Splits to pool, comma-separated, or all. A dataset without splits needs none. Default: train."
        in shown
    )
    assert "Default: 1GiB." in shown
    assert "It changes no result. Default: 1." in shown


def test_help_says_which_options_can_be_repeated(cli):
    options = re.split(r"\n  (?=--)", cli("stats", "-h").out)
    repeated = {text.split()[0] for text in options if "Repeat it" in flat(text)}
    assert repeated == {"--key", "--name", "--exclude", "--export", "--split"}


def test_help_on_an_unknown_pipeline_lists_the_known_ones(cli):
    assert "preprocess" in cli("run", "stats", "-h", expect=2).err


def test_help_on_a_pipeline_does_not_import_kfp():
    script = (
        "import sys; from tensormill.cli.main import execute; execute(['run', 'preprocess', '-h'])\n"
        "print('kfp' in sys.modules)"
    )
    shown = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "latents_uri=URI" in shown
    assert shown.endswith("False\n")


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--split=", "--split: give at least one value."),
        ("--split=..", "--split: '..' is not a plain name."),
        ("--pooling=sample", "which keeps a random frame, is not offered. Give mean or max."),
    ],
)
def test_a_refused_value_gets_one_plain_line(tmp_path, cli, option, message):
    (line,) = cli("pool", tmp_path, "--out", tmp_path / "out", option, expect=2).err.splitlines()
    assert line.endswith(message)


def test_a_required_parameter_comes_first(cli):
    listed = flat(cli("run", "sharding", "-h").out).partition("NAME=VALUE:")[2]
    assert re.match(r" input_uri=URI [^=]* Required\. shards=N [^=]* Required\.", listed)
