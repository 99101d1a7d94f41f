"""The three recipes in examples/ train from two bucketed sources on two ranks, are killed, and resume."""

import re
import shutil

import pytest
import torch

import tensormill
from tests.support import data, torchrun

pytestmark = pytest.mark.slow
STEPS = 100


@pytest.fixture(scope="module")
def mixture(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    shapes = {"photos": [(4, 8, 8)] * 20 + [(4, 6, 10)] * 14 + [(4, 4, 4)] * 3, "drawings": [(4, 8, 8), (4, 10, 6)] * 9}
    packs = [
        tensormill.pack(data.captioned(folder / "in" / name, shapes[name]), folder / name, workers=1, no_report=True)
        for name in shapes
    ]
    return tensormill.mix(packs, folder / "mixture", weights=[3, 1], bucket_by="latents", no_report=True)


def logged_losses(log):
    return {int(step): float(loss) for step, loss in re.findall(r"step (\d+): loss ([\d.]+)", log.read_text())}


@pytest.mark.parametrize(("recipe", "other_ranks"), [("ddp", 4), ("lightning", 1), ("accelerate", 1)])
def test_a_killed_run_ends_with_the_weights_of_an_unbroken_one(recipe, other_ranks, mixture, tmp_path):
    script, log = data.REPOSITORY / f"examples/train_{recipe}.py", tmp_path / "log"

    def finish(name, ranks):
        torchrun.run(script, mixture, tmp_path / name, "--steps", STEPS, ranks=ranks, log=log)
        return torch.load(tmp_path / name / "weights.pt"), logged_losses(log)

    unbroken, losses = finish("unbroken", 2)
    assert losses[STEPS] < 0.8 * losses[10]

    torchrun.kill_after("step 20:", script, mixture, tmp_path / "broken", "--steps", STEPS, ranks=2, log=log)
    assert not (tmp_path / "broken/weights.pt").exists()
    shutil.copytree(tmp_path / "broken", tmp_path / "moved")

    resumed, losses = finish("broken", 2)
    assert 10 < min(losses) < STEPS
    torch.testing.assert_close(resumed, unbroken, rtol=0, atol=0)

    # The same global batches give the same gradients, up to the order in which they are summed.
    moved, losses = finish("moved", other_ranks)
    assert 10 < min(losses) < STEPS
    torch.testing.assert_close(moved, unbroken, rtol=0, atol=1e-5)
