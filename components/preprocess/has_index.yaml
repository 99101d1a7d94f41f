# PIPELINE DEFINITION
# Name: has-index
# Description: Say whether the index branch runs.
# Inputs:
#    index_uri: str
# Outputs:
#    Output: bool
components:
  comp-has-index:
    executorLabel: exec-has-index
    inputDefinitions:
      parameters:
        index_uri:
          description: COIL's split00, split01 and so on. Empty skips this branch.
          parameterType: STRING
    outputDefinitions:
      parameters:
        Output:
          parameterType: BOOLEAN
deploymentSpec:
  executors:
    exec-has-index:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - has_index
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef has_index(index_uri: str) -> bool:\n    \"\"\"Say whether the\
          \ index branch runs.\"\"\"\n    return bool(index_uri.strip())\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
pipelineInfo:
  name: has-index
root:
  dag:
    outputs:
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: has-index
    tasks:
      has-index:
        cachingOptions: {}
        componentRef:
          name: comp-has-index
        inputs:
          parameters:
            index_uri:
              componentInputParameter: index_uri
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: has-index
  inputDefinitions:
    parameters:
      index_uri:
        description: COIL's split00, split01 and so on. Empty skips this branch.
        parameterType: STRING
  outputDefinitions:
    parameters:
      Output:
        parameterType: BOOLEAN
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
