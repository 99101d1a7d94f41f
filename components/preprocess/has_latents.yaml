# PIPELINE DEFINITION
# Name: has-latents
# Description: Say whether the latents branch runs.
# Inputs:
#    latents_uri: str
# Outputs:
#    Output: bool
components:
  comp-has-latents:
    executorLabel: exec-has-latents
    inputDefinitions:
      parameters:
        latents_uri:
          description: Roots of class folders or tensor files, comma-separated. Empty
            skips this branch.
          parameterType: STRING
    outputDefinitions:
      parameters:
        Output:
          parameterType: BOOLEAN
deploymentSpec:
  executors:
    exec-has-latents:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - has_latents
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef has_latents(latents_uri: str) -> bool:\n    \"\"\"Say whether\
          \ the latents branch runs.\"\"\"\n    return bool(latents_uri.replace(\"\
          ,\", \"\").strip())\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
pipelineInfo:
  name: has-latents
root:
  dag:
    outputs:
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: has-latents
    tasks:
      has-latents:
        cachingOptions: {}
        componentRef:
          name: comp-has-latents
        inputs:
          parameters:
            latents_uri:
              componentInputParameter: latents_uri
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: has-latents
  inputDefinitions:
    parameters:
      latents_uri:
        description: Roots of class folders or tensor files, comma-separated. Empty
          skips this branch.
        parameterType: STRING
  outputDefinitions:
    parameters:
      Output:
        parameterType: BOOLEAN
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
