"""No secret reaches a compiled pipeline or a message, and a Kubernetes secret reaches the tasks."""

import numpy as np
import pytest
import yaml
from kfp import dsl, kubernetes

from tensormill import UsageError
from tensormill.deploy import Cluster
from tensormill.deploy.compiler import for_kfp, render
from tensormill.deploy.spec import Spec, find
from tests.support import data

SECRET = "Hunter2Hunter2Hunter2"
FROM_A_SECRET = {"HF_TOKEN": {"secret": "hub", "key": "token"}, "HUB_TOKEN": {"secret": "hub", "key": "token"}}


@pytest.mark.parametrize(
    "text",
    [
        *(f"env: {{{name}: X}}" for name in ("AWS_SESSION_TOKEN", "WANDB_API_KEY", "PGPASSWORD", "dbPass")),
        "env: {AWS_SECRET_ACCESS_KEY: /X}",
        "env: {HTTPS_PROXY: 'http://me:X@proxy:3128'}",
        "env: {HTTPS_PROXY: 'me:X@proxy:3128'}",
        "env: {DATABASE: 'postgres://me:a/X@db/main'}",
        "env: {REPOSITORY: 'https://X@git.example.com/a'}",
        "env: {BLOB: 'https://example.com/a?sv=1&sig=X'}",
        "env: {STORE: 'AccountName=a;AccountKey=X'}",
        """env: {GOOGLE: '{"private_key": "X"}'}""",
        "env: {HUB: hf_X}",
        "annotations: {hook: 'Bearer X'}",
        "s3_endpoint: http://me:X@minio:9000",
        # These are wrong in other ways, whose messages must not repeat the value either.
        "env: [A=X]",
        "env: {TOKEN=X}",
        "env: [{name: TOKEN, value: X}]",
        "env: {A: '{{X'}",
        "env: {A: *X}",
        "secret_env: {TOKEN: X}",
        "s3_secret: X",
    ],
)
def test_a_secret_is_refused_and_not_repeated(tmp_path, text):
    (tmp_path / "c.yaml").write_text(text.replace("X", SECRET).replace(f"PRO{SECRET}Y", "PROXY"))
    with pytest.raises(UsageError) as raised:
        Cluster.load(str(tmp_path / "c.yaml"))
    assert SECRET not in str(raised.value)


def test_the_refusal_names_the_variable_and_the_cure():
    with pytest.raises(ValueError, match=r"env\.HF_TOKEN: .*secret_env") as raised:
        Cluster(env={"HF_TOKEN": SECRET})
    assert SECRET not in str(raised.value)


def test_ordinary_settings_pass():
    variables = {
        "HTTPS_PROXY": "http://proxy.example.com:3128",
        "TOKENIZERS_PARALLELISM": "false",
        "MAX_TOKENS": "512",
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
        "AWS_WEB_IDENTITY_TOKEN_FILE": "/var/run/Token",
        "AWS_ROLE_ARN": "arn:aws:iam::123456789012:role/reader",
        "GOOGLE_APPLICATION_CREDENTIALS": "/keys/google",
        "OWNER": "team@example.com",
    }
    assert Cluster(env=variables, image=f"tensormill:1@sha256:{'0' * 64}").env == variables


def test_kfp_gets_what_kfp_kubernetes_writes():
    @dsl.component(base_image="python:3.11")
    def train():
        pass

    @dsl.pipeline
    def by_hand():
        task = train()
        for name in FROM_A_SECRET:
            kubernetes.use_secret_as_env(task, "hub", {"token": name})

    ours = for_kfp(train, Cluster(secret_env=FROM_A_SECRET)).pod("exec-train")["secretAsEnv"]
    assert ours[:2] == Spec.of(by_hand).pod("exec-train")["secretAsEnv"]


def test_argo_gets_a_reference():
    text = render(find("mixing", components=True), Cluster(secret_env=FROM_A_SECRET), "argo")
    (container,) = (part["container"] for part in yaml.safe_load(text)["spec"]["templates"] if "container" in part)
    for name in FROM_A_SECRET:
        assert {"name": name, "valueFrom": {"secretKeyRef": {"name": "hub", "key": "token"}}} in container["env"]


def test_a_local_run_takes_the_secret_from_the_caller(fake_gcs, pipeline, tmp_path, monkeypatch):
    cluster = {"env": {"TENSORMILL_BILLING_PROJECT": "a$b"}, "secret_env": {"HF_TOKEN": FROM_A_SECRET["HF_TOKEN"]}}
    (tmp_path / "c.yaml").write_text(yaml.safe_dump(cluster))
    data.upload(data.save_all(tmp_path / "in", [np.eye(3, dtype=np.float32)]), "gs://fake/in")
    options = ("validation", "--cluster", tmp_path / "c.yaml")
    uris = {"input_uri": "gs://fake/in", "output_uri": tmp_path / "out", "no_report": True}
    monkeypatch.delenv("HF_TOKEN", raising=False)
    assert "Set HF_TOKEN" in pipeline(*options, **uris, expect=2).err
    monkeypatch.setenv("HF_TOKEN", SECRET)
    assert SECRET not in str(pipeline(*options, **uris))
    assert fake_gcs.requests[-1].query["userProject"] == "a$b"
