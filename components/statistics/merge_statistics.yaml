# PIPELINE DEFINITION
# Name: merge-statistics
# Description: Merge pass one, and find out where each quantile lies.
# Inputs:
#    plan: system.Artifact
# Outputs:
#    Output: str
components:
  comp-merge-statistics:
    executorLabel: exec-merge-statistics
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
    exec-merge-statistics:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - merge_statistics
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef merge_statistics(plan: Input[Artifact]) -> str:\n    \"\"\"Merge\
          \ pass one, and find out where each quantile lies.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    return runtime.merge(\"count\", plan)\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
pipelineInfo:
  name: merge-statistics
root:
  dag:
    outputs:
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: merge-statistics
    tasks:
      merge-statistics:
        cachingOptions: {}
        componentRef:
          name: comp-merge-statistics
        inputs:
          artifacts:
            plan:
              componentInputArtifact: plan
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: merge-statistics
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
