# PIPELINE DEFINITION
# Name: has-classes
# Description: Say whether the latents are class folders, which are also packed and mixed.
# Inputs:
#    validation_uri: str
# Outputs:
#    Output: bool
components:
  comp-has-classes:
    executorLabel: exec-has-classes
    inputDefinitions:
      parameters:
        validation_uri:
          description: The validation's output folder.
          parameterType: STRING
    outputDefinitions:
      parameters:
        Output:
          parameterType: BOOLEAN
deploymentSpec:
  executors:
    exec-has-classes:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - has_classes
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef has_classes(validation_uri: str) -> bool:\n    \"\"\"Say whether\
          \ the latents are class folders, which are also packed and mixed.\"\"\"\n\
          \    from tensormill.components.preprocess import routes\n\n    return routes.has_classes(validation_uri)\n\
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
  name: has-classes
root:
  dag:
    outputs:
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: has-classes
    tasks:
      has-classes:
        cachingOptions: {}
        componentRef:
          name: comp-has-classes
        inputs:
          parameters:
            validation_uri:
              componentInputParameter: validation_uri
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: has-classes
  inputDefinitions:
    parameters:
      validation_uri:
        description: The validation's output folder.
        parameterType: STRING
  outputDefinitions:
    parameters:
      Output:
        parameterType: BOOLEAN
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
