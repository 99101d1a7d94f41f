"""The environment variables that say where buckets are, and who asks for them."""

import os

BILLING_PROJECT = "TENSORMILL_BILLING_PROJECT"
KUBEFLOW_ACCESS_KEY = "TENSORMILL_KUBEFLOW_ACCESS_KEY"
KUBEFLOW_SECRET_KEY = "TENSORMILL_KUBEFLOW_SECRET_KEY"

GCS_CONNECTION = ("STORAGE_EMULATOR_HOST", BILLING_PROJECT)
S3_CONNECTION = (
    "AWS_ENDPOINT_URL_S3",
    "AWS_ENDPOINT_URL",
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_PROFILE",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    KUBEFLOW_ACCESS_KEY,
    BILLING_PROJECT,
)
"""A process connects anew when one of these changes."""

_VALUES = (
    *GCS_CONNECTION,
    *S3_CONNECTION,
    KUBEFLOW_SECRET_KEY,
    "AWS_SESSION_TOKEN",
    "AWS_ROLE_ARN",
    "AWS_ROLE_SESSION_NAME",
    "AWS_MAX_ATTEMPTS",
    "AWS_EC2_METADATA_DISABLED",
)
_GCS_FILES = {"GOOGLE_APPLICATION_CREDENTIALS": "~/.config/gcloud/application_default_credentials.json"}
_S3_FILES = {
    "AWS_SHARED_CREDENTIALS_FILE": "~/.aws/credentials",
    "AWS_CONFIG_FILE": "~/.aws/config",
    "AWS_CA_BUNDLE": "",
    "AWS_WEB_IDENTITY_TOKEN_FILE": "",
}


def for_container(uris: list[str]) -> tuple[dict[str, str], list[str]]:
    """What a container needs to reach these URIs as this process does.

    Returns the variables to set, and the files to mount read-only at their own paths.
    """
    schemes = {uri.partition("://")[0] for uri in uris}
    wanted: dict[str, str] = {}
    if "gs" in schemes and not os.environ.get("STORAGE_EMULATOR_HOST"):
        wanted |= _GCS_FILES
    if schemes & {"s3", "minio"}:
        wanted |= _S3_FILES
    files = {}
    for name, default in wanted.items():
        path = os.path.expanduser(os.environ.get(name, default))
        if os.path.isfile(path):
            files[name] = os.path.abspath(path)
    uses_buckets = bool(schemes & {"gs", "s3", "minio"})
    values = {name: os.environ[name] for name in _VALUES if uses_buckets and name in os.environ}
    return values | files, list(files.values())
