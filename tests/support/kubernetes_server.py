"""A loopback stand-in for Kubernetes' API server. It has one lead pod, and runs a Job's helpers as processes."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

LEAD = {
    "metadata": {
        "name": "lead",
        "uid": "0a1b2c3d-4e5f-6789-abcd-ef0123456789",
        "labels": {"team": "speech", "workflows.argoproj.io/workflow": "run", "pipeline/runid": "7"},
        "annotations": {"gke-gcsfuse/volumes": "true", "sidecar.istio.io/status": "{}"},
    },
    "spec": {
        "nodeName": "node-1",
        "serviceAccountName": "tensormill",
        "nodeSelector": {"pool": "steady", "accelerator": "l4"},
        "tolerations": [{"key": "nvidia.com/gpu", "operator": "Exists"}],
        "initContainers": [{"name": "init"}],
        "containers": [
            {"name": "wait"},
            {
                "name": "main",
                "image": "tensormill:1",
                "command": ["/var/run/argo/argoexec"],
                "resources": {"limits": {"cpu": "4", "nvidia.com/gpu": "1"}},
                "env": [
                    {"name": "ARGO_TEMPLATE", "value": "{}"},
                    {"name": "AWS_SECRET_ACCESS_KEY", "valueFrom": {"secretKeyRef": {"name": "s3", "key": "key"}}},
                ],
                "volumeMounts": [{"name": "data", "mountPath": "/data"}, {"name": "var-run-argo", "mountPath": "/a"}],
            },
        ],
        "volumes": [{"name": "data"}, {"name": "var-run-argo"}, {"name": "tmp-dir-argo"}],
    },
}


class KubernetesServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.refusals = {}
        """The status and message with which to answer a method."""
        self.indices_to_run = []
        """These helpers run to their end before the Job's creation is answered. No other is ever scheduled."""
        self.created, self.jobs, self.pods = [], {}, []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def create(self, job):
        self.created.append(job)
        self.jobs[job["metadata"]["name"]] = job
        (container,) = job["spec"]["template"]["spec"]["containers"]
        command = [word.replace("$$", "$") for word in container["command"]]
        for index in self.indices_to_run:
            variables = os.environ | {"JOB_COMPLETION_INDEX": str(index)}
            ran = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
            self.add_helper(f"helper-{index}", ran.returncode, ran.stderr)
        self.indices_to_run = []
        return {"spec": {"selector": {"matchLabels": {"controller-uid": "1"}}}}

    def add_helper(self, name, code, message):
        container = {"name": "main", "state": {"terminated": {"exitCode": code, "message": message}}}
        status = {"phase": "Failed" if code else "Succeeded", "containerStatuses": [container]}
        self.pods.append({"metadata": {"name": name}, "status": status})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        if url.path == "/api/v1/namespaces/team/pods/lead":
            self._answer(lambda: LEAD)
        else:
            phase = parse_qs(url.query)["fieldSelector"][0].removeprefix("status.phase=")
            self._answer(lambda: {"items": [pod for pod in self.server.pods if pod["status"]["phase"] == phase]})

    def do_POST(self):
        job = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._answer(lambda: self.server.create(job))

    def do_DELETE(self):
        url = urlsplit(self.path)
        assert url.query == "propagationPolicy=Background"
        self._answer(lambda: self.server.jobs.pop(url.path.rpartition("/")[2], None))

    def _answer(self, act):
        if self.command in self.server.refusals:
            status, message = self.server.refusals[self.command]
            document = {"message": message}
        else:
            document = act()
            status = 404 if document is None else 200
        body = json.dumps(document or {"message": "not found"}).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
