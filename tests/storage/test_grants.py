"""Access that is granted on one folder, and access that is refused."""

from urllib.parse import unquote

import numpy as np
import pytest

import tensormill
from tensormill import TensormillError, storage
from tensormill.loading import Normalizer, PackedDataset, open_latents, open_mixture
from tensormill.storage.s3.store import S3Store
from tests.support import data, gcs_server
from tests.support.aws_server import refusal
from tests.support.http import Reply

QUICK = {"workers": 1, "no_report": True}


@pytest.fixture(params=["s3", "gs"])
def grant(request):
    """A function that uploads a local folder, and gives its URI. Nothing but such folders may be read or listed."""
    if request.param == "s3":
        server, root = request.getfixturevalue("aws"), "s3://fake"
        server.grants = []
    else:
        server, root = request.getfixturevalue("fake_gcs"), "gs://fake"
        server.grants, server.page_size = [], 1000

        def enforce(request, serve):
            name = unquote(request.path.partition("/o/")[2]) or request.query.get("prefix", "")
            is_granted = request.method != "GET" or name.startswith(tuple(server.grants))
            return serve() if is_granted else gcs_server.error(403, "reader does not have storage.objects.get access")

        server.fault = enforce

    def upload(folder):
        server.grants.append(f"team/{folder.name}/")
        for path in filter(lambda path: path.is_file(), folder.rglob("*")):
            server.put(f"team/{folder.name}/{path.relative_to(folder)}", path.read_bytes())
        return f"{root}/team/{folder.name}"

    return upload


def speech(folder):
    return data.speech(folder, [8, 6])


@pytest.mark.parametrize(
    ("step", "make", "options"),
    [
        ("stats", data.class_folders, {}),
        ("validate", data.class_folders, {}),
        ("validate", speech, {}),
        ("validate", data.coil, {}),
        ("pack", data.class_folders, {}),
        ("pool", speech, {"split": "train", "device": "cpu"}),
        ("shard", data.coil, {"shards": 1}),
    ],
)
def test_a_step_needs_only_its_own_folders(grant, tmp_path, step, make, options):
    source, out = grant(make(tmp_path / "in")), grant(tmp_path / "out")
    getattr(tensormill, step)(source, out, **options, **QUICK)
    assert tensormill.status(out)["state"] == "done"


def test_readers_of_outputs_need_only_those_folders(grant, tmp_path, cli):
    for seed in (0, 1):
        data.class_folders(tmp_path / f"in{seed}", seed=seed)
        tensormill.stats(tmp_path / f"in{seed}", tmp_path / f"stats{seed}", **QUICK)
    tensormill.pack(tmp_path / "in0", tmp_path / "pack", **QUICK)
    source, first, second, pack, mix = (grant(tmp_path / name) for name in ("in0", "stats0", "stats1", "pack", "mix"))
    cli("inspect", source)
    tensormill.merge([first, second], tmp_path / "merged", no_report=True)
    cli("drift", first, "--baseline", first, "--out", tmp_path / "drift", "--no-report")
    cli("mix", pack, "--out", mix, "--no-report")
    Normalizer.load(first)
    cache = {"cache_dir": tmp_path / "cache"}
    assert np.array_equal(PackedDataset(pack, **cache)[3][0], PackedDataset(tmp_path / "pack")[3][0])
    assert len(open_mixture(mix, global_batch_size=3, **cache)[0]) == 9
    assert len(open_latents([source], "train")) == 9


def test_a_folder_without_a_grant_is_not_called_empty(grant, tmp_path, cli):
    other = grant(speech(tmp_path / "in")) + "-other"
    said = cli("stats", other, "--out", tmp_path / "out", expect=1).err
    assert "access denied" in said
    assert "no identity-based policy" in said or "reader does not have" in said


@pytest.mark.parametrize("ask", ["stat", "read"])
def test_a_denied_object_that_exists_is_not_called_missing(faulty, ask):
    def deny_objects(request, serve):
        if "prefix" in request.query:
            return serve()
        return refusal(403, "AccessDenied", "no") if faulty.root.startswith("s3") else gcs_server.error(403)

    faulty.put("labels.csv", b"a,1")
    faulty.server.fault = deny_objects
    look = getattr(storage.at(faulty.root), ask)
    assert look(f"{faulty.root}/labels") is None
    with pytest.raises(TensormillError, match="access denied"):
        look(f"{faulty.root}/labels.csv")


def test_a_multi_user_kubeflows_prefixes_are_named(aws):
    aws.grants = ["private/team/"]
    with pytest.raises(TensormillError, match="minio://mlpipeline/private/NAMESPACE/"):
        S3Store().stat("minio://mlpipeline/latents")


def test_a_refused_role_keeps_the_servers_message(aws, tmp_path, monkeypatch):
    (tmp_path / "token").write_text("made-up-token")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.setenv("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/reader")
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(tmp_path / "token"))
    denial = refusal(403, "AccessDenied", "Not authorized to perform sts:AssumeRoleWithWebIdentity")
    aws.fault = lambda request, serve: Reply(403, b"<ErrorResponse>%s</ErrorResponse>" % denial.body)
    with pytest.raises(TensormillError, match=r"role was refused.*Not authorized to perform sts:") as raised:
        S3Store().stat("s3://fake/a")
    assert "s3:GetObject" not in str(raised.value)


def test_a_password_in_an_address_is_not_repeated(tmp_path, cli, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://me:hunter2@127.0.0.1:9")
    for source in ("s3://fake/in", "s3://me:hun/hunter2@fake/in", "https://127.0.0.1/in?signature=hunter2"):
        assert "hunter2" not in cli("stats", source, "--out", tmp_path / "out", expect=2).err
