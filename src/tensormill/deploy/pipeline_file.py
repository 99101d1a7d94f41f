"""Reads and writes compiled pipelines. Only a file that is still as tensormill compiled it is ever replaced."""

import hashlib
from pathlib import Path

from tensormill import storage
from tensormill.components.options import CPU_IMAGE, GPU_IMAGE
from tensormill.deploy import kfp_target, task_names
from tensormill.deploy.cluster import Cluster
from tensormill.deploy.spec import Spec
from tensormill.errors import UsageError

_MOST_BYTES = 32 << 20
"""KFP's server takes no more."""
_SEAL = b"# Compiled by tensormill, which replaces this file only while it is unedited: "


def write(uri: str, text: str) -> None:
    store = storage.at(uri)
    if storage.is_path(uri) and Path(uri).is_dir():
        raise UsageError(f"{uri}: this is a folder, but the output must be a file.")
    entry = store.stat(uri)
    if entry and entry.size and (entry.size > _MOST_BYTES or not _is_as_compiled(store.fetch(entry))):
        raise UsageError(
            f"{uri}: this file exists and is not as tensormill compiled it, so it will not be overwritten. "
            "Remove it, or choose another name."
        )
    store.write(uri, _sealed(text.encode()))


def _sealed(body: bytes) -> bytes:
    return body + _SEAL + hashlib.sha256(body).hexdigest()[:16].encode() + b"\n"


def _is_as_compiled(data: bytes) -> bool:
    data = data.replace(b"\r\n", b"\n")  # As git may check it out.
    return data == _sealed(data.rpartition(_SEAL)[0])


def is_named_by(text: str) -> bool:
    """A pipeline's name has neither a dot nor a slash."""
    return "." in text or "/" in text


def load(location: str, cluster: Cluster) -> Spec:
    """The file's pipeline, with the cluster's particulars applied. Those that it already has do no harm."""
    from kfp import components

    uri = storage.normalize(location)
    entry = storage.at(uri).stat(uri)
    if entry is None:
        raise UsageError(f"{uri}: no such file.")
    if entry.size > _MOST_BYTES:
        raise UsageError(f"{uri}: it has {entry.size:,} bytes, which is too many for a pipeline.")
    try:
        spec = Spec.parse(storage.at(uri).fetch(entry).decode("utf-8-sig"))
        is_pipeline = "root" in spec.pipeline and components.load_component_from_text(spec.dump())
    except Exception as error:  # KFP raises whatever it runs into.
        raise UsageError(f"{uri}: it is not a compiled KFP pipeline ({error!s:.200}).") from None
    if not is_pipeline:
        raise UsageError(f"{uri}: it is not a compiled KFP pipeline. A template for plain Argo goes to `argo submit`.")
    _check_images(uri, spec, cluster)
    task_names.make_unique(spec)
    kfp_target.apply(cluster, spec)
    return spec


def _check_images(uri: str, spec: Spec, cluster: Cluster) -> None:
    """Only the default images are replaced, so others that were compiled in would quietly stay."""
    defaults, wanted = {CPU_IMAGE, GPU_IMAGE}, {cluster.image, cluster.gpu_image}
    ours = [container for _, container in spec.containers() if "tensormill.components" in str(container.get("command"))]
    others = {container["image"] for container in ours} - defaults - wanted
    if others and wanted != defaults:
        raise UsageError(f"{uri}: it was compiled with the image {min(others)}. To use another, compile it again.")
