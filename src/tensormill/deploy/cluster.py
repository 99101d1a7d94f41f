"""A cluster's particulars, and how they enter a compiled pipeline."""

import posixpath
import re
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from tensormill.components.options import CPU_IMAGE, GPU_IMAGE
from tensormill.deploy import yaml_files
from tensormill.deploy.spec import Spec
from tensormill.engine.settings import describe
from tensormill.errors import UsageError
from tensormill.files.documents import Json

_SECRET_FOLDER = "/var/run/secrets/tensormill"
_OBJECT_NAME = r"[a-z0-9]([-a-z0-9.]*[a-z0-9])?"
_ObjectName = Annotated[str, Field(pattern=f"^{_OBJECT_NAME}$")]
_Image = Annotated[str, Field(pattern=r"^[\w][\w.:/@+-]*$")]


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class Resources(_Strict):
    cpu: Annotated[str, Field(pattern=r"^\d+(\.\d+)?m?$")] | None = None
    memory: Annotated[str, Field(pattern=r"^\d+(\.\d+)?([KMGT]i|[kMGT])$")] | None = None


class Toleration(_Strict):
    key: str | None = None
    operator: Literal["Equal", "Exists"] = "Equal"
    value: str | None = None
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] | None = None

    @model_validator(mode="after")
    def _is_one_that_kubernetes_takes(self) -> Self:
        if self.value if self.operator == "Exists" else not self.key:
            raise ValueError("the operator Exists takes no value, and Equal needs a key")
        return self


class Cluster(_Strict):
    """What differs from cluster to cluster. docs/deployment.md describes each field."""

    image: _Image = CPU_IMAGE
    gpu_image: _Image = GPU_IMAGE
    pvc: str | None = None
    credentials_secret: _ObjectName | None = None
    credentials_key: str = "key.json"
    pull_secret: _ObjectName | None = None
    node_selector: dict[str, str] = {}
    gpu_node_selector: dict[str, str] = {}
    tolerations: list[Toleration] = []
    resources: Resources = Resources()
    gpu_resources: Resources = Resources()
    parallelism: int | None = Field(None, ge=1)

    @classmethod
    def load(cls, path: str | None = None, **overrides: Any) -> Self:
        """From a YAML file, with `overrides` on top. None means not given."""
        given = [yaml_files.read_mapping(path) if path else {}, overrides]
        try:
            return cls(**{name: value for source in given for name, value in source.items() if value is not None})
        except ValidationError as error:
            raise UsageError(f"{path}: {describe(error)}" if path else describe(error)) from None

    @field_validator("pvc")
    @classmethod
    def _name_and_path(cls, value: str | None) -> str | None:
        if value is not None and not re.fullmatch(f"{_OBJECT_NAME}(:/.*[^/].*)?", value):
            raise ValueError("give the claim's name, and if you like an absolute mount path, as in datasets:/data")
        return value

    @property
    def mount_path(self) -> str | None:
        return posixpath.normpath(self.pvc.partition(":")[2] or "/data") if self.pvc else None

    def apply(self, spec: Spec) -> None:
        """Images and resources go to tensormill's tasks, and the rest to every task."""
        for label, container in spec.containers():
            ours, on_gpu = (
                container["image"] in (CPU_IMAGE, GPU_IMAGE),
                "accelerator" in container.get("resources", {}),
            )
            if ours:
                container["image"] = self.gpu_image if container["image"] == GPU_IMAGE else self.image
                _resize(container.setdefault("resources", {}), self.gpu_resources if on_gpu else self.resources)
            if self.credentials_secret:
                path = f"{_SECRET_FOLDER}/{self.credentials_key}"
                container.setdefault("env", []).append({"name": "GOOGLE_APPLICATION_CREDENTIALS", "value": path})
            for name, items in self._pod_lists().items():
                listed = spec.pod(label).setdefault(name, [])
                listed += [item for item in items if item not in listed]
            if labels := self.node_selector | (self.gpu_node_selector if on_gpu else {}):
                spec.pod(label).setdefault("nodeSelector", {}).setdefault("labels", {}).update(labels)
        for _, task in spec.tasks():
            if self.parallelism and "parameterIterator" in task:
                task.setdefault("iteratorPolicy", {"parallelismLimit": self.parallelism})

    def _pod_lists(self) -> dict[str, list[Json]]:
        """Each name is given in both of kfp-kubernetes's spellings, as it does itself for older back ends."""

        def constant(value: str) -> Json:
            return {"runtimeValue": {"constant": value}}

        def secret(name: str) -> Json:
            return {"secretName": name, "secretNameParameter": constant(name)}

        lists: dict[str, list[Json]] = {}
        if self.pvc:
            name = self.pvc.partition(":")[0]
            lists["pvcMount"] = [{"constant": name, "pvcNameParameter": constant(name), "mountPath": self.mount_path}]
        if self.credentials_secret:
            lists["secretAsVolume"] = [
                secret(self.credentials_secret) | {"mountPath": _SECRET_FOLDER, "optional": False}
            ]
        if self.pull_secret:
            lists["imagePullSecret"] = [secret(self.pull_secret)]
        if self.tolerations:
            lists["tolerations"] = [toleration.model_dump(exclude_none=True) for toleration in self.tolerations]
        return lists


def _resize(resources: Json, wanted: Resources) -> None:
    """Older back ends read only the numeric fields, in cores and gigabytes."""
    if wanted.cpu:
        cores = float(wanted.cpu.removesuffix("m")) / (1000 if wanted.cpu.endswith("m") else 1)
        resources |= {
            "resourceCpuRequest": wanted.cpu,
            "resourceCpuLimit": wanted.cpu,
            "cpuRequest": cores,
            "cpuLimit": cores,
        }
    if wanted.memory:
        number, unit = re.findall(r"[\d.]+|\D+", wanted.memory)
        size = float(number) * (1024 if unit.endswith("i") else 1000) ** ("KMGT".index(unit[0].upper()) + 1)
        resources |= {"resourceMemoryRequest": wanted.memory, "memoryRequest": size / 1e9}
