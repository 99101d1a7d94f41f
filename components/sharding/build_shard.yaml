# PIPELINE DEFINITION
# Name: build-shard
# Description: Build and publish this pod's shards.
# Inputs:
#    part: str
#    plan: system.Artifact
components:
  comp-build-shard:
    executorLabel: exec-build-shard
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
          description: Where the plan and its work folder are.
      parameters:
        part:
          description: Which share of the units this pod takes.
          parameterType: STRING
deploymentSpec:
  executors:
    exec-build-shard:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - build_shard
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef build_shard(plan: Input[Artifact], part: str) -> None:\n    \"\
          \"\"Build and publish this pod's shards.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    runtime.work(\"build\", plan, part)\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
pipelineInfo:
  name: build-shard
root:
  dag:
    tasks:
      build-shard:
        cachingOptions: {}
        componentRef:
          name: comp-build-shard
        inputs:
          artifacts:
            plan:
              componentInputArtifact: plan
          parameters:
            part:
              componentInputParameter: part
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: build-shard
  inputDefinitions:
    artifacts:
      plan:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
        description: Where the plan and its work folder are.
    parameters:
      part:
        description: Which share of the units this pod takes.
        parameterType: STRING
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
