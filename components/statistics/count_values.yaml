# PIPELINE DEFINITION
# Name: count-values
# Description: Pass one: take the counts, extremes and moments of one part of the input.
# Inputs:
#    part: str
#    plan: system.Artifact
components:
  comp-count-values:
    executorLabel: exec-count-values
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
    exec-count-values:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - count_values
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef count_values(plan: Input[Artifact], part: str) -> None:\n   \
          \ \"\"\"Pass one: take the counts, extremes and moments of one part of the\
          \ input.\"\"\"\n    from tensormill.components import runtime\n\n    runtime.work(\"\
          count\", plan, part)\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
pipelineInfo:
  name: count-values
root:
  dag:
    tasks:
      count-values:
        cachingOptions: {}
        componentRef:
          name: comp-count-values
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
          name: count-values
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
