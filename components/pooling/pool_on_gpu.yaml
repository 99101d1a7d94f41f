# PIPELINE DEFINITION
# Name: pool-on-gpu
# Description: Pool one part of the utterances on a GPU.
# Inputs:
#    accelerator_type: str
#    part: str
#    plan: system.Artifact
components:
  comp-pool-on-gpu:
    executorLabel: exec-pool-on-gpu
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
          description: Where the plan and its work folder are.
      parameters:
        accelerator_type:
          description: The Kubernetes resource name of the GPU.
          parameterType: STRING
        part:
          description: Which share of the units this pod takes.
          parameterType: STRING
deploymentSpec:
  executors:
    exec-pool-on-gpu:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pool_on_gpu
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pool_on_gpu(plan: Input[Artifact], part: str, accelerator_type:\
          \ str) -> None:\n    \"\"\"Pool one part of the utterances on a GPU.\"\"\
          \"\n    from tensormill.components import runtime\n\n    runtime.work(\"\
          pool\", plan, part, most_workers=1)\n\n"
        image: tensormill:0.1.0-cuda
        resources:
          accelerator:
            count: '1'
            resourceCount: '1'
            resourceType: '{{$.inputs.parameters[''accelerator_type'']}}'
          cpuLimit: 4.0
          cpuRequest: 4.0
          memoryRequest: 8.589934592
          resourceCpuLimit: '4'
          resourceCpuRequest: '4'
          resourceMemoryRequest: 8Gi
pipelineInfo:
  name: pool-on-gpu
root:
  dag:
    tasks:
      pool-on-gpu:
        cachingOptions: {}
        componentRef:
          name: comp-pool-on-gpu
        inputs:
          artifacts:
            plan:
              componentInputArtifact: plan
          parameters:
            accelerator_type:
              componentInputParameter: accelerator_type
            part:
              componentInputParameter: part
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: pool-on-gpu
  inputDefinitions:
    artifacts:
      plan:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
        description: Where the plan and its work folder are.
    parameters:
      accelerator_type:
        description: The Kubernetes resource name of the GPU.
        parameterType: STRING
      part:
        description: Which share of the units this pod takes.
        parameterType: STRING
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        exec-pool-on-gpu:
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
