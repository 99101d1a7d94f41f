# PIPELINE DEFINITION
# Name: choose-features
# Description: Choose what the statistics cover: for class folders, the channels of the train split.
# Inputs:
#    validation_uri: str
#    weights: str
# Outputs:
#    axis: int
#    key: str
#    uri: str
components:
  comp-choose-features:
    executorLabel: exec-choose-features
    inputDefinitions:
      parameters:
        validation_uri:
          description: The validation's output folder.
          parameterType: STRING
        weights:
          description: 'Latents: each root''s share of the mixture, such as 3,1. By
            default, equal.'
          parameterType: STRING
    outputDefinitions:
      parameters:
        axis:
          parameterType: NUMBER_INTEGER
        key:
          parameterType: STRING
        uri:
          parameterType: STRING
deploymentSpec:
  executors:
    exec-choose-features:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - choose_features
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef choose_features(validation_uri: str, weights: str) -> NamedTuple(\"\
          Features\", uri=str, key=str, axis=int):\n    \"\"\"Choose what the statistics\
          \ cover: for class folders, the channels of the train split.\"\"\"\n   \
          \ from tensormill.components.preprocess import routes\n\n    return routes.latent_statistics(validation_uri,\
          \ weights)\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
pipelineInfo:
  name: choose-features
root:
  dag:
    outputs:
      parameters:
        axis:
          valueFromParameter:
            outputParameterKey: axis
            producerSubtask: choose-features
        key:
          valueFromParameter:
            outputParameterKey: key
            producerSubtask: choose-features
        uri:
          valueFromParameter:
            outputParameterKey: uri
            producerSubtask: choose-features
    tasks:
      choose-features:
        cachingOptions: {}
        componentRef:
          name: comp-choose-features
        inputs:
          parameters:
            validation_uri:
              componentInputParameter: validation_uri
            weights:
              componentInputParameter: weights
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: choose-features
  inputDefinitions:
    parameters:
      validation_uri:
        description: The validation's output folder.
        parameterType: STRING
      weights:
        description: 'Latents: each root''s share of the mixture, such as 3,1. By
          default, equal.'
        parameterType: STRING
  outputDefinitions:
    parameters:
      axis:
        parameterType: NUMBER_INTEGER
      key:
        parameterType: STRING
      uri:
        parameterType: STRING
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
