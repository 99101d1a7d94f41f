"""Setting up KFP's Docker runner: the image, the mounts and the user."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tensormill import storage
from tensormill.deploy import parameters
from tensormill.deploy.cluster import Cluster
from tensormill.deploy.particulars import has_gpu
from tensormill.deploy.spec import Spec
from tensormill.errors import TensormillError, UsageError
from tensormill.formats.documents import Json

_IMAGE_USER = 65532
_RUN_LABEL = "tensormill.run"


@contextmanager
def prepared(spec: Spec, values: Json, root: Path, cluster: Cluster) -> Iterator[Json]:
    """Gives the runner's options, and removes the containers that a stopped run leaves.

    It also points the spec at the images under the names that the engine knows them by.
    """
    try:
        import docker
    except ImportError:
        raise UsageError(
            '--runner docker needs the docker package. In the clone, run: pip install ".[docker]"'
        ) from None
    images = [cluster.image]
    on_gpu = values.get("use_gpu") and (spec.name != "preprocess" or values.get("speech_uri"))
    if on_gpu or any(
        container["image"] == cluster.gpu_image and not has_gpu(container) for _, container in spec.containers()
    ):
        images.append(cluster.gpu_image)
    try:
        client = docker.from_env()
        names = {image: _local_name(client, image) for image in images}
        rootless = "rootless" in str(client.info().get("SecurityOptions"))
    except docker.errors.DockerException as error:
        raise TensormillError(
            f"No container engine answers ({error}). Start Docker, or set DOCKER_HOST for podman."
        ) from None
    user = "0:0" if rootless else _user(values["output_uri"], root)  # Rootless engines map 0 to the caller.
    mounts, remote, environment = _access(spec, values)
    for _, container in spec.containers():
        container["image"] = names.get(container["image"], container["image"])
    try:
        yield {
            "user": user,
            "labels": {_RUN_LABEL: root.name},
            "read_only": True,
            "tmpfs": {"/tmp": "mode=1777"},
            "mounts": [
                docker.types.Mount(path, path, "bind", read_only=not writable)
                for path, writable in sorted(mounts.items())
            ],
            "network_mode": "host" if remote else "none",
            "environment": environment,
            "device_requests": [docker.types.DeviceRequest(count=1, capabilities=[["gpu"]])] if on_gpu else None,
        }
    finally:
        with suppress(docker.errors.DockerException):
            for left in client.containers.list(all=True, filters={"label": f"{_RUN_LABEL}={root.name}"}):
                left.remove(force=True)
        client.close()


def _local_name(client: Any, image: str) -> str:
    """podman lists a local tensormill:1 as localhost/tensormill:1, and KFP would try to pull what it does not see."""
    tags = [tag for found in client.images.list() for tag in found.tags]
    known = next((tag for tag in tags if tag in (image, f"localhost/{image}", f"docker.io/library/{image}")), None)
    if known is None and "/" not in image:
        raise UsageError(f"There is no image {image} here. Build it with `make image`, or name one with --image.")
    return known or image


def _user(out: str, root: Path) -> str:
    """The caller. For root, the output folder's owner, and a new folder goes to the image's own user."""
    user, group = (os.getuid(), os.getgid()) if os.getuid() else (_IMAGE_USER, _IMAGE_USER)
    if storage.is_path(out):
        os.makedirs(out, exist_ok=True)
        if not os.getuid():
            if not os.stat(out).st_uid and not os.listdir(out):
                os.chown(out, user, group)
            user, group = os.stat(out).st_uid, os.stat(out).st_gid
    for path in (root, *root.iterdir()):
        os.chown(path, user, group)
    return f"{user}:{group}"


def _access(spec: Spec, values: Json) -> tuple[dict[str, bool], bool, dict[str, str]]:
    """The paths to mount and whether each is writable; whether a bucket is used; and the variables to pass on."""
    uris: dict[str, bool] = {}

    def note(name: str, uri: str) -> str:
        uris[uri] = uris.get(uri, False) or name == "output_uri"
        return uri

    parameters.map_uris(spec, values, note)
    mounts = {uri: writable for uri, writable in uris.items() if storage.is_path(uri)}
    remote = len(mounts) < len(uris)
    for path, writable in mounts.items():
        if writable:
            os.makedirs(path, exist_ok=True)
        elif not os.path.isfile(path):
            storage.require_folder(path)
    environment, credentials = storage.for_container(list(uris))
    mounts |= dict.fromkeys(credentials, False)
    if "TENSORMILL_DEBUG" in os.environ:
        environment["TENSORMILL_DEBUG"] = os.environ["TENSORMILL_DEBUG"]
    return mounts, remote, environment
