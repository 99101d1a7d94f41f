"""Starting a pipeline as the docs tell users to: with Argo's command, or with `tensormill submit`."""

import json
import re
import subprocess
import sys
import uuid
from dataclasses import dataclass, field

import kfp
import yaml

from tests.cluster.kube import IMAGE, until

TENSORMILL = [sys.executable, "-m", "tensormill"]
SMALL = {"cpu": "100m", "cpu_limit": "1", "memory": "256Mi"}
"""So that several runs fit on a node with two cores."""
RUN_SECONDS = 900
KUBEFLOW_RUN_SECONDS = 3600
"""KFP adds pods of its own to every task, and several runs share the node."""


@dataclass
class Pod:
    document: dict
    name: str = field(init=False)
    spec: dict = field(init=False)
    main: dict = field(init=False)
    function: str = field(init=False)

    def __post_init__(self):
        self.name, self.spec = self.document["metadata"]["name"], self.document["spec"]
        (self.main,) = (container for container in self.spec["containers"] if container["name"] == "main")
        words = [*self.main["command"], *self.main.get("args", [])]
        self.function = (
            "helper" if "tensormill.cli.helper" in words else words[words.index("--function_to_execute") + 1]
        )

    @property
    def phase(self):
        return self.document["status"]["phase"]

    @property
    def ended(self):
        (status,) = (status for status in self.document["status"]["containerStatuses"] if status["name"] == "main")
        return status["state"]["terminated"]


class Run:
    """One run, with a folder of its own on the volume."""

    def __init__(self, site, scratch):
        self.site, self.scratch = site, scratch
        self.name = f"run-{uuid.uuid4().hex[:8]}"
        self.folder = f"/data/{self.name}"
        self.out = f"{self.folder}/out"
        site.shell(f"install -d -o 65532 -g 65532 {self.folder}")

    def start(self, pipeline, parameters, retries=0, **entries):
        """`entries` go into the cluster file, on top of what every run has."""
        own_labels = {"tensormill-test": self.site.name, "tensormill-run": self.name}
        self.cluster_file = {
            "image": IMAGE,
            "gpu_image": IMAGE,
            "service_account": self.site.name,
            "pvc": f"{self.site.name}:/data",
            "resources": SMALL,
            "gpu_resources": dict(SMALL),
            **entries,
            "labels": own_labels | entries.get("labels", {}),
        }
        (self.scratch / "cluster.yaml").write_text(yaml.safe_dump(self.cluster_file))
        self._start(pipeline, {"output_uri": self.out} | parameters, retries)

    def pods(self, function=None):
        pods = map(Pod, self.site.get("pods", f"--selector=tensormill-run={self.name}"))
        return [pod for pod in pods if function in (None, pod.function)]

    def running(self, function):
        return until(f"{function} to run", lambda: [pod for pod in self.pods(function) if pod.phase == "Running"])[0]

    def jobs(self):
        return self.site.get("jobs", f"--selector=tensormill-run={self.name}")

    def order(self, *orders):
        """Give orders to spy/sitecustomize.py."""
        self.site.shell(f"cd {self.folder}; touch {' '.join(orders)}")

    def cancel(self, *orders):
        self.site.shell(f"cd {self.folder}; rm {' '.join(orders)}")

    def held(self, role):
        """Wait until the spy holds a process of the lead or of a helper, and return its id."""
        return until(f"a {role} to be held", lambda: self.site.read(f"{self.folder}/held-{role}"))

    def opened(self, role):
        return self.site.read(f"{self.folder}/opened-{role}").split()

    def pod_count(self):
        """With the pods that the back end adds for itself."""
        workflow = "workflows.argoproj.io/workflow"
        name = self.pods("summarize")[0].document["metadata"]["labels"][workflow]
        return len(self.site.get("pods", f"--selector={workflow}={name}"))

    def log(self, pod):
        return self.site.kubectl("logs", pod.name, "--container=main", check=False).decode()

    def outputs(self):
        return self.site.download(self.out, self.scratch / "from-the-cluster")

    def expect(self, *, success):
        if self._succeeded() != success:
            failed = [pod for pod in self.pods() if pod.phase != "Succeeded"]
            logs = "\n".join(f"{pod.function}: {pod.document['status']}\n{self.log(pod)[-3000:]}" for pod in failed)
            raise AssertionError(f"The run did not {'succeed' if success else 'fail'}.\n{self.said}\n{logs}")


class ArgoRun(Run):
    def _start(self, pipeline, parameters, retries):
        path = self.scratch / "workflow.yaml"
        options = ["--target=argo", f"--cluster={self.scratch}/cluster.yaml", f"--out={path}"]
        subprocess.run([*TENSORMILL, "compile", pipeline, *options], check=True)
        template = yaml.safe_load(path.read_text())
        template["metadata"] = {"name": self.name, "labels": {"tensormill-test": self.site.name}}
        path.write_text(yaml.safe_dump(template))
        argo = ["argo", "--namespace", self.site.namespace]
        subprocess.run([*argo, "template", "create", path], check=True)
        options = [f"--name={self.name}", f"--labels=tensormill-test={self.site.name}"]
        options += [f"--parameter={name}={value}" for name, value in parameters.items()]
        subprocess.run([*argo, "submit", f"--from=workflowtemplate/{self.name}", *options], check=True)
        until("Argo to take the workflow. If it watches one namespace, set TENSORMILL_TEST_NAMESPACE", self._phase, 120)

    @property
    def id(self):
        return self.name

    def _phase(self):
        return self.site.kubectl("get", "workflow", self.name, "--output=jsonpath={.status.phase}").decode()

    def _succeeded(self):
        until("the run to end", lambda: self._phase() in ("Succeeded", "Failed", "Error"), RUN_SECONDS)
        messages = "--output=jsonpath={.status.message} {.status.nodes.*.message}"
        self.said = self.site.kubectl("get", "workflow", self.name, messages).decode()
        return self._phase() == "Succeeded"

    def terminate(self):
        subprocess.run(["argo", "--namespace", self.site.namespace, "terminate", self.name], check=True)

    def close(self):
        self.site.kubectl("delete", "workflow", self.name, "--ignore-not-found")


class KubeflowRun(Run):
    def __init__(self, site, scratch, host):
        super().__init__(site, scratch)
        self._host, self._submit = host, None

    def _start(self, pipeline, parameters, retries):
        (self.scratch / "parameters.json").write_text(json.dumps(parameters))
        files = [f"--cluster={self.scratch}/cluster.yaml", f"--params={self.scratch}/parameters.json"]
        self.submit(pipeline, f"--retries={retries}", *files)

    def submit(self, *arguments):
        command = [*TENSORMILL, "submit", *arguments, f"--host={self._host}", f"--experiment={self.name}", "--wait"]
        with open(self.scratch / "submit.log", "w") as log:
            self._submit = subprocess.Popen(command, stdout=log, stderr=log)

    @property
    def id(self):
        return re.search(r"/runs/details/(.+)", self.said)[1]

    def _succeeded(self):
        code = self._submit.wait(KUBEFLOW_RUN_SECONDS)
        self.said = (self.scratch / "submit.log").read_text()
        return code == 0

    def terminate(self):
        self.said = (self.scratch / "submit.log").read_text()
        kfp.Client(self._host).terminate_run(self.id)

    def close(self):
        if self._submit:
            self._submit.kill()
            self._submit.wait()
        client = kfp.Client(self._host)
        experiment = client.create_experiment(self.name).experiment_id
        for schedule in client.list_recurring_runs(experiment_id=experiment).recurring_runs or []:
            client.delete_recurring_run(schedule.recurring_run_id)
        for run in client.list_runs(experiment_id=experiment).runs or []:
            client.delete_run(run.run_id)
        client.delete_experiment(experiment)
