"""What is particular to S3: its settings, its parts, and servers that keep only some of its promises."""

import os
import re

import google_crc32c
import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from hypothesis import given, settings
from hypothesis import strategies as st

import tensormill
from tensormill import DataError, TensormillError, TransientError, UsageError, storage
from tensormill.engine.job import Job
from tensormill.storage import Entry
from tensormill.storage.s3.client import Server, server_for
from tensormill.storage.s3.store import S3Store
from tensormill.storage.s3.upload import parts_for_joining
from tests.storage.tls import use_tls
from tests.support import data, s3_server
from tests.support.buckets import flipped

MIB = 1 << 20
POOL = {"split": "train", "device": "cpu", "workers": 1, "no_report": True}
CONDITIONS = {"if-match", "if-none-match"}


def test_the_choice_of_a_server(monkeypatch):
    monkeypatch.setenv("TENSORMILL_KUBEFLOW_ACCESS_KEY", "access")
    monkeypatch.setenv("TENSORMILL_KUBEFLOW_SECRET_KEY", "secret")
    assert server_for("minio", "mlpipeline") == Server("http://127.0.0.1:9")
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:10")
    assert server_for("s3", "any") == Server("http://127.0.0.1:10")
    monkeypatch.delenv("AWS_ENDPOINT_URL_S3")
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    kubeflow = Server("http://seaweedfs.kubeflow:9000", ("access", "secret"))
    assert server_for("minio", "any") == server_for("s3", "mlpipeline") == kubeflow
    assert server_for("s3", "any") == Server(None)


def test_kubeflows_keys_are_used_for_its_store(s3, seaweedfs, monkeypatch):
    monkeypatch.setattr("tensormill.storage.s3.client.KUBEFLOW_ENDPOINT", seaweedfs)
    monkeypatch.setenv("TENSORMILL_KUBEFLOW_ACCESS_KEY", s3_server.KEYS["AWS_ACCESS_KEY_ID"])
    monkeypatch.setenv("TENSORMILL_KUBEFLOW_SECRET_KEY", s3_server.KEYS["AWS_SECRET_ACCESS_KEY"])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "for another server")
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    store, uri = S3Store(), s3.replace("s3", "minio", 1)
    store.write(f"{uri}/a", b"data")
    assert [(entry.uri, store.fetch(entry)) for entry in store.walk(uri)] == [(f"{uri}/a", b"data")]


def test_minio_needs_an_endpoint(monkeypatch):
    monkeypatch.setattr("botocore.session.Session.create_client", lambda *_, **__: pytest.fail("it made a client"))
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    with pytest.raises(UsageError, match="minio:// needs the address of its server"):
        S3Store().stat("minio://bucket/a")
    monkeypatch.setenv("AWS_ENDPOINT_URL", "127.0.0.1:9")
    with pytest.raises(UsageError, match="is not a URL"):
        S3Store().stat("minio://bucket/a")


def test_a_profile_gives_the_keys_and_the_endpoint(s3, seaweedfs, tmp_path, monkeypatch):
    lines = ["[profile mine]", f"endpoint_url = {seaweedfs}"]
    for name, value in s3_server.KEYS.items():
        lines.append(f"{name.lower()} = {value}")
        monkeypatch.delenv(name)
    (tmp_path / "config").write_text("\n".join(lines))
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    with pytest.raises(TensormillError, match="no usable S3 credentials"):
        S3Store().read(f"{s3}/a")
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv("AWS_PROFILE", "mine")
    assert S3Store().read("minio://tests/ready") == b"x" * 10_000
    monkeypatch.setenv("AWS_PROFILE", "other")
    with pytest.raises(UsageError, match="other"):
        S3Store().read("minio://tests/ready")


@pytest.mark.parametrize(
    ("variables", "code", "message"),
    [
        ({"AWS_ACCESS_KEY_ID": "nobody"}, 1, "does not know this access key"),
        ({"AWS_SECRET_ACCESS_KEY": "wrong"}, 1, "secret key does not fit"),
        (s3_server.READ_ONLY_KEYS, 1, "access denied"),
        ({"AWS_ENDPOINT_URL": "http://127.0.0.1:9", "AWS_MAX_ATTEMPTS": "1"}, 75, "kept failing"),
    ],
)
def test_each_access_problem_has_its_own_message(s3, monkeypatch, variables, code, message):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(TensormillError, match=message) as raised, S3Store().writing(f"{s3}/a", only_if_absent=True):
        pass
    assert raised.value.exit_code == code


def test_an_untrusted_certificate_is_named_and_is_not_an_outage(s3, seaweedfs, tmp_path, monkeypatch):
    proxy = s3_server.Proxy(seaweedfs)
    certificate = use_tls(proxy, tmp_path)
    monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
    with proxy:
        with pytest.raises(TensormillError, match="certificate is not trusted") as raised:
            S3Store().stat("s3://tests/ready")
        assert raised.value.exit_code == 1
        monkeypatch.setenv("AWS_CA_BUNDLE", str(certificate))
        store = S3Store()
        assert store.fetch(store.stat("s3://tests/ready")) == b"x" * 10_000


def test_a_missing_bucket_and_a_wrong_region(faulty_s3, tmp_path, cli):
    data.speech(tmp_path / "in", [4])
    for source, out in (("s3://nowhere/in", tmp_path / "out"), (tmp_path / "in", "s3://nowhere/out")):
        assert "bucket 'nowhere' does not exist" in cli("stats", source, "--out", out, expect=2).err
    faulty_s3.server.fault = lambda request, serve: s3_server.error(400, "AuthorizationHeaderMalformed")
    assert "Set AWS_REGION" in cli("stats", faulty_s3.root, "--out", tmp_path / "out", expect=1).err


def test_the_short_cut_signs_as_botocore_does(faulty_s3, monkeypatch):
    faulty_s3.put("a b+ü~=.npy", b"data")
    entry = S3Store().stat(f"{faulty_s3.root}/a b+ü~=.npy")
    faulty_s3.server.requests.clear()
    assert S3Store().fetch(entry) == b"data"
    (request,) = faulty_s3.server.requests
    assert "User-Agent" not in request.headers

    for name, value in {
        "AWS_SESSION_TOKEN": "token",
        "AWS_REGION": "eu-west-3",
        "TENSORMILL_BILLING_PROJECT": "x",
    }.items():
        monkeypatch.setenv(name, value)
    faulty_s3.server.stripped = {"x-amz-security-token"}
    assert S3Store().fetch(entry) == b"data"
    request = faulty_s3.server.requests[-1]
    headers = {name: value for name, value in request.headers.items() if name.startswith("x-amz-")}
    assert (headers["x-amz-security-token"], headers["x-amz-request-payer"]) == ("token", "requester")
    again = AWSRequest("GET", faulty_s3.server.url + request.target, headers)
    again.context["timestamp"] = headers["x-amz-date"]
    signer = S3SigV4Auth(Credentials(*s3_server.KEYS.values(), "token"), "s3", "eu-west-3")
    signature = signer.signature(signer.string_to_sign(again, signer.canonical_request(again)), again)
    assert request.headers["Authorization"].endswith(signature)


def test_what_a_container_is_given(tmp_path, monkeypatch):
    (tmp_path / "ca.pem").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AWS_CA_BUNDLE", "ca.pem")
    variables, files = storage.for_container(["/data", "minio://b/in"])
    assert (variables["AWS_CA_BUNDLE"], files) == (f"{tmp_path}/ca.pem", [f"{tmp_path}/ca.pem"])
    assert s3_server.KEYS.items() <= variables.items()
    assert storage.for_container(["/data"]) == ({}, [])


def test_listings_in_pages(faulty_s3):
    names = [f"{folder}/{number}" for folder in "ab" for number in range(3)]
    for name in names:
        faulty_s3.put(name, b"x")
    faulty_s3.server.stripped = {"user-agent"}  # This makes the proxy sign again.
    faulty_s3.server.fault = lambda r, serve: serve(target=r.target + ("" if "max-keys" in r.query else "&max-keys=1"))
    assert [entry.uri for entry in S3Store().walk(faulty_s3.root)] == [f"{faulty_s3.root}/{name}" for name in names]
    assert S3Store().children(faulty_s3.root) == ([], ["a", "b"])
    assert any("continuation-token" in request.query for request in faulty_s3.server.requests)


@pytest.mark.parametrize("size", [10, 200_000])
def test_a_server_that_ignores_if_match_cannot_pass_off_another_version(faulty_s3, size):
    faulty_s3.server.stripped = CONDITIONS
    store = S3Store()
    faulty_s3.put("a", bytes(size))
    entry = store.stat(f"{faulty_s3.root}/a")
    faulty_s3.put("a", b"1" * size)
    for read in (store.fetch, store.open):
        with pytest.raises(DataError, match="the file changed"):
            read(entry)


def test_a_server_that_ignores_ranges_or_refuses_conditions(faulty_s3):
    store, uri = S3Store(), f"{faulty_s3.root}/a"
    refusal = s3_server.error(501, "NotImplemented")
    faulty_s3.server.fault = lambda request, serve: refusal if "If-None-Match" in request.headers else serve()
    for content in (os.urandom(200_000), b"second"):
        with store.writing(uri, only_if_absent=True) as path:
            path.write_bytes(content)
    assert store.stat(uri).size == 200_000
    faulty_s3.server.stripped = {"range"}
    with pytest.raises(TransientError, match="did not send the range"):
        store.open(store.stat(uri))


def test_a_policy_that_answers_412_does_not_lose_a_write(faulty_s3):
    refusal = s3_server.error(412, "PreconditionFailed")
    faulty_s3.server.fault = lambda request, serve: refusal if request.method == "PUT" else serve()
    with pytest.raises(TensormillError, match="refused"), S3Store().writing(f"{faulty_s3.root}/a", only_if_absent=True):
        pass


def test_a_result_that_a_duplicate_replaces_during_the_merge(faulty_s3, tmp_path, monkeypatch):
    source, out = data.speech(tmp_path / "in", [40, 30, 50]), f"{faulty_s3.root}/out"
    faulty_s3.server.stripped = CONDITIONS
    results = Job.results

    def with_a_duplicate(job, pass_name, *rest):
        step, listed = tensormill.steps.step_named("pooling"), job.finished(pass_name)
        # The duplicate looked for a result just before the first attempt's arrived.
        absent = s3_server.error(404, "NoSuchKey")
        faulty_s3.server.fault = lambda r, serve: absent if r.method == "HEAD" and ".npz" in r.path else serve()
        step.work(pass_name, job, 0)
        assert job.finished(pass_name) != listed
        patch.setattr(Job, "finished", lambda *_: listed)
        return results(job, pass_name, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Job, "results", with_a_duplicate)
        with pytest.raises(TransientError, match="replaced while"):
            tensormill.pool(source, out, unit_size=500, **POOL)
    for folder in (out, tmp_path / "out"):
        tensormill.pool(source, folder, unit_size=500, **POOL)
    assert data.contents(out) == data.contents(tmp_path / "out")


def test_an_etag_that_only_looks_like_an_md5(faulty_s3):
    def relabel(request, serve):
        reply = serve()
        return reply._replace(headers=reply.headers | {"Etag": f'"{"0" * 32}"'})

    faulty_s3.put("a", b"data")
    faulty_s3.server.stripped, faulty_s3.server.fault = CONDITIONS, relabel
    store = S3Store()
    assert store.fetch(store.stat(f"{faulty_s3.root}/a")) == b"data"
    assert store.digest(f"{faulty_s3.root}/a") == (4, google_crc32c.value(b"data"))


def test_an_object_without_an_etag_is_not_taken_for_a_changed_one(faulty_s3):
    def drop_etags(request, serve):
        reply = serve()
        body = re.sub(rb"<ETag>.*?</ETag>", b'<ETag>""</ETag>', reply.body).ljust(len(reply.body))
        return reply._replace(body=body, headers=reply.headers | {"Etag": '""'})

    faulty_s3.put("a", b"data")
    faulty_s3.server.fault = drop_etags
    store = S3Store()
    (entry,) = store.walk(faulty_s3.root)
    with pytest.raises(DataError, match="a: the server gives no ETag"):
        store.fetch(entry)


SIZES = st.one_of(st.integers(0, 12 * MIB), st.integers(0, 40 << 30), st.sampled_from([5 * MIB, 5 * MIB - 1, 4 << 40]))


@settings(max_examples=30)
@given(st.lists(SIZES, max_size=8))
def test_parts_keep_within_s3s_limits(sizes):
    entries = [Entry(f"s3://b/{number}", size, "") for number, size in enumerate(sizes)]
    parts = parts_for_joining(entries)
    totals = [sum(span.size for span in part) for part in parts]
    assert len(parts) <= 10_000
    assert all(5 * MIB <= total == totals[0] <= 5 << 30 for total in totals[:-1])
    assert not totals or totals[-1] <= totals[0]
    reached = dict.fromkeys(entries, 0)
    spans = [span for part in parts for span in part]
    for entry, offset, size in spans:
        assert offset == reached[entry]
        reached[entry] += size
    assert list(reached.values()) == sizes
    assert spans == sorted(spans)


def compose(faulty, sizes):
    store, pieces = S3Store(), [os.urandom(size) for size in sizes]
    for number, piece in enumerate(pieces):
        store.write(f"{faulty.root}/{number}", piece)
    store.compose([f"{faulty.root}/{number}" for number in range(len(sizes))], f"{faulty.root}/joined")
    whole = b"".join(pieces)
    assert store.read(f"{faulty.root}/joined") == whole
    assert store.digest(f"{faulty.root}/joined") == (len(whole), google_crc32c.value(whole))


def test_large_pieces_are_joined_by_the_server(faulty_s3):
    compose(faulty_s3, [128, 11 * MIB, 0, 6 * MIB, 100])
    copied = [
        r.headers["X-Amz-Copy-Source-Range"] for r in faulty_s3.server.requests if "X-Amz-Copy-Source" in r.headers
    ]
    assert copied == [f"bytes={5 * MIB - 128}-{10 * MIB - 129}"]


def test_more_parts_than_one_upload_takes(faulty_s3, monkeypatch):
    monkeypatch.setattr("tensormill.storage.s3.store.MOST_PARTS", 2)
    monkeypatch.setattr("tensormill.storage.s3.upload.MOST_PARTS", 2)
    compose(faulty_s3, [5 * MIB, 5 * MIB, 3 * MIB, 3 * MIB])
    assert max(int(request.query.get("partNumber", 0)) for request in faulty_s3.server.requests) == 2
    assert len(list(S3Store().walk(faulty_s3.root))) == 5


def test_a_large_output_is_published_in_parts_even_if_a_reply_is_lost(faulty_s3, monkeypatch):
    monkeypatch.setattr("tensormill.storage.s3.upload.COPY_BYTES", 8 * MIB)
    lost = []

    def lose_the_first_completion(request, serve):
        if request.method == "POST" and "uploadId" in request.query and not lost:
            lost.append(serve())
            return lost[0]._replace(cut_at=-1)
        return serve()

    faulty_s3.server.fault = lose_the_first_completion
    compose(faulty_s3, [11 * MIB])
    assert lost
    assert sum("X-Amz-Copy-Source-Range" in request.headers for request in faulty_s3.server.requests) == 2


def test_a_corrupted_edge_is_not_joined(faulty_s3):
    replies = []

    def corrupt_the_first_range(request, serve):
        reply = serve()
        if reply.status == 206:
            replies.append(reply)
        return flipped(reply) if replies == [reply] else reply

    faulty_s3.server.fault = corrupt_the_first_range
    with pytest.raises(TransientError, match="checksum"):
        compose(faulty_s3, [128, 11 * MIB])
    assert S3Store().stat(f"{faulty_s3.root}/joined") is None


def test_a_killed_workers_parts_go_with_the_work_folder(s3, seaweedfs):
    client, folder = s3_server.client(seaweedfs), s3.rpartition("/")[2]
    for name in ("work/a", "work-other/a"):
        client.create_multipart_upload(Bucket="tests", Key=f"{folder}/{name}")
    S3Store().delete_tree(f"{s3}/work")
    left = client.list_multipart_uploads(Bucket="tests", Prefix=folder)["Uploads"]
    assert [upload["Key"] for upload in left] == [f"{folder}/work-other/a"]


def test_a_pipeline_from_minio_to_minio(s3, tmp_path, pipeline):
    root = s3.replace("s3", "minio", 1)
    data.upload(data.speech(tmp_path / "in", [40, 30, 50]), f"{root}/in")
    pipeline("pooling", input_uri=f"{root}/in", output_uri=f"{root}/out", split="train", no_report=True)
    tensormill.pool(tmp_path / "in", tmp_path / "out", **POOL)
    assert data.contents(f"{root}/out") == data.contents(tmp_path / "out")
    assert b"s3://" not in storage.at(root).read(f"{root}/out/train.manifest.json")
