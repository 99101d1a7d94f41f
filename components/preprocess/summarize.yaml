# PIPELINE DEFINITION
# Name: summarize
# Description: Sum up every branch on one page, after failures too.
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
# Outputs:
#    metrics: system.Metrics
#    report: system.HTML
#    result: system.Artifact
components:
  comp-summarize:
    executorLabel: exec-summarize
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
    outputDefinitions:
      artifacts:
        metrics:
          artifactType:
            schemaTitle: system.Metrics
            schemaVersion: 0.0.1
        report:
          artifactType:
            schemaTitle: system.HTML
            schemaVersion: 0.0.1
        result:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
deploymentSpec:
  executors:
    exec-summarize:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - summarize
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef summarize(\n    output_uri: str,\n    latents_uri: str,\n   \
          \ speech_uri: str,\n    index_uri: str,\n    latents_layout: str,\n    key:\
          \ str,\n    weights: str,\n    seed: int,\n    speech_splits: str,\n   \
          \ subsample_rate: float,\n    shards: int,\n    use_torch: bool,\n    result:\
          \ Output[Artifact],\n    metrics: Output[Metrics],\n    report: Output[HTML],\n\
          ) -> None:\n    \"\"\"Sum up every branch on one page, after failures too.\"\
          \"\"\n    parameters = dict(locals())\n    from tensormill.components.preprocess\
          \ import summary\n\n    summary.summarize(parameters)\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
pipelineInfo:
  name: summarize
root:
  dag:
    outputs:
      artifacts:
        metrics:
          artifactSelectors:
          - outputArtifactKey: metrics
            producerSubtask: summarize
        report:
          artifactSelectors:
          - outputArtifactKey: report
            producerSubtask: summarize
        result:
          artifactSelectors:
          - outputArtifactKey: result
            producerSubtask: summarize
    tasks:
      summarize:
        cachingOptions: {}
        componentRef:
          name: comp-summarize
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
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: summarize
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
  outputDefinitions:
    artifacts:
      metrics:
        artifactType:
          schemaTitle: system.Metrics
          schemaVersion: 0.0.1
      report:
        artifactType:
          schemaTitle: system.HTML
          schemaVersion: 0.0.1
      result:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
