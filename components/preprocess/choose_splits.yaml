# PIPELINE DEFINITION
# Name: choose-splits
# Description: Choose the splits to pool, and the pooled features that the statistics cover.
# Inputs:
#    pooled_uri: str
#    speech_splits: str
#    speech_uri: str
# Outputs:
#    features: str
#    names: str
components:
  comp-choose-splits:
    executorLabel: exec-choose-splits
    inputDefinitions:
      parameters:
        pooled_uri:
          description: The folder for the pooled features.
          parameterType: STRING
        speech_splits:
          description: 'Speech: splits to pool. By default, all.'
          parameterType: STRING
        speech_uri:
          description: Speech features in fairseq's layout. Empty skips this branch.
          parameterType: STRING
    outputDefinitions:
      parameters:
        features:
          parameterType: STRING
        names:
          parameterType: STRING
deploymentSpec:
  executors:
    exec-choose-splits:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - choose_splits
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef choose_splits(speech_uri: str, pooled_uri: str, speech_splits:\
          \ str) -> NamedTuple(\n    \"Splits\", names=str, features=str\n):\n   \
          \ \"\"\"Choose the splits to pool, and the pooled features that the statistics\
          \ cover.\"\"\"\n    from tensormill.components.preprocess import routes\n\
          \n    return routes.speech_splits(speech_uri, pooled_uri, speech_splits)\n\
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
  name: choose-splits
root:
  dag:
    outputs:
      parameters:
        features:
          valueFromParameter:
            outputParameterKey: features
            producerSubtask: choose-splits
        names:
          valueFromParameter:
            outputParameterKey: names
            producerSubtask: choose-splits
    tasks:
      choose-splits:
        cachingOptions: {}
        componentRef:
          name: comp-choose-splits
        inputs:
          parameters:
            pooled_uri:
              componentInputParameter: pooled_uri
            speech_splits:
              componentInputParameter: speech_splits
            speech_uri:
              componentInputParameter: speech_uri
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: choose-splits
  inputDefinitions:
    parameters:
      pooled_uri:
        description: The folder for the pooled features.
        parameterType: STRING
      speech_splits:
        description: 'Speech: splits to pool. By default, all.'
        parameterType: STRING
      speech_uri:
        description: Speech features in fairseq's layout. Empty skips this branch.
        parameterType: STRING
  outputDefinitions:
    parameters:
      features:
        parameterType: STRING
      names:
        parameterType: STRING
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
