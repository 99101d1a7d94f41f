# PIPELINE DEFINITION
# Name: mix-roots
# Description: Record the mixture of the packed roots.
# Inputs:
#    output_uri: str
#    packed_uri: str
#    seed: int
#    validation_uri: str
#    weights: str
# Outputs:
#    Output: str
#    metrics: system.Metrics
#    report: system.HTML
#    result: system.Artifact
components:
  comp-mix-roots:
    executorLabel: exec-mix-roots
    inputDefinitions:
      parameters:
        output_uri:
          description: 'Folder for the outputs: a gs:// URI, or a path on a volume
            that all pods share.'
          parameterType: STRING
        packed_uri:
          description: The folder for the packed roots.
          parameterType: STRING
        seed:
          description: 'Latents: seeds the mixture''s order.'
          parameterType: NUMBER_INTEGER
        validation_uri:
          description: The validation's output folder.
          parameterType: STRING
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
      parameters:
        Output:
          parameterType: STRING
deploymentSpec:
  executors:
    exec-mix-roots:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - mix_roots
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef mix_roots(\n    validation_uri: str,\n    packed_uri: str,\n\
          \    output_uri: str,\n    weights: str,\n    seed: int,\n    result: Output[Artifact],\n\
          \    metrics: Output[Metrics],\n    report: Output[HTML],\n) -> str:\n \
          \   \"\"\"Record the mixture of the packed roots.\"\"\"\n    parameters\
          \ = dict(locals())\n    from tensormill.components.preprocess import routes\n\
          \n    return routes.mix(parameters)\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
pipelineInfo:
  name: mix-roots
root:
  dag:
    outputs:
      artifacts:
        metrics:
          artifactSelectors:
          - outputArtifactKey: metrics
            producerSubtask: mix-roots
        report:
          artifactSelectors:
          - outputArtifactKey: report
            producerSubtask: mix-roots
        result:
          artifactSelectors:
          - outputArtifactKey: result
            producerSubtask: mix-roots
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: mix-roots
    tasks:
      mix-roots:
        cachingOptions: {}
        componentRef:
          name: comp-mix-roots
        inputs:
          parameters:
            output_uri:
              componentInputParameter: output_uri
            packed_uri:
              componentInputParameter: packed_uri
            seed:
              componentInputParameter: seed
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
          name: mix-roots
  inputDefinitions:
    parameters:
      output_uri:
        description: 'Folder for the outputs: a gs:// URI, or a path on a volume that
          all pods share.'
        parameterType: STRING
      packed_uri:
        description: The folder for the packed roots.
        parameterType: STRING
      seed:
        description: 'Latents: seeds the mixture''s order.'
        parameterType: NUMBER_INTEGER
      validation_uri:
        description: The validation's output folder.
        parameterType: STRING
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
    parameters:
      Output:
        parameterType: STRING
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
