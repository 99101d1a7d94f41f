"""Requests to S3: the choice of a server, retries, errors in words, and a short cut for small objects."""

import hashlib
import hmac
import math
import os
import random
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qs, quote, urlsplit

import botocore.parsers
import botocore.session
import urllib3
from botocore import exceptions
from botocore.config import Config
from botocore.httpsession import get_cert_path
from botocore.utils import get_environ_proxies

from tensormill.errors import TensormillError, TransientError, UsageError, is_caused_by
from tensormill.storage import variables
from tensormill.storage.bucket import DeniedError, Download, corrupted, is_gzip, split
from tensormill.storage.connections import STALL_SECONDS, Connections
from tensormill.storage.s3 import checksums
from tensormill.storage.store import IN_FLIGHT, Entry

T = TypeVar("T")

KUBEFLOW_ENDPOINT = "http://seaweedfs.kubeflow:9000"
KUBEFLOW_BUCKET = "mlpipeline"
FIRST_DELAY_SECONDS = 0.2
_LONGEST_DELAY_SECONDS = 20
_PATIENCE_SECONDS = 120
"""From a request's first failure, so that even the slowest attempt is followed by another."""
_COPY_SECONDS = 180
_COPYING = {"copy_object", "upload_part_copy", "complete_multipart_upload"}
"""A small server is silent until it has done these."""
_EMPTY_SHA256 = hashlib.sha256().hexdigest()

_PASSING = {"RequestTimeout", "SlowDown", "InternalError", "OperationAborted", "ConditionalRequestConflict"}
_PASSING |= {"Throttling", "IDPCommunicationError"}  # From the service that grants roles.
_DAMAGED = {"BadDigest", "XAmzContentSHA256Mismatch", "IncompleteBody"}
_WRONG_REGION = {"AuthorizationHeaderMalformed", "PermanentRedirect", "IllegalLocationConstraintException", "301"}
_ADVICE = {
    "InvalidAccessKeyId": "the server does not know this access key. Check AWS_ACCESS_KEY_ID and AWS_ENDPOINT_URL_S3.",
    "SignatureDoesNotMatch": "the secret key does not fit the access key. Check AWS_SECRET_ACCESS_KEY.",
    "ExpiredToken": "the session token has expired. Renew AWS_SESSION_TOKEN, or log in again.",
    "InvalidToken": "the session token is not valid. Check AWS_SESSION_TOKEN.",
    "RequestTimeTooSkewed": "this machine's clock is too far from the server's. Set it right.",
    "InvalidObjectState": "the object is archived. Restore it first.",
    "AccessDenied": (
        "access denied. Reading needs s3:GetObject and s3:ListBucket, and writing also needs s3:PutObject and "
        f"s3:DeleteObject. For a requester-pays bucket, set {variables.BILLING_PROJECT}."
    ),
}
_KUBEFLOW_PREFIXES = (
    "On a multi-user Kubeflow, a profile's keys reach only private/NAMESPACE/, private-artifacts/NAMESPACE/, shared/ "
    f"and artifacts/. Every tenant can read the last two, so use minio://{KUBEFLOW_BUCKET}/private/NAMESPACE/."
)


class Server(NamedTuple):
    endpoint: str | None
    """None leaves the choice to the profile, and then to AWS."""
    keys: tuple[str, str] | None = None
    """None leaves the choice to AWS's usual chain."""
    may_be_aws: bool = True


class RefusedError(TensormillError):
    """An answer that asking again will not change."""

    def __init__(self, message: str, code: str = "", status: int = 0) -> None:
        super().__init__(message)
        self.code, self.status = code, status


class _AccessDeniedError(RefusedError, DeniedError):
    pass


def server_for(scheme: str, bucket: str) -> Server:
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    if endpoint:
        return Server(endpoint)
    access, secret = os.environ.get(variables.KUBEFLOW_ACCESS_KEY), os.environ.get(variables.KUBEFLOW_SECRET_KEY)
    if access and secret and (scheme == "minio" or bucket == KUBEFLOW_BUCKET):
        return Server(KUBEFLOW_ENDPOINT, (access, secret))
    return Server(None, may_be_aws=scheme == "s3")


class Client:
    """botocore's client for one server."""

    def __init__(self, server: Server, uri: str) -> None:
        """`uri` is the name that errors give."""
        session = botocore.session.Session()
        # botocore's parser of dates takes as long as the rest of a listing, and a run uses no date.
        session.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=str)
        with _explained(uri):
            endpoint = server.endpoint or session.get_scoped_config().get("endpoint_url")
            _check_endpoint(endpoint, server, uri)
            if server.keys:
                session.set_credentials(*server.keys)
            self.credentials = session.get_credentials()
            if self.credentials is None:
                raise exceptions.NoCredentialsError
            self.certificates: str | None = session.get_config_variable("ca_bundle")
            self._attempts: int = session.get_config_variable("max_attempts") or 100
            config = Config(
                signature_version="s3v4",
                max_pool_connections=IN_FLIGHT,
                connect_timeout=10,
                read_timeout=STALL_SECONDS,
                retries={"total_max_attempts": 1},  # `retrying` also covers a reply that breaks off.
                # Many servers ignore or refuse botocore's own checksums. All of them check Content-MD5.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            )
            region = os.environ.get("AWS_REGION") or session.get_config_variable("region") or "us-east-1"
            self._connect = partial(session.create_client, "s3", region, endpoint_url=server.endpoint)
            self.boto = self._connect(config=config)
            self._slow_config = config.merge(Config(read_timeout=_COPY_SECONDS))
        self.uses_tls: bool = self.boto.meta.endpoint_url.startswith("https:")
        self._connecting = threading.Lock()
        self.pays = bool(os.environ.get(variables.BILLING_PROJECT))

    @cached_property
    def _copier(self) -> Any:
        with self._connecting:  # A session is not safe for threads.
            return self._connect(config=self._slow_config)

    def is_sound(self, headers: checksums.Headers, data: bytes) -> bool:
        """Whether a whole download is known to be undamaged. TLS has to do for an object without any checksum."""
        has_checksum = checksums.of_object(headers, len(data)) or checksums.may_be_md5(headers)
        return checksums.vouch_for(headers, data) if has_checksum else self.uses_tls

    def call(self, operation: str, uri: str, **parameters: Any) -> Any:
        """An operation on the object at `uri`."""
        return self.retrying(uri, lambda: self.call_once(operation, uri, Key=split(uri)[1], **parameters))

    def call_once(self, operation: str, uri: str, **parameters: Any) -> Any:
        if self.pays:
            parameters["RequestPayer"] = "requester"
        boto = self._copier if operation in _COPYING else self.boto
        return getattr(boto, operation)(Bucket=split(uri)[0], **parameters)

    def retrying(self, uri: str, attempt: Callable[[], T]) -> T:
        deadline, delay = math.inf, FIRST_DELAY_SECONDS
        for _ in range(self._attempts - 1):
            try:
                with _explained(uri):
                    return attempt()
            except TransientError:
                deadline = min(deadline, time.monotonic() + _PATIENCE_SECONDS)
                if time.monotonic() > deadline:
                    raise
            time.sleep(random.uniform(delay / 2, delay))
            delay = min(2 * delay, _LONGEST_DELAY_SECONDS)
        with _explained(uri):
            return attempt()


def _check_endpoint(endpoint: str | None, server: Server, uri: str) -> None:
    if not endpoint and not server.may_be_aws:
        raise UsageError(
            f"{uri}: minio:// needs the address of its server. Set AWS_ENDPOINT_URL_S3, as in http://localhost:9000, "
            "or give the S3 endpoint in the cluster file."
        )
    if endpoint and "@" in endpoint:  # Every error would repeat it.
        raise UsageError(f"{uri}: the S3 endpoint may hold no password. Set AWS_ACCESS_KEY_ID and its secret instead.")
    if endpoint and not (endpoint.startswith(("http://", "https://")) and urlsplit(endpoint).hostname):
        raise UsageError(f"{uri}: the S3 endpoint {endpoint!r} is not a URL such as http://localhost:9000.")


@contextmanager
def _explained(uri: str) -> Iterator[None]:
    try:
        yield
    except exceptions.ClientError as error:
        raise _answer_in_words(uri, error.operation_name, error.response) from error
    except exceptions.FlexibleChecksumError as error:  # botocore checks some whole downloads by itself.
        raise corrupted(uri) from error
    except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError) as error:
        raise TensormillError(
            f"{uri}: no usable S3 credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE; "
            "on a cluster, give the S3 secret in the cluster file, or a service account with a role."
        ) from error
    except (
        exceptions.ConnectionError,
        exceptions.HTTPClientError,
        exceptions.IncompleteReadError,
        exceptions.CredentialRetrievalError,
        botocore.parsers.ResponseParserError,
        urllib3.exceptions.HTTPError,
        ConnectionError,
    ) as error:
        if is_caused_by(error, ssl.SSLCertVerificationError):
            raise TensormillError(f"{uri}: the server's certificate is not trusted. Set AWS_CA_BUNDLE.") from error
        raise TransientError(f"{uri}: the S3 server kept failing ({error}). Run again.") from error
    except exceptions.BotoCoreError as error:
        raise UsageError(f"{uri}: the S3 settings cannot be used: {error}") from error


def _answer_in_words(uri: str, operation: str, response: Any) -> TensormillError:
    details, status = response.get("Error", {}), response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    code = details.get("Code") or str(status)
    said = f"{code}: {details.get('Message')}"
    if code in _DAMAGED:
        return corrupted(uri)
    if code in _PASSING or status in (408, 429) or (status >= 500 and status != 501):
        return TransientError(f"{uri}: the S3 server kept failing ({said}). Run again.")
    if "Role" in operation:  # As in AssumeRoleWithWebIdentity, which botocore calls on its way to S3.
        return TensormillError(f"{uri}: the role was refused ({said}). Check its name and its trust policy.")
    if code == "NoSuchBucket":
        return UsageError(f"{uri}: the bucket {split(uri)[0]!r} does not exist. Check its name.")
    if code in _WRONG_REGION:
        return RefusedError(f"{uri}: the bucket is in another region ({said}). Set AWS_REGION.", code, status)
    is_denied = code in ("AccessDenied", "403")  # The reply to HEAD has no body, and so no code.
    advice = _ADVICE.get("AccessDenied" if is_denied else code, "the S3 server refused the request.")
    if is_denied and split(uri)[0] == KUBEFLOW_BUCKET:
        advice += f" {_KUBEFLOW_PREFIXES}"
    kind = _AccessDeniedError if is_denied else RefusedError
    return kind(f"{uri}: {advice} The server said: {said}", code, status)


class SmallObjects:
    """A short cut for downloading one bucket's small objects, with the client's address, keys and certificates.

    It gives up on anything but a plain success. The client then does the download, with its retries and its errors.
    """

    def __init__(self, client: Client, bucket: str) -> None:
        # A presigned URL shows the host, the path and the region that the client would use. It costs no request.
        url = client.boto.generate_presigned_url("get_object", {"Bucket": bucket, "Key": "x"})
        parts = urlsplit(url)
        scope = parse_qs(parts.query).get("X-Amz-Credential", [""])[0].split("/")
        self.usable = scope[-2:] == ["s3", "aws4_request"] and not get_environ_proxies(url).get(parts.scheme)
        self._region = scope[-3] if self.usable else ""
        self._client, self._host, self._prefix = client, parts.netloc, parts.path.removesuffix("x")
        self._connections = Connections(url, get_cert_path(client.certificates or True))

    def get(self, entry: Entry) -> Download | None:
        """The listed version, checked by its checksum, or None."""
        if not self.usable:
            return None
        path = self._prefix + quote(split(entry.uri)[1])
        reply = self._connections.get(path, self._signed_headers(path))
        if reply is None:
            return None
        headers, data = reply
        as_listed = (checksums.etag(headers.get("etag", "")), len(data)) == (entry.version, entry.size)
        if not (as_listed and self._client.is_sound(headers, data)):
            return None
        return Download(data, is_gzip(headers.get("content-encoding")))

    def _signed_headers(self, path: str) -> dict[str, str]:
        """Signature Version 4. botocore's signer would nearly double a download's CPU time."""
        keys = self._client.credentials.get_frozen_credentials()
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        headers = {  # A signature needs them in this order.
            "host": self._host,
            "x-amz-checksum-mode": "ENABLED",
            "x-amz-content-sha256": _EMPTY_SHA256,
            "x-amz-date": now,
        }
        if self._client.pays:
            headers["x-amz-request-payer"] = "requester"
        if keys.token:
            headers["x-amz-security-token"] = keys.token
        names, scope = ";".join(headers), f"{now[:8]}/{self._region}/s3/aws4_request"
        lines = "".join(f"{name}:{value}\n" for name, value in headers.items())
        request = f"GET\n{path}\n\n{lines}\n{names}\n{_EMPTY_SHA256}"
        text = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{hashlib.sha256(request.encode()).hexdigest()}"
        signature = hmac.new(_signing_key(keys.secret_key, scope), text.encode(), "sha256").hexdigest()
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={keys.access_key}/{scope}, SignedHeaders={names}, Signature={signature}"
        )
        return headers


@lru_cache(maxsize=8)
def _signing_key(secret: str, scope: str) -> bytes:
    key = f"AWS4{secret}".encode()
    for word in scope.split("/"):
        key = hmac.digest(key, word.encode(), "sha256")
    return key
