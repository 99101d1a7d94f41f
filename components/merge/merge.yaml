# PIPELINE DEFINITION
# Name: merge
# Description: Combine finished statistics without their data, optionally weighted as a training mixture is.
# Inputs:
#    export: str [Default: '']
#    fan_out: str [Default: 'auto']
#    input_dataset: system.Dataset
#    input_uri: str [Default: '']
#    name: str [Default: '']
#    no_report: bool [Default: False]
#    output_subfolder: str [Default: '']
#    output_uri: str [Default: '']
#    quantiles: str [Default: '']
#    unit_size: int [Default: 2097152.0]
#    weights: str [Default: '']
#    workers: int [Default: 4.0]
# Outputs:
#    Output: str
#    metrics: system.Metrics
#    output_dataset: system.Dataset
#    report: system.HTML
#    result: system.Artifact
components:
  comp-merge:
    executorLabel: exec-merge
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The input as an artifact, in place of input_uri.
          isOptional: true
      parameters:
        export:
          defaultValue: ''
          description: 'Other tools'' files to write as well: q01-q99, openpi, lerobot
            or groot.'
          isOptional: true
          parameterType: STRING
        fan_out:
          defaultValue: auto
          description: 'Whether to spread the work over pods: auto (by its size),
            always or never. It changes no result.'
          isOptional: true
          parameterType: STRING
        input_uri:
          defaultValue: ''
          description: Output folders of `stats` or `merge`. Comma-separated.
          isOptional: true
          parameterType: STRING
        name:
          defaultValue: ''
          description: The n-th name renames the first input's n-th feature.
          isOptional: true
          parameterType: STRING
        no_report:
          defaultValue: false
          description: Leave out the HTML report.
          isOptional: true
          parameterType: BOOLEAN
        output_subfolder:
          defaultValue: ''
          description: A folder within output_uri to write to, so that the steps of
            a chain can share that URI.
          isOptional: true
          parameterType: STRING
        output_uri:
          defaultValue: ''
          description: 'Folder for the outputs: a gs://, s3:// or minio:// URI, or
            a path on a volume that all pods share. If empty, a new folder under the
            run''s pipeline root.'
          isOptional: true
          parameterType: STRING
        quantiles:
          defaultValue: ''
          description: Quantiles to compute, comma-separated. By default, all that
            the inputs list.
          isOptional: true
          parameterType: STRING
        unit_size:
          defaultValue: 2097152.0
          description: Bytes of each histogram in one unit of work.
          isOptional: true
          parameterType: NUMBER_INTEGER
        weights:
          defaultValue: ''
          description: Each input's share of the rows, such as 3,1. By default, every
            row counts the same.
          isOptional: true
          parameterType: STRING
        workers:
          defaultValue: 4.0
          description: The most pods that share the work. It changes no result.
          isOptional: true
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      artifacts:
        metrics:
          artifactType:
            schemaTitle: system.Metrics
            schemaVersion: 0.0.1
        output_dataset:
          artifactType:
            schemaTitle: system.Dataset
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
    exec-merge:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - merge
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef merge(\n    result: Output[Artifact],\n    metrics: Output[Metrics],\n\
          \    report: Output[HTML],\n    output_dataset: Output[Dataset],\n    input_uri:\
          \ str = \"\",\n    input_dataset: Input[Dataset] = None,\n    output_uri:\
          \ str = \"\",\n    weights: str = \"\",\n    quantiles: str = \"\",\n  \
          \  export: str = \"\",\n    name: str = \"\",\n    unit_size: int = 2097152,\n\
          \    no_report: bool = False,\n    workers: int = 4,\n    fan_out: str =\
          \ \"auto\",\n    output_subfolder: str = \"\",\n) -> str:\n    \"\"\"Combine\
          \ finished statistics without their data, optionally weighted as a training\
          \ mixture is.\"\"\"\n    parameters = dict(locals())\n    from tensormill.components.runtime\
          \ import steps\n\n    return steps.run(\"merge\", parameters)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
pipelineInfo:
  name: merge
root:
  dag:
    outputs:
      artifacts:
        metrics:
          artifactSelectors:
          - outputArtifactKey: metrics
            producerSubtask: merge
        output_dataset:
          artifactSelectors:
          - outputArtifactKey: output_dataset
            producerSubtask: merge
        report:
          artifactSelectors:
          - outputArtifactKey: report
            producerSubtask: merge
        result:
          artifactSelectors:
          - outputArtifactKey: result
            producerSubtask: merge
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: merge
    tasks:
      merge:
        cachingOptions: {}
        componentRef:
          name: comp-merge
        inputs:
          parameters:
            export:
              componentInputParameter: export
            fan_out:
              componentInputParameter: fan_out
            input_uri:
              componentInputParameter: input_uri
            name:
              componentInputParameter: name
            no_report:
              componentInputParameter: no_report
            output_subfolder:
              componentInputParameter: output_subfolder
            output_uri:
              componentInputParameter: output_uri
            quantiles:
              componentInputParameter: quantiles
            unit_size:
              componentInputParameter: unit_size
            weights:
              componentInputParameter: weights
            workers:
              componentInputParameter: workers
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: merge
  inputDefinitions:
    parameters:
      export:
        defaultValue: ''
        description: 'Other tools'' files to write as well: q01-q99, openpi, lerobot
          or groot.'
        isOptional: true
        parameterType: STRING
      fan_out:
        defaultValue: auto
        description: 'Whether to spread the work over pods: auto (by its size), always
          or never. It changes no result.'
        isOptional: true
        parameterType: STRING
      input_uri:
        defaultValue: ''
        description: Output folders of `stats` or `merge`. Comma-separated.
        isOptional: true
        parameterType: STRING
      name:
        defaultValue: ''
        description: The n-th name renames the first input's n-th feature.
        isOptional: true
        parameterType: STRING
      no_report:
        defaultValue: false
        description: Leave out the HTML report.
        isOptional: true
        parameterType: BOOLEAN
      output_subfolder:
        defaultValue: ''
        description: A folder within output_uri to write to, so that the steps of
          a chain can share that URI.
        isOptional: true
        parameterType: STRING
      output_uri:
        defaultValue: ''
        description: 'Folder for the outputs: a gs://, s3:// or minio:// URI, or a
          path on a volume that all pods share. If empty, a new folder under the run''s
          pipeline root.'
        isOptional: true
        parameterType: STRING
      quantiles:
        defaultValue: ''
        description: Quantiles to compute, comma-separated. By default, all that the
          inputs list.
        isOptional: true
        parameterType: STRING
      unit_size:
        defaultValue: 2097152.0
        description: Bytes of each histogram in one unit of work.
        isOptional: true
        parameterType: NUMBER_INTEGER
      weights:
        defaultValue: ''
        description: Each input's share of the rows, such as 3,1. By default, every
          row counts the same.
        isOptional: true
        parameterType: STRING
      workers:
        defaultValue: 4.0
        description: The most pods that share the work. It changes no result.
        isOptional: true
        parameterType: NUMBER_INTEGER
  outputDefinitions:
    artifacts:
      metrics:
        artifactType:
          schemaTitle: system.Metrics
          schemaVersion: 0.0.1
      output_dataset:
        artifactType:
          schemaTitle: system.Dataset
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
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        exec-merge:
          secretAsEnv:
          - keyToEnv:
            - envVar: TENSORMILL_KUBEFLOW_ACCESS_KEY
              secretKey: accesskey
            - envVar: TENSORMILL_KUBEFLOW_SECRET_KEY
              secretKey: secretkey
            optional: true
            secretName: mlpipeline-minio-artifact
            secretNameParameter:
              runtimeValue:
                constant: mlpipeline-minio-artifact
