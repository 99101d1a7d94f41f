"""`compile` replaces only what it compiled."""

import pytest
from kfp import compiler, dsl
from kfp.components import load_component_from_file


@pytest.mark.parametrize("target", ["kfp", "argo"])
def test_its_own_file_is_replaced_until_it_is_edited(tmp_path, cli, target):
    (out := tmp_path / "out.yaml").touch()  # As mktemp leaves it.
    for image in ("r/cpu:1", "r/cpu:2"):
        cli("compile", "mixing", "--out", out, "--target", target, "--image", image)
        out.write_bytes(out.read_bytes().replace(b"\n", b"\r\n"))
    assert "r/cpu:2" in out.read_text()
    for edited in (out.read_text().replace("r/cpu:2", "r/cpu:3"), out.read_text() + "# Mine.\n"):
        out.write_text(edited)
        assert "will not be overwritten" in cli("compile", "mixing", "--out", out, expect=2).err
        assert out.read_text() == edited


def test_the_users_files_are_kept(tmp_path, cli):
    @dsl.component(base_image="python:3.11")
    def theirs():
        pass

    (tmp_path / "c.yaml").write_text("pvc: datasets\n")
    (tmp_path / "weights.bin").write_bytes(bytes(range(256)))
    compiler.Compiler().compile(theirs, str(tmp_path / "theirs.yaml"))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for out in [*before, tmp_path]:
        cli("compile", "mixing", "--cluster", tmp_path / "c.yaml", "--out", out, expect=2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_kfp_loads_the_sealed_file(tmp_path, cli):
    cli("compile", "mixing", "--out", tmp_path / "out.yaml")
    assert load_component_from_file(str(tmp_path / "out.yaml")).description.startswith("Record a weighted mixture")
