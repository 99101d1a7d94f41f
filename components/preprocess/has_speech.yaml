# PIPELINE DEFINITION
# Name: has-speech
# Description: Say whether the speech branch runs.
# Inputs:
#    speech_uri: str
# Outputs:
#    Output: bool
components:
  comp-has-speech:
    executorLabel: exec-has-speech
    inputDefinitions:
      parameters:
        speech_uri:
          description: Speech features in fairseq's layout. Empty skips this branch.
          parameterType: STRING
    outputDefinitions:
      parameters:
        Output:
          parameterType: BOOLEAN
deploymentSpec:
  executors:
    exec-has-speech:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - has_speech
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef has_speech(speech_uri: str) -> bool:\n    \"\"\"Say whether the\
          \ speech branch runs.\"\"\"\n    return bool(speech_uri.strip())\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
pipelineInfo:
  name: has-speech
root:
  dag:
    outputs:
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: has-speech
    tasks:
      has-speech:
        cachingOptions: {}
        componentRef:
          name: comp-has-speech
        inputs:
          parameters:
            speech_uri:
              componentInputParameter: speech_uri
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: has-speech
  inputDefinitions:
    parameters:
      speech_uri:
        description: Speech features in fairseq's layout. Empty skips this branch.
        parameterType: STRING
  outputDefinitions:
    parameters:
      Output:
        parameterType: BOOLEAN
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
