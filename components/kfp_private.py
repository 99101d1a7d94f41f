"""Every use of a part of KFP that it does not document. tests/test_kfp_private.py has a test for each.

pyproject.toml caps kfp at the minor versions where those tests passed. Tasks import this module, and so kfp itself
is imported only inside the functions.
"""

import dataclasses
import os
from collections.abc import Callable
from typing import Any


def is_inside_task() -> bool:
    """In a running task, KFP imports only a part of itself, in which components cannot be defined."""
    return os.environ.get("_KFP_RUNTIME") == "true"


def is_under_launcher() -> bool:
    """Whether KFP's back end started this task, as opposed to plain Argo or kfp.local."""
    return "KFP_POD_NAME" in os.environ


def pipeline_being_built() -> str | None:
    """Return its name. Outside a pipeline's function there is none, and calling a component runs it at once."""
    from kfp.dsl import pipeline_context

    pipeline = pipeline_context.Pipeline.get_default_pipeline()
    return None if pipeline is None else str(pipeline.name)


def component_class() -> Any:
    """The class of what `dsl.component` returns. A subclass can change each task as it is made."""
    from kfp.dsl import python_component

    return python_component.PythonComponent


def pipeline_class() -> Any:
    """The class of what `dsl.pipeline` returns. A subclass can send a call to another pipeline."""
    from kfp.dsl import graph_component

    return graph_component.GraphComponent


def recast(component: Any, subclass: Any, name: str) -> Any:
    """Copy a component under this name, as an instance of a subclass of `component_class()`."""
    return subclass(dataclasses.replace(component.component_spec, name=name), component.python_func)


def set_resources(component: Any, cpu: str, memory: str) -> None:
    """KFP sets resources only on tasks, which leaves a component that is compiled alone with none."""
    from kfp.dsl import structures

    resources = structures.ResourceSpec(cpu_request=cpu, cpu_limit=cpu, memory_request=memory)
    component.component_spec.implementation.container.resources = resources


def connect(
    host: str, token: str | None, ca_cert: str | None, namespace: str | None, timeout: float, proxy: str | None = None
) -> Any:
    """A client that reports a refusal at once, and never waits for ever."""
    import kfp
    from requests.adapters import HTTPAdapter

    class Client(kfp.Client):  # type: ignore[misc]
        def _load_config(self, *arguments: Any, **keywords: Any) -> Any:
            config = super()._load_config(*arguments, **keywords)
            if proxy:  # KFP's own option drops the user and the password in a proxy's URL.
                config.proxy, config.proxy_headers = proxy, HTTPAdapter().proxy_headers(proxy)
            return config

        def get_kfp_healthz(self, sleep_duration: int = 0) -> Any:
            # KFP's own version retries a refusal for 25 seconds, and then hides its status.
            return self._healthz_api.healthz_service_get_healthz(_request_timeout=timeout)

    options = {"namespace": namespace} if namespace else {}
    client = Client(host=host, existing_token=token, ssl_ca_cert=ca_cert, **options)
    api = client._run_api.api_client  # All of its calls go through this, and none has a timeout.
    request = api.request

    def request_with_timeout(*arguments: Any, **keywords: Any) -> Any:
        return request(*arguments, **{**keywords, "_request_timeout": timeout})

    api.request = request_with_timeout
    return client


def retry_run(client: Any, run_id: str) -> None:
    """The API has this call, but the client has no method for it."""
    client._run_api.run_service_retry_run(run_id)


def delete_schedule_alone(client: Any, recurring_run_id: str) -> None:
    """The client's own method also deletes a run of the schedule that is under way."""
    client._recurring_run_api.recurring_run_service_delete_recurring_run(recurring_run_id, propagation_policy="ORPHAN")


def get_json(client: Any, path: str) -> Any:
    """Any route of the server, with the client's credentials."""
    return client._run_api.api_client.call_api(
        path, "GET", response_type="object", auth_settings=["Bearer"], _return_http_data_only=True
    )


def run_local_processes_with(run: Callable[[list[str], dict[str, str]], int]) -> None:
    """From now on, kfp.local gives `run` each task's command and variables. KFP's own way drops the exit code."""
    from kfp.local import subprocess_task_handler

    def replacement(full_command: list[str], env_vars: dict[str, str] | None = None) -> int:
        return run(full_command, env_vars or {})

    subprocess_task_handler.run_local_subprocess = replacement


def run_local_containers_with(run: Callable[..., int]) -> None:
    """From now on, kfp.local calls `run(client=, image=, command=, **options)` for each task.

    KFP's own way lets the engine remove a container at once, and so takes a quick failure for success.
    """
    from kfp.local import docker_task_handler

    docker_task_handler.run_docker_container = run
