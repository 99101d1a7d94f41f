# PIPELINE DEFINITION
# Name: mixing
# Description: Record a weighted mixture of packed datasets, for a trainer to open by one URI.
# Inputs:
#    bucket_by: str [Default: '']
#    input_dataset: system.Dataset
#    input_uri: str [Default: '']
#    no_report: bool [Default: False]
#    output_subfolder: str [Default: '']
#    output_uri: str [Default: '']
#    same_classes: bool [Default: False]
#    schedule: str [Default: '']
#    seed: int [Default: 0.0]
#    weights: str [Default: '']
#    window: int [Default: 0.0]
# Outputs:
#    Output: str
#    metrics: system.Metrics
#    output_dataset: system.Dataset
#    report: system.HTML
#    result: system.Artifact
components:
  comp-mixing:
    executorLabel: exec-mixing
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The input as an artifact, in place of input_uri.
          isOptional: true
      parameters:
        bucket_by:
          defaultValue: ''
          description: Make every batch hold one shape of this field, or like lengths
            if it is a sequence. By default, the field that holds pictures of several
            shapes. With `none`, they are padded.
          isOptional: true
          parameterType: STRING
        input_uri:
          defaultValue: ''
          description: Output folders of `tensormill pack`. Comma-separated.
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
        same_classes:
          defaultValue: false
          description: The sources whose labels are numbers mean the classes that
            the others name, in that order.
          isOptional: true
          parameterType: BOOLEAN
        schedule:
          defaultValue: ''
          description: Other weights from a step on, such as 40:1,3. The first step
            is 0.
          isOptional: true
          parameterType: STRING
        seed:
          defaultValue: 0.0
          description: Seeds the order in which samples are drawn.
          isOptional: true
          parameterType: NUMBER_INTEGER
        weights:
          defaultValue: ''
          description: Each source's share of the samples, such as 3,1. By default,
            equal.
          isOptional: true
          parameterType: STRING
        window:
          defaultValue: 0.0
          description: Shuffle each source within a moving set of this many shards.
            0 shuffles it whole.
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
    exec-mixing:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - mixing
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef mixing(\n    result: Output[Artifact],\n    metrics: Output[Metrics],\n\
          \    report: Output[HTML],\n    output_dataset: Output[Dataset],\n    input_uri:\
          \ str = \"\",\n    input_dataset: Input[Dataset] = None,\n    output_uri:\
          \ str = \"\",\n    weights: str = \"\",\n    seed: int = 0,\n    no_report:\
          \ bool = False,\n    bucket_by: str = \"\",\n    same_classes: bool = False,\n\
          \    schedule: str = \"\",\n    window: int = 0,\n    output_subfolder:\
          \ str = \"\",\n) -> str:\n    \"\"\"Record a weighted mixture of packed\
          \ datasets, for a trainer to open by one URI.\"\"\"\n    parameters = dict(locals())\n\
          \    from tensormill.components.runtime import steps\n\n    return steps.run(\"\
          mixing\", parameters)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
pipelineInfo:
  name: mixing
root:
  dag:
    outputs:
      artifacts:
        metrics:
          artifactSelectors:
          - outputArtifactKey: metrics
            producerSubtask: mixing
        output_dataset:
          artifactSelectors:
          - outputArtifactKey: output_dataset
            producerSubtask: mixing
        report:
          artifactSelectors:
          - outputArtifactKey: report
            producerSubtask: mixing
        result:
          artifactSelectors:
          - outputArtifactKey: result
            producerSubtask: mixing
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: mixing
    tasks:
      mixing:
        cachingOptions: {}
        componentRef:
          name: comp-mixing
        inputs:
          parameters:
            bucket_by:
              componentInputParameter: bucket_by
            input_uri:
              componentInputParameter: input_uri
            no_report:
              componentInputParameter: no_report
            output_subfolder:
              componentInputParameter: output_subfolder
            output_uri:
              componentInputParameter: output_uri
            same_classes:
              componentInputParameter: same_classes
            schedule:
              componentInputParameter: schedule
            seed:
              componentInputParameter: seed
            weights:
              componentInputParameter: weights
            window:
              componentInputParameter: window
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: mixing
  inputDefinitions:
    parameters:
      bucket_by:
        defaultValue: ''
        description: Make every batch hold one shape of this field, or like lengths
          if it is a sequence. By default, the field that holds pictures of several
          shapes. With `none`, they are padded.
        isOptional: true
        parameterType: STRING
      input_uri:
        defaultValue: ''
        description: Output folders of `tensormill pack`. Comma-separated.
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
      same_classes:
        defaultValue: false
        description: The sources whose labels are numbers mean the classes that the
          others name, in that order.
        isOptional: true
        parameterType: BOOLEAN
      schedule:
        defaultValue: ''
        description: Other weights from a step on, such as 40:1,3. The first step
          is 0.
        isOptional: true
        parameterType: STRING
      seed:
        defaultValue: 0.0
        description: Seeds the order in which samples are drawn.
        isOptional: true
        parameterType: NUMBER_INTEGER
      weights:
        defaultValue: ''
        description: Each source's share of the samples, such as 3,1. By default,
          equal.
        isOptional: true
        parameterType: STRING
      window:
        defaultValue: 0.0
        description: Shuffle each source within a moving set of this many shards.
          0 shuffles it whole.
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
        exec-mixing:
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
