apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: tensormill-packing
spec:
  entrypoint: root
  arguments:
    parameters:
    - name: input_uri
      description: Root with SPLIT/CLASS/NAME.npz below it.
    - name: key
      value: ''
      description: The entry that holds the latent. By default, vae_output or the
        only array.
    - name: no_report
      value: 'false'
      description: Leave out the HTML report.
      enum:
      - 'true'
      - 'false'
    - name: output_uri
      description: 'Folder for the outputs: a gs:// URI, or a path on a volume that
        all pods share.'
    - name: split
      value: train
      description: The split to pack.
    - name: unit_size
      value: '1073741824'
      description: Input bytes in one shard, which is also the unit of work.
    - name: workers
      value: '4'
      description: How many pods share the work. It changes no result.
  imagePullSecrets:
  - name: registry-login
  templates:
  - name: root
    dag:
      tasks:
      - name: for-loop-1
        template: for-loop-1
        dependencies:
        - plan-packing
        withParam: '{{tasks.plan-packing.outputs.parameters.Output}}'
        arguments:
          parameters:
          - name: pipelinechannel--plan-packing-Output
            value: '{{tasks.plan-packing.outputs.parameters.Output}}'
          - name: pipelinechannel--plan-packing-Output-loop-item
            value: '{{item}}'
          - name: pipelinechannel--plan-packing-plan
            value: '{{tasks.plan-packing.outputs.parameters.plan}}'
      - name: merge-packing
        template: merge-packing
        dependencies:
        - for-loop-1
        - plan-packing
        arguments:
          parameters:
          - name: plan
            value: '{{tasks.plan-packing.outputs.parameters.plan}}'
      - name: plan-packing
        template: plan-packing
        arguments:
          parameters:
          - name: input_uri
            value: '{{workflow.parameters.input_uri}}'
          - name: key
            value: '{{workflow.parameters.key}}'
          - name: no_report
            value: '{{workflow.parameters.no_report}}'
          - name: output_uri
            value: '{{workflow.parameters.output_uri}}'
          - name: split
            value: '{{workflow.parameters.split}}'
          - name: unit_size
            value: '{{workflow.parameters.unit_size}}'
          - name: workers
            value: '{{workflow.parameters.workers}}'
    parallelism: 16
  - name: for-loop-1
    inputs:
      parameters:
      - name: pipelinechannel--plan-packing-Output
      - name: pipelinechannel--plan-packing-Output-loop-item
      - name: pipelinechannel--plan-packing-plan
    dag:
      tasks:
      - name: pack-shards
        template: pack-shards
        arguments:
          parameters:
          - name: part
            value: '{{inputs.parameters.pipelinechannel--plan-packing-Output-loop-item}}'
          - name: plan
            value: '{{inputs.parameters.pipelinechannel--plan-packing-plan}}'
  - name: pack-shards
    inputs:
      parameters:
      - name: part
      - name: plan
    outputs:
      parameters: []
    container:
      image: registry.example.com/team/tensormill:0.1.0
      command:
      - python3
      - -c
      - "\"\"\"Runs a KFP Python component under plain Argo, by doing the little that\
        \ KFP's launcher does for it.\n\nThis file's text goes into the workflow,\
        \ so it may use only the standard library, and no doubled braces.\nEach input\
        \ arrives in an environment variable. Artifacts are small references, and\
        \ travel as parameters too.\n\"\"\"\n\nimport json\nimport os\nimport pathlib\n\
        import signal\nimport subprocess\nimport sys\nimport tempfile\nfrom typing\
        \ import Any\n\n\ndef main() -> int:\n    interface, *command = sys.argv[1:]\n\
        \    wanted = json.loads(interface)\n    scratch = pathlib.Path(tempfile.mkdtemp())\n\
        \n    def artifact(name: str, title: str) -> dict[str, Any]:\n        return\
        \ {\n            \"artifacts\": [{\"name\": name, \"uri\": str(scratch / name),\
        \ \"type\": {\"schemaTitle\": title}, \"metadata\": {}}]\n        }\n\n  \
        \  values = {}\n    for name, kind in wanted[\"parameters\"].items():\n  \
        \      text = os.environ[\"INPUT_\" + name]\n        try:\n            values[name]\
        \ = text if kind == \"STRING\" else json.loads(text.lower() if kind == \"\
        BOOLEAN\" else text)\n        except ValueError:\n            print(f\"error:\
        \ {name}: {text!r} is not a {kind.lower()}.\", file=sys.stderr)\n        \
        \    return 2\n    for name in wanted[\"inputs\"]:\n        (scratch / name).write_text(os.environ[\"\
        INPUT_\" + name])\n    inputs = {\n        \"parameterValues\": values,\n\
        \        \"artifacts\": {n: artifact(n, t) for n, t in wanted[\"inputs\"].items()},\n\
        \    }\n    outputs = {\n        \"parameters\": {name: {\"outputFile\": str(scratch\
        \ / name)} for name in wanted[\"returns\"]},\n        \"artifacts\": {name:\
        \ artifact(name, title) for name, title in wanted[\"outputs\"].items()},\n\
        \        \"outputFile\": str(scratch / \"executor-output.json\"),\n    }\n\
        \    executor_input = json.dumps({\"inputs\": inputs, \"outputs\": outputs})\n\
        \    child = subprocess.Popen(\n        [executor_input if part == \"EXECUTOR_INPUT\"\
        \ else part for part in command], start_new_session=True\n    )\n    signal.signal(signal.SIGTERM,\
        \ lambda number, _: os.killpg(child.pid, number))\n    if code := child.wait():\n\
        \        return code if code > 0 else 128 - code\n    result = scratch / \"\
        executor-output.json\"\n    returned = json.loads(result.read_text()).get(\"\
        parameterValues\", {}) if result.exists() else {}\n    folder = pathlib.Path(os.environ[\"\
        OUTPUTS\"])\n    folder.mkdir(parents=True, exist_ok=True)\n    for name in\
        \ wanted[\"passed_on\"]:\n        value = returned[name] if name in returned\
        \ else (scratch / name).read_text()\n        (folder / name).write_text(value\
        \ if isinstance(value, str) else json.dumps(value))\n    return 0\n\n\nif\
        \ __name__ == \"__main__\":\n    sys.exit(main())\n"
      - '{"parameters": {"part": "STRING"}, "inputs": {"plan": "system.Artifact"},
        "outputs": {}, "returns": [], "passed_on": []}'
      - sh
      - -ec
      - 'program_path=$(mktemp -d)


        printf "%s" "$0" > "$program_path/ephemeral_component.py"

        _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

        '
      - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
        \ *\n\ndef pack_shards(plan: Input[Artifact], part: str) -> None:\n    \"\"\
        \"Pack this pod's shards.\"\"\"\n    from tensormill.components import runtime\n\
        \n    runtime.work(\"pack\", plan, part)\n\n"
      - --executor_input
      - EXECUTOR_INPUT
      - --function_to_execute
      - pack_shards
      env:
      - name: GOOGLE_APPLICATION_CREDENTIALS
        value: /var/run/secrets/tensormill/account.json
      - name: INPUT_part
        value: '{{inputs.parameters.part}}'
      - name: INPUT_plan
        value: '{{inputs.parameters.plan}}'
      - name: OUTPUTS
        value: /tmp/tensormill-outputs
      resources:
        requests:
          cpu: '3'
          memory: 6Gi
        limits:
          cpu: '3'
      volumeMounts:
      - name: volume-0
        mountPath: /data
      - name: volume-1
        mountPath: /var/run/secrets/tensormill
    nodeSelector:
      pool: batch
    tolerations:
    - key: spot
      operator: Exists
      effect: NoSchedule
    volumes:
    - name: volume-0
      persistentVolumeClaim:
        claimName: datasets
    - name: volume-1
      secret:
        secretName: gcs-key
    retryStrategy:
      limit: '3'
      retryPolicy: Always
      expression: lastRetry.exitCode != "2" && lastRetry.exitCode != "65"
      backoff:
        duration: 10s
        factor: 2
  - name: merge-packing
    inputs:
      parameters:
      - name: plan
    outputs:
      parameters:
      - name: Output
        valueFrom:
          path: /tmp/tensormill-outputs/Output
    container:
      image: registry.example.com/team/tensormill:0.1.0
      command:
      - python3
      - -c
      - "\"\"\"Runs a KFP Python component under plain Argo, by doing the little that\
        \ KFP's launcher does for it.\n\nThis file's text goes into the workflow,\
        \ so it may use only the standard library, and no doubled braces.\nEach input\
        \ arrives in an environment variable. Artifacts are small references, and\
        \ travel as parameters too.\n\"\"\"\n\nimport json\nimport os\nimport pathlib\n\
        import signal\nimport subprocess\nimport sys\nimport tempfile\nfrom typing\
        \ import Any\n\n\ndef main() -> int:\n    interface, *command = sys.argv[1:]\n\
        \    wanted = json.loads(interface)\n    scratch = pathlib.Path(tempfile.mkdtemp())\n\
        \n    def artifact(name: str, title: str) -> dict[str, Any]:\n        return\
        \ {\n            \"artifacts\": [{\"name\": name, \"uri\": str(scratch / name),\
        \ \"type\": {\"schemaTitle\": title}, \"metadata\": {}}]\n        }\n\n  \
        \  values = {}\n    for name, kind in wanted[\"parameters\"].items():\n  \
        \      text = os.environ[\"INPUT_\" + name]\n        try:\n            values[name]\
        \ = text if kind == \"STRING\" else json.loads(text.lower() if kind == \"\
        BOOLEAN\" else text)\n        except ValueError:\n            print(f\"error:\
        \ {name}: {text!r} is not a {kind.lower()}.\", file=sys.stderr)\n        \
        \    return 2\n    for name in wanted[\"inputs\"]:\n        (scratch / name).write_text(os.environ[\"\
        INPUT_\" + name])\n    inputs = {\n        \"parameterValues\": values,\n\
        \        \"artifacts\": {n: artifact(n, t) for n, t in wanted[\"inputs\"].items()},\n\
        \    }\n    outputs = {\n        \"parameters\": {name: {\"outputFile\": str(scratch\
        \ / name)} for name in wanted[\"returns\"]},\n        \"artifacts\": {name:\
        \ artifact(name, title) for name, title in wanted[\"outputs\"].items()},\n\
        \        \"outputFile\": str(scratch / \"executor-output.json\"),\n    }\n\
        \    executor_input = json.dumps({\"inputs\": inputs, \"outputs\": outputs})\n\
        \    child = subprocess.Popen(\n        [executor_input if part == \"EXECUTOR_INPUT\"\
        \ else part for part in command], start_new_session=True\n    )\n    signal.signal(signal.SIGTERM,\
        \ lambda number, _: os.killpg(child.pid, number))\n    if code := child.wait():\n\
        \        return code if code > 0 else 128 - code\n    result = scratch / \"\
        executor-output.json\"\n    returned = json.loads(result.read_text()).get(\"\
        parameterValues\", {}) if result.exists() else {}\n    folder = pathlib.Path(os.environ[\"\
        OUTPUTS\"])\n    folder.mkdir(parents=True, exist_ok=True)\n    for name in\
        \ wanted[\"passed_on\"]:\n        value = returned[name] if name in returned\
        \ else (scratch / name).read_text()\n        (folder / name).write_text(value\
        \ if isinstance(value, str) else json.dumps(value))\n    return 0\n\n\nif\
        \ __name__ == \"__main__\":\n    sys.exit(main())\n"
      - '{"parameters": {}, "inputs": {"plan": "system.Artifact"}, "outputs": {"metrics":
        "system.Metrics", "report": "system.HTML", "result": "system.Artifact"}, "returns":
        ["Output"], "passed_on": ["Output"]}'
      - sh
      - -ec
      - 'program_path=$(mktemp -d)


        printf "%s" "$0" > "$program_path/ephemeral_component.py"

        _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

        '
      - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
        \ *\n\ndef merge_packing(\n    plan: Input[Artifact], result: Output[Artifact],\
        \ metrics: Output[Metrics], report: Output[HTML]\n) -> str:\n    \"\"\"Publish\
        \ the shards with their targets and names.\"\"\"\n    parameters = dict(locals())\n\
        \    from tensormill.components import runtime\n\n    return runtime.merge(\"\
        pack\", plan, parameters)\n\n"
      - --executor_input
      - EXECUTOR_INPUT
      - --function_to_execute
      - merge_packing
      env:
      - name: GOOGLE_APPLICATION_CREDENTIALS
        value: /var/run/secrets/tensormill/account.json
      - name: INPUT_plan
        value: '{{inputs.parameters.plan}}'
      - name: OUTPUTS
        value: /tmp/tensormill-outputs
      resources:
        requests:
          cpu: '3'
          memory: 6Gi
        limits:
          cpu: '3'
      volumeMounts:
      - name: volume-0
        mountPath: /data
      - name: volume-1
        mountPath: /var/run/secrets/tensormill
    nodeSelector:
      pool: batch
    tolerations:
    - key: spot
      operator: Exists
      effect: NoSchedule
    volumes:
    - name: volume-0
      persistentVolumeClaim:
        claimName: datasets
    - name: volume-1
      secret:
        secretName: gcs-key
    retryStrategy:
      limit: '3'
      retryPolicy: Always
      expression: lastRetry.exitCode != "2" && lastRetry.exitCode != "65"
      backoff:
        duration: 10s
        factor: 2
  - name: plan-packing
    inputs:
      parameters:
      - name: input_uri
      - name: key
      - name: no_report
      - name: output_uri
      - name: split
      - name: unit_size
      - name: workers
    outputs:
      parameters:
      - name: Output
        valueFrom:
          path: /tmp/tensormill-outputs/Output
      - name: plan
        valueFrom:
          path: /tmp/tensormill-outputs/plan
    container:
      image: registry.example.com/team/tensormill:0.1.0
      command:
      - python3
      - -c
      - "\"\"\"Runs a KFP Python component under plain Argo, by doing the little that\
        \ KFP's launcher does for it.\n\nThis file's text goes into the workflow,\
        \ so it may use only the standard library, and no doubled braces.\nEach input\
        \ arrives in an environment variable. Artifacts are small references, and\
        \ travel as parameters too.\n\"\"\"\n\nimport json\nimport os\nimport pathlib\n\
        import signal\nimport subprocess\nimport sys\nimport tempfile\nfrom typing\
        \ import Any\n\n\ndef main() -> int:\n    interface, *command = sys.argv[1:]\n\
        \    wanted = json.loads(interface)\n    scratch = pathlib.Path(tempfile.mkdtemp())\n\
        \n    def artifact(name: str, title: str) -> dict[str, Any]:\n        return\
        \ {\n            \"artifacts\": [{\"name\": name, \"uri\": str(scratch / name),\
        \ \"type\": {\"schemaTitle\": title}, \"metadata\": {}}]\n        }\n\n  \
        \  values = {}\n    for name, kind in wanted[\"parameters\"].items():\n  \
        \      text = os.environ[\"INPUT_\" + name]\n        try:\n            values[name]\
        \ = text if kind == \"STRING\" else json.loads(text.lower() if kind == \"\
        BOOLEAN\" else text)\n        except ValueError:\n            print(f\"error:\
        \ {name}: {text!r} is not a {kind.lower()}.\", file=sys.stderr)\n        \
        \    return 2\n    for name in wanted[\"inputs\"]:\n        (scratch / name).write_text(os.environ[\"\
        INPUT_\" + name])\n    inputs = {\n        \"parameterValues\": values,\n\
        \        \"artifacts\": {n: artifact(n, t) for n, t in wanted[\"inputs\"].items()},\n\
        \    }\n    outputs = {\n        \"parameters\": {name: {\"outputFile\": str(scratch\
        \ / name)} for name in wanted[\"returns\"]},\n        \"artifacts\": {name:\
        \ artifact(name, title) for name, title in wanted[\"outputs\"].items()},\n\
        \        \"outputFile\": str(scratch / \"executor-output.json\"),\n    }\n\
        \    executor_input = json.dumps({\"inputs\": inputs, \"outputs\": outputs})\n\
        \    child = subprocess.Popen(\n        [executor_input if part == \"EXECUTOR_INPUT\"\
        \ else part for part in command], start_new_session=True\n    )\n    signal.signal(signal.SIGTERM,\
        \ lambda number, _: os.killpg(child.pid, number))\n    if code := child.wait():\n\
        \        return code if code > 0 else 128 - code\n    result = scratch / \"\
        executor-output.json\"\n    returned = json.loads(result.read_text()).get(\"\
        parameterValues\", {}) if result.exists() else {}\n    folder = pathlib.Path(os.environ[\"\
        OUTPUTS\"])\n    folder.mkdir(parents=True, exist_ok=True)\n    for name in\
        \ wanted[\"passed_on\"]:\n        value = returned[name] if name in returned\
        \ else (scratch / name).read_text()\n        (folder / name).write_text(value\
        \ if isinstance(value, str) else json.dumps(value))\n    return 0\n\n\nif\
        \ __name__ == \"__main__\":\n    sys.exit(main())\n"
      - '{"parameters": {"input_uri": "STRING", "key": "STRING", "no_report": "BOOLEAN",
        "output_uri": "STRING", "split": "STRING", "unit_size": "NUMBER_INTEGER",
        "workers": "NUMBER_INTEGER"}, "inputs": {}, "outputs": {"plan": "system.Artifact"},
        "returns": ["Output"], "passed_on": ["Output", "plan"]}'
      - sh
      - -ec
      - 'program_path=$(mktemp -d)


        printf "%s" "$0" > "$program_path/ephemeral_component.py"

        _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

        '
      - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
        \ *\n\ndef plan_packing(\n    input_uri: str,\n    output_uri: str,\n    plan:\
        \ Output[Artifact],\n    split: str = \"train\",\n    key: str = \"\",\n \
        \   workers: int = 4,\n    unit_size: int = 1 << 30,\n    no_report: bool\
        \ = False,\n) -> list[str]:\n    \"\"\"List the classes and samples, and divide\
        \ them into shards.\"\"\"\n    parameters = dict(locals())\n    from tensormill.components\
        \ import runtime\n\n    return runtime.plan(\"packing\", parameters)\n\n"
      - --executor_input
      - EXECUTOR_INPUT
      - --function_to_execute
      - plan_packing
      env:
      - name: GOOGLE_APPLICATION_CREDENTIALS
        value: /var/run/secrets/tensormill/account.json
      - name: INPUT_input_uri
        value: '{{inputs.parameters.input_uri}}'
      - name: INPUT_key
        value: '{{inputs.parameters.key}}'
      - name: INPUT_no_report
        value: '{{inputs.parameters.no_report}}'
      - name: INPUT_output_uri
        value: '{{inputs.parameters.output_uri}}'
      - name: INPUT_split
        value: '{{inputs.parameters.split}}'
      - name: INPUT_unit_size
        value: '{{inputs.parameters.unit_size}}'
      - name: INPUT_workers
        value: '{{inputs.parameters.workers}}'
      - name: OUTPUTS
        value: /tmp/tensormill-outputs
      resources:
        requests:
          cpu: '3'
          memory: 6Gi
        limits:
          cpu: '3'
      volumeMounts:
      - name: volume-0
        mountPath: /data
      - name: volume-1
        mountPath: /var/run/secrets/tensormill
    nodeSelector:
      pool: batch
    tolerations:
    - key: spot
      operator: Exists
      effect: NoSchedule
    volumes:
    - name: volume-0
      persistentVolumeClaim:
        claimName: datasets
    - name: volume-1
      secret:
        secretName: gcs-key
    retryStrategy:
      limit: '3'
      retryPolicy: Always
      expression: lastRetry.exitCode != "2" && lastRetry.exitCode != "65"
      backoff:
        duration: 10s
        factor: 2
