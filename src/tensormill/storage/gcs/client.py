"""Requests to Cloud Storage: the client, its errors in words, and a short cut for small objects."""

import base64
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urlsplit

import google_crc32c
import requests
import urllib3
from google.api_core import exceptions
from google.auth import exceptions as auth_exceptions
from google.auth.credentials import AnonymousCredentials
from google.cloud.storage import Client
from google.cloud.storage.exceptions import DataCorruption, InvalidResponse
from google.cloud.storage.retry import DEFAULT_RETRY

from tensormill.errors import TensormillError, TransientError, UsageError
from tensormill.storage import variables
from tensormill.storage.bucket import DeniedError, Download, corrupted, is_gzip, split
from tensormill.storage.connections import Connections
from tensormill.storage.store import IN_FLIGHT, Entry

RETRY = DEFAULT_RETRY.with_delay(initial=0.2, maximum=20).with_timeout(120)

_NO_CREDENTIALS = (
    "no usable Google credentials. Run `gcloud auth application-default login` or set "
    "GOOGLE_APPLICATION_CREDENTIALS; on a cluster, use Workload Identity or a credentials secret."
)


def billing_project() -> str | None:
    """The project that pays for requests to a requester-pays bucket."""
    return os.environ.get(variables.BILLING_PROJECT) or None


def connect() -> Any:
    with explained("gs://"):
        emulated = os.environ.get("STORAGE_EMULATOR_HOST")
        client = Client(project=None, credentials=AnonymousCredentials() if emulated else None)
    session = client._http
    for scheme in ("http://", "https://"):
        session.mount(scheme, requests.adapters.HTTPAdapter(pool_maxsize=IN_FLIGHT))
    # requests would search the environment for proxies on every call, which doubles a small download's CPU time.
    settings = session.merge_environment_settings(client.api_endpoint, {}, None, None, None)
    session.proxies, session.verify, session.trust_env = settings["proxies"], settings["verify"], False
    return client


@contextmanager
def explained(uri: str) -> Iterator[None]:
    try:
        yield
    except auth_exceptions.DefaultCredentialsError:
        # Its text repeats the variable's value, which may be the key itself.
        raise TensormillError(f"{uri}: {_NO_CREDENTIALS}") from None
    except (auth_exceptions.RefreshError, exceptions.Unauthorized) as error:
        if getattr(error, "retryable", False) or isinstance(error.__cause__, auth_exceptions.TransportError):
            raise TransientError(f"{uri}: Google's credentials could not be renewed ({error}). Run again.") from error
        raise TensormillError(f"{uri}: {_NO_CREDENTIALS} Google said: {error}") from error
    except exceptions.Forbidden as error:
        billing = f" Billing {billing_project()} needs Service Usage Consumer on that project."
        raise DeniedError(
            f"{uri}: access denied. Reading needs the role Storage Object Viewer on the bucket or the folder, "
            f"and writing needs Storage Object User.{billing if billing_project() else ''} "
            f"The server said: {_message(error)}"
        ) from error
    except exceptions.NotFound as error:
        raise UsageError(f"{uri}: the bucket {split(uri)[0]!r} does not exist. Check its name.") from error
    except DataCorruption as error:
        raise corrupted(uri) from error
    except (
        exceptions.RetryError,
        exceptions.ServerError,
        exceptions.TooManyRequests,
        auth_exceptions.TransportError,
        requests.RequestException,
        urllib3.exceptions.HTTPError,
        InvalidResponse,
        ConnectionError,
    ) as error:
        cause = getattr(error, "cause", None) or error
        raise TransientError(f"{uri}: Cloud Storage kept failing ({cause}). Run again.") from error
    except exceptions.GoogleAPICallError as error:
        raise _refusal(uri, error) from error


def _message(error: Any) -> str:
    """Google's client puts the request in front of the server's words, and leaves those out for a download."""
    try:
        return str(error.response.json()["error"]["message"])
    except (AttributeError, KeyError, TypeError, ValueError):
        return str(getattr(error.response, "text", "") or error.message)[:400]


def _refusal(uri: str, error: Any) -> TensormillError:
    # Cloud Storage answers both of these with a plain 400, so only its message tells them apart.
    said = f"{error.message} {getattr(error.response, 'text', '')}".lower()
    if "requester pays" in said:
        return UsageError(
            f"{uri}: this is a requester-pays bucket. Set {variables.BILLING_PROJECT} to the project that pays."
        )
    if error.code == 400 and "crc32c" in said:
        return corrupted(uri)
    hint = " Does an organization policy or a retention policy forbid it?" if error.code == 412 else ""
    return TensormillError(f"{uri}: Cloud Storage refused the request: {error.message}{hint}")


class SmallObjects:
    """A short cut for downloading small objects, with the client's endpoint, credentials and certificates.

    It gives up on anything but a plain success. The client then does the download, with its retries and its errors.
    """

    def __init__(self, client: Any) -> None:
        self._session, self._root = client._http, urlsplit(client.api_endpoint).path.rstrip("/")
        self._direct = not requests.utils.select_proxy(client.api_endpoint, self._session.proxies)
        payer, trusted = billing_project(), self._session.verify
        self._query = f"alt=media&userProject={quote(payer)}" if payer else "alt=media"
        certificates = trusted if isinstance(trusted, str) else requests.utils.DEFAULT_CA_BUNDLE_PATH
        self._connections = Connections(client.api_endpoint, certificates)

    def get(self, entry: Entry) -> Download | None:
        """The listed generation, checked by its CRC32C, or None."""
        credentials = self._session.credentials
        if not (self._direct and credentials.valid):  # The client renews a token.
            return None
        bucket, name = split(entry.uri)
        path = f"{self._root}/download/storage/v1/b/{bucket}/o/{quote(name, safe='')}"
        sent = {"Accept-Encoding": "gzip"}  # An object that is stored compressed then comes as it is stored.
        if credentials.token:
            credentials.apply(sent)
        reply = self._connections.get(f"{path}?{self._query}&generation={entry.version}", sent)
        if reply is None:
            return None
        headers, data = reply
        checksum = base64.b64encode(google_crc32c.value(data).to_bytes(4)).decode()
        as_listed = (headers.get("x-goog-generation"), len(data)) == (str(entry.version), entry.size)
        if not (as_listed and f"crc32c={checksum}" in headers.get("x-goog-hash", "")):
            return None
        return Download(data, is_gzip(headers.get("content-encoding")))
