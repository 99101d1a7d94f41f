import pytest

from tests.support.aws_server import FakeAws


@pytest.fixture
def aws(monkeypatch, loopback_only):
    monkeypatch.setattr("tensormill.storage.s3.client.FIRST_DELAY_SECONDS", 0.001)
    with FakeAws() as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        yield server
