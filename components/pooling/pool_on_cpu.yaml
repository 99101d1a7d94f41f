# PIPELINE DEFINITION
# Name: pool-on-cpu
# Description: Pool one part of the utterances on the CPU.
# Inputs:
#    part: str
#    plan: system.Artifact
components:
  comp-pool-on-cpu:
    executorLabel: exec-pool-on-cpu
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
    exec-pool-on-cpu:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pool_on_cpu
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pool_on_cpu(plan: Input[Artifact], part: str) -> None:\n    \"\
          \"\"Pool one part of the utterances on the CPU.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    runtime.work(\"pool\", plan, part)\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
pipelineInfo:
  name: pool-on-cpu
root:
  dag:
    tasks:
      pool-on-cpu:
        cachingOptions: {}
        componentRef:
          name: comp-pool-on-cpu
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
          name: pool-on-cpu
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
