"""The part of Kubeflow Pipelines' API that `submit` uses."""

import base64
import email
import gzip
import json
import re

from tests.support.http import Loopback, Reply

NODE = "run-x.root.for-loop-1.for-loop-1-iteration-item(0:a.b).count-values.executor(0)"


class FakeKfp(Loopback):
    def __init__(self):
        super().__init__()
        self.token, self.states = None, ["SUCCEEDED"]
        self.schedules, self.deleted = [], []
        self.pod_messages, self.retried = [], 0
        """With None for the messages, there is no v1beta1 API."""
        self.nodes = []
        """Further nodes of the workflow, for each request in turn."""
        self.pipelines, self.versions, self.experiments, self.runs, self.uploads = [], [], [], [], []

    def answer(self, request):
        sent = request.headers.get("Authorization")
        if self.token and sent != f"Bearer {self.token}":
            return Reply(401, {"error": f"bad credentials: {sent}"})
        route, query = f"{request.method} {request.path.removeprefix('/pipeline/apis/v2beta1/')}", request.query
        if route == "GET healthz":
            return Reply(200, {"multi_user": False})
        if route in ("GET pipelines", "GET experiments"):
            kind = route.split()[1]
            return _listed(kind, getattr(self, kind), query, namespace=query.get("namespace") or None)
        if match := re.fullmatch(r"GET pipelines/(\w+)/versions", route):
            return _listed("pipeline_versions", self.versions, query, pipeline_id=match[1])
        if route == "POST pipelines/upload":
            return _added(self.pipelines, "pipeline_id", display_name=query["name"], namespace=query.get("namespace"))
        if route == "POST pipelines/upload_version":
            form = email.message_from_bytes(
                f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + request.body
            )
            self.uploads.append(form.get_payload(0).get_payload(decode=True).decode())
            return _added(
                self.versions, "pipeline_version_id", display_name=query["name"], pipeline_id=query["pipelineid"]
            )
        if route == "POST experiments":
            body = json.loads(request.body)
            return _added(self.experiments, "experiment_id", **body | {"namespace": body.get("namespace") or None})
        if route == "POST runs":
            return _added(self.runs, "run_id", **json.loads(request.body))
        if route == "GET recurringruns":
            live = [schedule for schedule in self.schedules if schedule["recurring_run_id"] not in self.deleted]
            return _listed("recurringRuns", live, query, experiment_id=query["experiment_id"])
        if route == "POST recurringruns":
            body = json.loads(request.body)
            if "99" in body["trigger"]["cron_schedule"]["cron"]:
                return Reply(400, {"error": "Schedule cron is not a supported format"})
            return _added(self.schedules, "recurring_run_id", **body, status="ENABLED")
        if route.startswith("DELETE recurringruns/") and query == {"propagation_policy": "ORPHAN"}:
            self.deleted.append(route.rpartition("/")[2])
            return Reply(200, {})
        if route == "POST runs/r0:retry":
            self.retried += 1
            return Reply(200, {})
        if route == "GET /pipeline/apis/v1beta1/runs/r0" and self.pod_messages is not None:
            nodes = {
                text: {"type": "Pod", "phase": "Failed", "message": text, "name": NODE} for text in self.pod_messages
            }
            nodes |= self.nodes.pop(0) if self.nodes else {}
            packed = base64.b64encode(gzip.compress(json.dumps(nodes).encode())).decode()
            workflow = json.dumps({"status": {"compressedNodes": packed}})
            return Reply(200, {"pipeline_runtime": {"workflow_manifest": workflow}})
        if route.startswith("GET runs/"):
            state = self.states.pop(0)
            return (
                Reply(state, {"error": f"echo of {sent}"}) if isinstance(state, int) else Reply(200, {"state": state})
            )
        return Reply(404, {"error": route})


def _listed(kind, items, query, **scope):
    (predicate,) = json.loads(query["filter"])["predicates"]
    wanted = scope | {predicate["key"]: predicate["stringValue"]}
    found = [item for item in items if wanted.items() <= item.items()]
    return Reply(200, {kind: found, "total_size": len(found)} if found else {})


def _added(items, id_name, **fields):
    items.append({id_name: f"{id_name[0]}{len(items)}", **fields})
    return Reply(200, items[-1])
