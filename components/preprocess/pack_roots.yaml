# PIPELINE DEFINITION
# Name: pack-roots
# Description: Pack this pod's shards.
# Inputs:
#    part: str
#    plan: system.Artifact
components:
  comp-pack-roots:
    executorLabel: exec-pack-roots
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
    exec-pack-roots:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pack_roots
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pack_roots(plan: Input[Artifact], part: str) -> None:\n    \"\
          \"\"Pack this pod's shards.\"\"\"\n    from tensormill.components import\
          \ runtime\n\n    runtime.work(\"pack\", plan, part)\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
pipelineInfo:
  name: pack-roots
root:
  dag:
    tasks:
      pack-roots:
        cachingOptions: {}
        componentRef:
          name: comp-pack-roots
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
          name: pack-roots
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
