"""The cluster file: what differs from cluster to cluster."""

import posixpath
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from tensormill.components.options import CPU_IMAGE, GPU_IMAGE
from tensormill.deploy import secrets, yaml_files
from tensormill.deploy.kubernetes_values import (
    Bytes,
    Cpu,
    Image,
    LabelKey,
    LabelValue,
    ObjectName,
    SecretKey,
    Text,
    Url,
    VariableName,
    byte_count,
    cores,
    is_object_name,
)
from tensormill.engine.settings import describe
from tensormill.errors import UsageError

CREDENTIALS_VARIABLE = "GOOGLE_APPLICATION_CREDENTIALS"
S3_ENDPOINT_VARIABLE = "AWS_ENDPOINT_URL_S3"
S3_KEY_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
_VARIABLES_OF = {
    "credentials_secret": [CREDENTIALS_VARIABLE],
    "s3_endpoint": [S3_ENDPOINT_VARIABLE],
    "s3_secret": list(S3_KEY_VARIABLES),
}


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True)


class Resources(_Strict):
    cpu: Cpu | None = None
    cpu_limit: Cpu | None = None
    memory: Bytes | None = None
    memory_limit: Bytes | None = None
    ephemeral_storage: Bytes | None = None

    @model_validator(mode="after")
    def _within_the_limits(self) -> Self:
        if self.cpu and self.cpu_limit and cores(self.cpu) > cores(self.cpu_limit):
            raise ValueError("cpu is more than cpu_limit")
        if self.memory and self.memory_limit and byte_count(self.memory) > byte_count(self.memory_limit):
            raise ValueError("memory is more than memory_limit")
        return self


class Toleration(_Strict):
    key: str | None = None
    operator: Literal["Equal", "Exists"] = "Equal"
    value: str | None = None
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] | None = None

    @model_validator(mode="after")
    def _is_one_that_kubernetes_takes(self) -> Self:
        if (self.operator == "Exists" and self.value) or (self.operator == "Equal" and not self.key):
            raise ValueError("the operator Exists takes no value, and Equal needs a key")
        return self


class Volume(_Strict):
    claim: ObjectName
    path: Text
    read_only: bool = False

    @field_validator("path")
    @classmethod
    def _absolute(cls, path: str) -> str:
        if not _is_mount_path(path):
            raise ValueError("give an absolute path below /, such as /data")
        return posixpath.normpath("/" + path.lstrip("/"))


class SecretValue(_Strict):
    """One value in a Kubernetes secret."""

    secret: ObjectName
    key: SecretKey


class Cluster(_Strict):
    """What differs from cluster to cluster. docs/cluster-file.md describes each field."""

    image: Image = CPU_IMAGE
    gpu_image: Image = GPU_IMAGE
    service_account: ObjectName | None = None
    pvc: Text | None = None
    volumes: list[Volume] = []
    credentials_secret: ObjectName | None = None
    credentials_key: SecretKey = "key.json"
    s3_endpoint: Url | None = None
    s3_secret: ObjectName | None = None
    s3_secret_keys: tuple[SecretKey, SecretKey] = ("accesskey", "secretkey")
    pull_secret: ObjectName | None = None
    env: dict[VariableName, Text] = {}
    secret_env: dict[VariableName, SecretValue] = {}
    labels: dict[LabelKey, LabelValue] = {}
    annotations: dict[LabelKey, Text] = {}
    node_selector: dict[LabelKey, LabelValue] = {}
    gpu_node_selector: dict[LabelKey, LabelValue] = {}
    tolerations: list[Toleration] = []
    helper_node_selector: dict[LabelKey, LabelValue] | None = None
    helper_tolerations: list[Toleration] = []
    priority_class: ObjectName | None = None
    resources: Resources = Resources()
    gpu_resources: Resources = Resources()
    parallelism: int | None = Field(None, ge=1)
    retry_policy: Literal["Always"] | None = None

    @classmethod
    def load(cls, path: str | None = None, **overrides: Any) -> Self:
        """From a YAML file, with `overrides` on top. None means not given."""
        given = [yaml_files.read_mapping(path) if path else {}, overrides]
        try:
            return cls(**{name: value for source in given for name, value in source.items() if value is not None})
        except ValidationError as error:
            problems = describe(error, with_values=False)
            raise UsageError(f"{path}: {problems}" if path else problems) from None

    @model_validator(mode="before")
    @classmethod
    def _without_secrets(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if isinstance(given.get("env"), dict) and any("=" in str(name) for name in given["env"]):
            raise ValueError("env: write each variable as `NAME: value`")
        if places := secrets.places_in(given):
            raise ValueError(
                f"{', '.join(places)}: this looks like a secret, and would be copied into the compiled pipeline. "
                "Put it in a Kubernetes secret, and name that under secret_env, as in "
                "`secret_env: {HF_TOKEN: {secret: my-secret, key: token}}`"
            )
        return given

    @field_validator("pvc")
    @classmethod
    def _name_and_path(cls, value: str | None) -> str | None:
        if value is not None:
            claim, colon, path = value.partition(":")
            if not is_object_name(claim) or (colon and not _is_mount_path(path)):
                raise ValueError("give the claim's name, and if you like an absolute mount path, as in datasets:/data")
        return value

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        paths = [volume.path for volume in self.all_volumes]
        if repeated := [path for path in paths if paths.count(path) > 1]:
            raise ValueError(f"Two volumes are mounted at {repeated[0]}")
        setter = dict.fromkeys(self.env, "env")
        set_by_entries = {entry: names for entry, names in _VARIABLES_OF.items() if getattr(self, entry)}
        for entry, names in {"secret_env": list(self.secret_env), **set_by_entries}.items():
            for name in names:
                if setter.setdefault(name, entry) != entry:
                    raise ValueError(f"{entry} sets {name}, so {setter[name]} may not")
        if "s3_secret_keys" in self.model_fields_set and not self.s3_secret:
            raise ValueError("s3_secret_keys needs s3_secret")
        return self

    @property
    def all_volumes(self) -> list[Volume]:
        """`pvc` is short for one writable volume."""
        if not self.pvc:
            return self.volumes
        claim, _, path = self.pvc.partition(":")
        return [Volume(claim=claim, path=path or "/data"), *self.volumes]

    @property
    def mount_path(self) -> str | None:
        """Where `pvc` is mounted."""
        return self.all_volumes[0].path if self.pvc else None


def _is_mount_path(path: str) -> bool:
    return path.startswith("/") and bool(posixpath.normpath(path).strip("/"))
