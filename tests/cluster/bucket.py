"""A real S3 server in a pod of the test cluster: SeaweedFS, from the `weed` program on PATH."""

import json
import shutil
from pathlib import Path

from tests.cluster.kube import IMAGE

_COPY = """
import sys
from concurrent.futures import ThreadPoolExecutor
from tensormill import storage

source, target = sys.argv[1:]


def copy(entry):
    storage.at(target).write(target + entry.uri.removeprefix(source), storage.at(source).fetch(entry))


with ThreadPoolExecutor(8) as pool:
    list(pool.map(copy, storage.at(source).walk(source)))
"""
_KEYS = {"id": "test-id", "key": "test-key"}


class Bucket:
    uri = "s3://tensors"

    def __init__(self, site):
        self._site, name = site, f"{site.name}-s3"
        self.entries = {
            "s3_endpoint": f"http://{name}.{site.namespace}:9000",
            "s3_secret": site.create("Secret", name, stringData=_KEYS),
            "s3_secret_keys": list(_KEYS),
        }
        """For the cluster file."""
        credentials = {"accessKey": _KEYS["id"], "secretKey": _KEYS["key"]}
        identities = {"identities": [{"name": "test", "credentials": [credentials], "actions": ["Admin"]}]}
        site.shell("cat > /data/s3.json", json.dumps(identities).encode())
        site.shell("cat > /data/weed; chmod +x /data/weed", Path(shutil.which("weed")).read_bytes())
        options = "-dir=/tmp -ip=127.0.0.1 -ip.bind=0.0.0.0 -master.telemetry=false -master.volumeSizeLimitMB=64"
        container = {
            "name": "main",
            "image": IMAGE,
            "args": f"/data/weed server {options} -volume.max=50 -s3 -s3.port=9000 -s3.config=/data/s3.json".split(),
            "volumeMounts": [{"name": "data", "mountPath": "/data"}],
            "resources": {"requests": {"cpu": "200m"}},
            "readinessProbe": {"tcpSocket": {"port": 9000}, "periodSeconds": 1},
        }
        volume = {"name": "data", "persistentVolumeClaim": {"claimName": site.name}}
        site.create("Pod", name, spec={"serviceAccountName": site.name, "containers": [container], "volumes": [volume]})
        site.kubectl("label", "pod", name, f"s3={name}")
        site.create("Service", name, spec={"selector": {"s3": name}, "ports": [{"port": 9000}]})
        site.kubectl("wait", "--for=condition=Ready", f"pod/{name}", "--timeout=180s")
        site.kubectl("exec", "--stdin", name, "--", "/data/weed", "shell", stdin=b"s3.bucket.create -name tensors\n")

    def copy(self, source, target):
        """Between the volume and the bucket, either way."""
        variables = f"AWS_ENDPOINT_URL_S3={self.entries['s3_endpoint']}"
        variables += f" AWS_ACCESS_KEY_ID={_KEYS['id']} AWS_SECRET_ACCESS_KEY={_KEYS['key']}"
        self._site.shell(f"{variables} python - {source} {target}", _COPY.encode())
        return target
