"""The cluster that the tests were given, and a place in it that they clean up."""

import io
import json
import os
import subprocess
import tarfile
import time
import uuid
from pathlib import Path

import yaml

from tensormill.components.options import CPU_IMAGE
from tests.support.data import REPOSITORY

IMAGE = os.environ.get("TENSORMILL_TEST_IMAGE", f"localhost/{CPU_IMAGE}")
_NODE_FOLDER = "/var/lib/tensormill-tests"


def refusal(environment):
    """Why KUBECONFIG does not name one cluster on purpose, or None if it does."""
    named = environment.get("KUBECONFIG", "")
    if not os.path.isfile(named):
        return "Set KUBECONFIG to one file that holds only the test cluster."
    if Path(named).resolve() == Path(environment.get("HOME", "/"), ".kube/config").resolve():
        return "KUBECONFIG is your usual configuration. Give the test cluster a file of its own."
    clusters = (yaml.safe_load(Path(named).read_bytes()) or {}).get("clusters") or []
    if len(clusters) != 1:
        return f"KUBECONFIG holds {len(clusters)} clusters. Give the test cluster a file of its own."
    return None


def until(what, check, seconds=300):
    """Wait for `check` to give something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(2)
    return found


class Site:
    """A namespace with the shipped service account, a volume at /data, and a pod through which to reach that."""

    def __init__(self, namespace):
        self.name = f"tensormill-test-{uuid.uuid4().hex[:8]}"
        self.namespace = namespace or self.name
        self._labels = {"tensormill-test": self.name}

    def set_up(self, manifests):
        nodes = self.get("nodes")
        assert len(nodes) == 1, "The tests share a folder on the node, so the cluster must have exactly one."
        self.node = nodes[0]["metadata"]["name"]
        if self.namespace == self.name:
            self.create("Namespace", self.name)
        self.account(self.name, manifests)
        container = {
            "name": "main",
            "image": IMAGE,
            "args": ["sleep", "infinity"],
            "securityContext": {"runAsUser": 0},
            "resources": {"requests": {"cpu": "50m"}},  # Without a request, a busy node starves it.
            "volumeMounts": [{"name": "node", "mountPath": "/node"}, {"name": "data", "mountPath": "/data"}],
        }
        volumes = [
            {"name": "node", "hostPath": {"path": _NODE_FOLDER, "type": "DirectoryOrCreate"}},
            {"name": "data", "persistentVolumeClaim": {"claimName": self.claim(self.name)}},
        ]
        pod = {"serviceAccountName": self.name, "containers": [container], "volumes": volumes}
        self.create("Pod", self.name, spec=pod)
        self.kubectl("wait", "--for=condition=Ready", f"pod/{self.name}", "--timeout=180s")
        self.shell("chown 65532:65532 /data")

    def tear_down(self):
        selector = f"--selector=tensormill-test={self.name}"
        self.kubectl("delete", "workflows,workflowtemplates", selector)
        self.kubectl("exec", self.name, "--", "rm", "-rf", f"/node/{self.name}", check=False)
        kinds = "jobs,pods,services,pvc,secrets,rolebindings,roles,serviceaccounts,pv,priorityclasses,namespaces"
        self.kubectl("delete", kinds, selector)

    def kubectl(self, *arguments, stdin=b"", check=True):
        command = ["kubectl", "--namespace", self.namespace, *arguments]
        ran = subprocess.run(command, input=stdin, capture_output=True, check=False)
        assert ran.returncode == 0 or not check, f"{command}: {ran.stderr.decode()}"
        return ran.stdout

    def get(self, kind, *options):
        return json.loads(self.kubectl("get", kind, "--output=json", *options))["items"]

    def create(self, kind, name, **fields):
        document = {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "labels": self._labels}, **fields}
        self.kubectl("create", "--filename=-", stdin=json.dumps(document).encode())
        return name

    def account(self, name, manifests):
        """A service account with the rights that these shipped manifests give."""
        for manifest in manifests:
            text = (REPOSITORY / "manifests" / manifest).read_text().replace("name: tensormill", f"name: {name}")
            for document in yaml.safe_load_all(text):
                self.create(document.pop("kind"), document.pop("metadata")["name"], **document)
        return name

    def evict(self, pod):
        """As draining a node does."""
        eviction = json.dumps({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}).encode()
        path = f"/api/v1/namespaces/{self.namespace}/pods/{pod}/eviction"
        self.kubectl("create", "--raw", path, "--filename=-", stdin=eviction)

    def claim(self, name):
        shared = {"accessModes": ["ReadWriteMany"], "storageClassName": ""}
        folder = {"path": f"{_NODE_FOLDER}/{self.name}/{name}", "type": "DirectoryOrCreate"}
        self.create("PersistentVolume", name, spec={**shared, "capacity": {"storage": "1Gi"}, "hostPath": folder})
        wanted = {**shared, "volumeName": name, "resources": {"requests": {"storage": "1Gi"}}}
        return self.create("PersistentVolumeClaim", name, spec=wanted)

    def shell(self, script, stdin=b""):
        return self.kubectl("exec", "--stdin", self.name, "--", "sh", "-ec", script, stdin=stdin)

    def read(self, path):
        """A file's text, which is empty while there is no file."""
        return self.shell(f"test ! -e {path} || cat {path}").decode()

    def upload(self, folder, path):
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w", dereference=True) as files:
            files.add(folder, ".")
        self.shell(f"mkdir -p {path}; tar -x -C {path}; chown -R 65532:65532 {path}", archive.getvalue())
        return path

    def download(self, path, folder):
        with tarfile.open(fileobj=io.BytesIO(self.shell(f"tar -c -C {path} ."))) as files:
            files.extractall(folder, filter="data")
        return folder
