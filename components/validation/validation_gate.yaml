# PIPELINE DEFINITION
# Name: validation-gate
# Description: Fail if the validation failed. The report is on the task before this one.
# Inputs:
#    plan: system.Artifact
# Outputs:
#    Output: str
components:
  comp-validation-gate:
    executorLabel: exec-validation-gate
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
          description: Where the plan and its work folder are.
    outputDefinitions:
      parameters:
        Output:
          parameterType: STRING
deploymentSpec:
  executors:
    exec-validation-gate:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - validation_gate
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef validation_gate(plan: Input[Artifact]) -> str:\n    \"\"\"Fail\
          \ if the validation failed. The report is on the task before this one.\"\
          \"\"\n    from tensormill.components import runtime\n\n    return runtime.gate(plan)\n\
          \n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
pipelineInfo:
  name: validation-gate
root:
  dag:
    outputs:
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: validation-gate
    tasks:
      validation-gate:
        cachingOptions: {}
        componentRef:
          name: comp-validation-gate
        inputs:
          artifacts:
            plan:
              componentInputArtifact: plan
        taskInfo:
          name: validation-gate
  inputDefinitions:
    artifacts:
      plan:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
        description: Where the plan and its work folder are.
  outputDefinitions:
    parameters:
      Output:
        parameterType: STRING
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
