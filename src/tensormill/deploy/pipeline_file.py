"""A pipeline that was compiled earlier, by tensormill or by KFP's own compiler."""

from tensormill import storage
from tensormill.components.options import CPU_IMAGE, GPU_IMAGE
from tensormill.deploy import kfp_target, task_names
from tensormill.deploy.cluster import Cluster
from tensormill.deploy.spec import Spec
from tensormill.errors import UsageError

_MOST_BYTES = 32 << 20
"""KFP's server takes no more."""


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
