# PIPELINE DEFINITION
# Name: check-parameters
# Description: Check the parameters, and name each step's output folder.
# Inputs:
#    index_uri: str
#    key: str
#    latents_layout: str
#    latents_uri: str
#    output_uri: str
#    seed: int
#    shards: int
#    speech_splits: str
#    speech_uri: str
#    subsample_rate: float
#    use_torch: bool
#    weights: str
#    workers: int
# Outputs:
#    index_shards: str
#    index_validation: str
#    latents_mixture: str
#    latents_packed: str
#    latents_statistics: str
#    latents_validation: str
#    speech_pooled: str
#    speech_statistics: str
#    speech_validation: str
components:
  comp-check-parameters:
    executorLabel: exec-check-parameters
    inputDefinitions:
      parameters:
        index_uri:
          description: COIL's split00, split01 and so on. Empty skips this branch.
          parameterType: STRING
        key:
          description: 'Latents: which entry to read. By default, vae_output or the
            only array.'
          parameterType: STRING
        latents_layout:
          description: 'Latents: auto, tensors, or classes for <split>/<class>/<file>.'
          parameterType: STRING
        latents_uri:
          description: Roots of class folders or tensor files, comma-separated. Empty
            skips this branch.
          parameterType: STRING
        output_uri:
          description: 'Folder for the outputs: a gs:// URI, or a path on a volume
            that all pods share.'
          parameterType: STRING
        seed:
          description: 'Latents: seeds the mixture''s order.'
          parameterType: NUMBER_INTEGER
        shards:
          description: 'Index: how many shards to build, at most one for each split.'
          parameterType: NUMBER_INTEGER
        speech_splits:
          description: 'Speech: splits to pool. By default, all.'
          parameterType: STRING
        speech_uri:
          description: Speech features in fairseq's layout. Empty skips this branch.
          parameterType: STRING
        subsample_rate:
          description: Share of the frames to keep. 0 means 0.5, or all with a cluster
            folder.
          parameterType: NUMBER_DOUBLE
        use_torch:
          description: 'Index: write COIL''s .pt files, which its own retrievers need.'
          parameterType: BOOLEAN
        weights:
          description: 'Latents: each root''s share of the mixture, such as 3,1. By
            default, equal.'
          parameterType: STRING
        workers:
          description: How many pods share the work. It changes no result.
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      parameters:
        index_shards:
          parameterType: STRING
        index_validation:
          parameterType: STRING
        latents_mixture:
          parameterType: STRING
        latents_packed:
          parameterType: STRING
        latents_statistics:
          parameterType: STRING
        latents_validation:
          parameterType: STRING
        speech_pooled:
          parameterType: STRING
        speech_statistics:
          parameterType: STRING
        speech_validation:
          parameterType: STRING
deploymentSpec:
  executors:
    exec-check-parameters:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - check_parameters
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef check_parameters(\n    output_uri: str,\n    latents_uri: str,\n\
          \    speech_uri: str,\n    index_uri: str,\n    latents_layout: str,\n \
          \   key: str,\n    weights: str,\n    seed: int,\n    speech_splits: str,\n\
          \    subsample_rate: float,\n    shards: int,\n    use_torch: bool,\n  \
          \  workers: int,\n) -> NamedTuple(\n    \"Folders\",\n    latents_validation=str,\n\
          \    latents_statistics=str,\n    latents_packed=str,\n    latents_mixture=str,\n\
          \    speech_validation=str,\n    speech_pooled=str,\n    speech_statistics=str,\n\
          \    index_validation=str,\n    index_shards=str,\n):\n    \"\"\"Check the\
          \ parameters, and name each step's output folder.\"\"\"\n    parameters\
          \ = dict(locals())\n    from tensormill.components.preprocess import routes\n\
          \n    return tuple(routes.folders(parameters))\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
pipelineInfo:
  name: check-parameters
root:
  dag:
    outputs:
      parameters:
        index_shards:
          valueFromParameter:
            outputParameterKey: index_shards
            producerSubtask: check-parameters
        index_validation:
          valueFromParameter:
            outputParameterKey: index_validation
            producerSubtask: check-parameters
        latents_mixture:
          valueFromParameter:
            outputParameterKey: latents_mixture
            producerSubtask: check-parameters
        latents_packed:
          valueFromParameter:
            outputParameterKey: latents_packed
            producerSubtask: check-parameters
        latents_statistics:
          valueFromParameter:
            outputParameterKey: latents_statistics
            producerSubtask: check-parameters
        latents_validation:
          valueFromParameter:
            outputParameterKey: latents_validation
            producerSubtask: check-parameters
        speech_pooled:
          valueFromParameter:
            outputParameterKey: speech_pooled
            producerSubtask: check-parameters
        speech_statistics:
          valueFromParameter:
            outputParameterKey: speech_statistics
            producerSubtask: check-parameters
        speech_validation:
          valueFromParameter:
            outputParameterKey: speech_validation
            producerSubtask: check-parameters
    tasks:
      check-parameters:
        cachingOptions: {}
        componentRef:
          name: comp-check-parameters
        inputs:
          parameters:
            index_uri:
              componentInputParameter: index_uri
            key:
              componentInputParameter: key
            latents_layout:
              componentInputParameter: latents_layout
            latents_uri:
              componentInputParameter: latents_uri
            output_uri:
              componentInputParameter: output_uri
            seed:
              componentInputParameter: seed
            shards:
              componentInputParameter: shards
            speech_splits:
              componentInputParameter: speech_splits
            speech_uri:
              componentInputParameter: speech_uri
            subsample_rate:
              componentInputParameter: subsample_rate
            use_torch:
              componentInputParameter: use_torch
            weights:
              componentInputParameter: weights
            workers:
              componentInputParameter: workers
        taskInfo:
          name: check-parameters
  inputDefinitions:
    parameters:
      index_uri:
        description: COIL's split00, split01 and so on. Empty skips this branch.
        parameterType: STRING
      key:
        description: 'Latents: which entry to read. By default, vae_output or the
          only array.'
        parameterType: STRING
      latents_layout:
        description: 'Latents: auto, tensors, or classes for <split>/<class>/<file>.'
        parameterType: STRING
      latents_uri:
        description: Roots of class folders or tensor files, comma-separated. Empty
          skips this branch.
        parameterType: STRING
      output_uri:
        description: 'Folder for the outputs: a gs:// URI, or a path on a volume that
          all pods share.'
        parameterType: STRING
      seed:
        description: 'Latents: seeds the mixture''s order.'
        parameterType: NUMBER_INTEGER
      shards:
        description: 'Index: how many shards to build, at most one for each split.'
        parameterType: NUMBER_INTEGER
      speech_splits:
        description: 'Speech: splits to pool. By default, all.'
        parameterType: STRING
      speech_uri:
        description: Speech features in fairseq's layout. Empty skips this branch.
        parameterType: STRING
      subsample_rate:
        description: Share of the frames to keep. 0 means 0.5, or all with a cluster
          folder.
        parameterType: NUMBER_DOUBLE
      use_torch:
        description: 'Index: write COIL''s .pt files, which its own retrievers need.'
        parameterType: BOOLEAN
      weights:
        description: 'Latents: each root''s share of the mixture, such as 3,1. By
          default, equal.'
        parameterType: STRING
      workers:
        description: How many pods share the work. It changes no result.
        parameterType: NUMBER_INTEGER
  outputDefinitions:
    parameters:
      index_shards:
        parameterType: STRING
      index_validation:
        parameterType: STRING
      latents_mixture:
        parameterType: STRING
      latents_packed:
        parameterType: STRING
      latents_statistics:
        parameterType: STRING
      latents_validation:
        parameterType: STRING
      speech_pooled:
        parameterType: STRING
      speech_statistics:
        parameterType: STRING
      speech_validation:
        parameterType: STRING
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
