"""The faults of KFP's back end, UI and local runner that show in a compiled pipeline. Each check lists its finds."""

import json
import re
from collections import Counter, defaultdict

from tensormill.deploy import dangling
from tensormill.deploy.spec import CONDITION_INPUT, given_to, inputs_of, origin, outputs_of

MONTH = 30 * 24 * 3600


def pods(spec):
    return [(name, task) for name, task in spec.tasks() if "executorLabel" in spec.component(task)]


def graphs(spec):
    return [(name, task) for name, task in spec.tasks() if "dag" in spec.component(task)]


def everything(spec):
    return {"root": spec.pipeline["root"], **spec.pipeline["components"]}.items()


def a_retry_deadline_that_a_long_task_passes(spec):
    deadlines = {
        name: task["retryPolicy"].get("backoffMaxDuration", "0s") for name, task in pods(spec) if "retryPolicy" in task
    }
    return [name for name, deadline in deadlines.items() if int(deadline.removesuffix("s")) < MONTH]


def a_retry_policy_that_2_17_refuses(spec):
    return [name for name, task in spec.tasks() if "policy" in task.get("retryPolicy", {})]


def a_retried_graph_or_gate(spec):
    gates = [(name, task) for name, task in pods(spec) if "gate" in name]
    return [name for name, task in graphs(spec) + gates if "retryPolicy" in task]


def an_artifact_input_of_a_pipeline_left_out(spec):
    found = [name for name, kind in inputs_of(spec.pipeline["root"], "artifacts").items() if kind.get("isOptional")]
    for _, task in graphs(spec):
        found += inputs_of(spec.component(task), "artifacts").keys() - given_to(task).keys()
    return found


def an_optional_annotation_around_an_artifact(spec):
    return [label for label, container in spec.containers() if "Optional[Input[" in json.dumps(container)]


def the_pipeline_root_placeholder(spec):
    return re.findall(r"\{\{\$\.pipeline_root\}\}", json.dumps(spec.pipeline))


def two_tasks_with_artifacts_and_one_name(spec):
    names = Counter(name for name, task in spec.tasks() if outputs_of(spec.component(task), "artifacts"))
    return [name for name, count in names.items() if count > 1]


def a_dangling_reference(spec):
    return dangling.references(spec)


def formatted_text_given_to_a_pipeline(spec):
    return [name for name, task in graphs(spec) if "{{" in json.dumps(list(given_to(task).values()))]


def a_condition_on_more_than_a_boolean(spec):
    conditions = [task.get("triggerPolicy", {}).get("condition") for _, task in spec.tasks()]
    boolean = CONDITION_INPUT.pattern + " (==|!=) (true|false)"
    return [condition for condition in conditions if condition and not re.fullmatch(boolean, condition)]


def one_component_with_two_pod_settings(spec):
    """KFP numbers the copies of a component, and mixes them up when their pipeline is called from another."""
    settings = defaultdict(set)
    for label, container in spec.containers():
        settings[re.sub(r"(-\d+)+$", "", label)].add(json.dumps([container, spec.pod(label)], sort_keys=True))
    return [name for name, different in settings.items() if len(different) > 1]


def a_component_with_its_pipelines_name(spec):
    """KFP loads such a file as that component alone."""
    has_more = len(list(spec.tasks())) > 1
    return [name for name in spec.pipeline["components"] if name == f"comp-{spec.name}" and has_more]


def an_artifact_type_of_ones_own(spec):
    titles = re.findall(r'"schemaTitle": "(.*?)"', json.dumps(spec.pipeline))
    return [title for title in titles if not title.startswith(("system.", "google."))]


def a_parameter_that_defaults_to_none(spec):
    parameters = (item for _, component in everything(spec) for item in inputs_of(component).items())
    return [name for name, kind in parameters if kind.get("isOptional") and "defaultValue" not in kind]


def a_loop_over_a_named_output(spec):
    found = []
    for name, task in spec.tasks():
        if items := task.get("parameterIterator", {}).get("items", {}).get("inputParameter"):
            producer, output = origin(given_to(task)[items])
            if producer and output != "Output":
                found.append(name)
    return found


def an_output_that_leaves_a_loop_or_condition(spec):
    """Collected fails over an empty loop, and OneOf fails on artifacts."""
    inner = [(name, task) for name, task in graphs(spec) if name.startswith(("for-loop", "condition"))]
    return [name for name, task in inner if spec.component(task).get("outputDefinitions")]


def a_list_of_whole_numbers(spec):
    return [label for label, container in spec.containers() if "list[int]" in json.dumps(container).lower()]


def a_cached_task(spec):
    return [name for name, task in pods(spec) if task["cachingOptions"].get("enableCache")]


CHECKS = [
    a_retry_deadline_that_a_long_task_passes,
    a_retry_policy_that_2_17_refuses,
    a_retried_graph_or_gate,
    an_artifact_input_of_a_pipeline_left_out,
    an_optional_annotation_around_an_artifact,
    the_pipeline_root_placeholder,
    two_tasks_with_artifacts_and_one_name,
    a_dangling_reference,
    formatted_text_given_to_a_pipeline,
    a_condition_on_more_than_a_boolean,
    one_component_with_two_pod_settings,
    a_component_with_its_pipelines_name,
    an_artifact_type_of_ones_own,
    a_parameter_that_defaults_to_none,
    a_loop_over_a_named_output,
    an_output_that_leaves_a_loop_or_condition,
    a_list_of_whole_numbers,
    a_cached_task,
]
