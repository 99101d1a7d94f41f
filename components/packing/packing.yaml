# PIPELINE DEFINITION
# Name: packing
# Description: Pack a dataset's samples into a few memory-mappable shards.
# Inputs:
#    batched: bool [Default: False]
#    exclude: str [Default: '']
#    exclude_from: str [Default: '']
#    fan_out: str [Default: 'auto']
#    input_dataset: system.Dataset
#    input_uri: str [Default: '']
#    key: str [Default: '']
#    labels: str [Default: '']
#    layout: str [Default: 'auto']
#    no_report: bool [Default: False]
#    output_subfolder: str [Default: '']
#    output_uri: str [Default: '']
#    pattern: str [Default: '']
#    schema: str [Default: '']
#    shape: str [Default: '']
#    split: str [Default: 'train']
#    unit_size: int [Default: 1073741824.0]
#    workers: int [Default: 4.0]
# Outputs:
#    Output: str
#    metrics: system.Metrics
#    output_dataset: system.Dataset
#    report: system.HTML
#    result: system.Artifact
components:
  comp-packing:
    executorLabel: exec-packing
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The input as an artifact, in place of input_uri.
          isOptional: true
      parameters:
        batched:
          defaultValue: false
          description: Each file's first axis counts samples.
          isOptional: true
          parameterType: BOOLEAN
        exclude:
          defaultValue: ''
          description: Globs of files or folders to leave out.
          isOptional: true
          parameterType: STRING
        exclude_from:
          defaultValue: ''
          description: 'Samples to leave out: a validation.json''s errors, or a text
            file with a name on each line.'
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
          description: A folder of tensor files, a root with SPLIT folders, one file,
            or a pack.
          isOptional: true
          parameterType: STRING
        key:
          defaultValue: ''
          description: The fields to pack, by name or glob. By default all, or in
            class folders vae_output or the only array.
          isOptional: true
          parameterType: STRING
        labels:
          defaultValue: ''
          description: A field, a folder with a file for each sample, a table of paths
            and labels, `folders` or `none`. By default, a dataset.json beside the
            files, or the class folders.
          isOptional: true
          parameterType: STRING
        layout:
          defaultValue: auto
          description: 'What subfolders are: classes, the fields of one sample, or
            with `tensors` neither.'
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
        pattern:
          defaultValue: ''
          description: 'Glob that picks the files: by relative path if it has a slash,
            otherwise by name.'
          isOptional: true
          parameterType: STRING
        schema:
          defaultValue: ''
          description: A schema.json that says what the input holds. By default, that
            is inferred.
          isOptional: true
          parameterType: STRING
        shape:
          defaultValue: ''
          description: The shape that the main field must have, such as 4,-1,-1, with
            -1 for any length. By default any, or in class folders the usual one.
          isOptional: true
          parameterType: STRING
        split:
          defaultValue: train
          description: The split or subfolder to pack. A folder without splits is
            packed whole.
          isOptional: true
          parameterType: STRING
        unit_size:
          defaultValue: 1073741824.0
          description: Input bytes in one shard, which is also the unit of work.
          isOptional: true
          parameterType: NUMBER_INTEGER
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
    exec-packing:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - packing
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef packing(\n    result: Output[Artifact],\n    metrics: Output[Metrics],\n\
          \    report: Output[HTML],\n    output_dataset: Output[Dataset],\n    input_uri:\
          \ str = \"\",\n    input_dataset: Input[Dataset] = None,\n    output_uri:\
          \ str = \"\",\n    split: str = \"train\",\n    key: str = \"\",\n    labels:\
          \ str = \"\",\n    batched: bool = False,\n    pattern: str = \"\",\n  \
          \  exclude: str = \"\",\n    shape: str = \"\",\n    unit_size: int = 1073741824,\n\
          \    no_report: bool = False,\n    schema: str = \"\",\n    layout: str\
          \ = \"auto\",\n    exclude_from: str = \"\",\n    workers: int = 4,\n  \
          \  fan_out: str = \"auto\",\n    output_subfolder: str = \"\",\n) -> str:\n\
          \    \"\"\"Pack a dataset's samples into a few memory-mappable shards.\"\
          \"\"\n    parameters = dict(locals())\n    from tensormill.components.runtime\
          \ import steps\n\n    return steps.run(\"packing\", parameters)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
pipelineInfo:
  name: packing
root:
  dag:
    outputs:
      artifacts:
        metrics:
          artifactSelectors:
          - outputArtifactKey: metrics
            producerSubtask: packing
        output_dataset:
          artifactSelectors:
          - outputArtifactKey: output_dataset
            producerSubtask: packing
        report:
          artifactSelectors:
          - outputArtifactKey: report
            producerSubtask: packing
        result:
          artifactSelectors:
          - outputArtifactKey: result
            producerSubtask: packing
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: packing
    tasks:
      packing:
        cachingOptions: {}
        componentRef:
          name: comp-packing
        inputs:
          parameters:
            batched:
              componentInputParameter: batched
            exclude:
              componentInputParameter: exclude
            exclude_from:
              componentInputParameter: exclude_from
            fan_out:
              componentInputParameter: fan_out
            input_uri:
              componentInputParameter: input_uri
            key:
              componentInputParameter: key
            labels:
              componentInputParameter: labels
            layout:
              componentInputParameter: layout
            no_report:
              componentInputParameter: no_report
            output_subfolder:
              componentInputParameter: output_subfolder
            output_uri:
              componentInputParameter: output_uri
            pattern:
              componentInputParameter: pattern
            schema:
              componentInputParameter: schema
            shape:
              componentInputParameter: shape
            split:
              componentInputParameter: split
            unit_size:
              componentInputParameter: unit_size
            workers:
              componentInputParameter: workers
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: packing
  inputDefinitions:
    parameters:
      batched:
        defaultValue: false
        description: Each file's first axis counts samples.
        isOptional: true
        parameterType: BOOLEAN
      exclude:
        defaultValue: ''
        description: Globs of files or folders to leave out.
        isOptional: true
        parameterType: STRING
      exclude_from:
        defaultValue: ''
        description: 'Samples to leave out: a validation.json''s errors, or a text
          file with a name on each line.'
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
        description: A folder of tensor files, a root with SPLIT folders, one file,
          or a pack.
        isOptional: true
        parameterType: STRING
      key:
        defaultValue: ''
        description: The fields to pack, by name or glob. By default all, or in class
          folders vae_output or the only array.
        isOptional: true
        parameterType: STRING
      labels:
        defaultValue: ''
        description: A field, a folder with a file for each sample, a table of paths
          and labels, `folders` or `none`. By default, a dataset.json beside the files,
          or the class folders.
        isOptional: true
        parameterType: STRING
      layout:
        defaultValue: auto
        description: 'What subfolders are: classes, the fields of one sample, or with
          `tensors` neither.'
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
      pattern:
        defaultValue: ''
        description: 'Glob that picks the files: by relative path if it has a slash,
          otherwise by name.'
        isOptional: true
        parameterType: STRING
      schema:
        defaultValue: ''
        description: A schema.json that says what the input holds. By default, that
          is inferred.
        isOptional: true
        parameterType: STRING
      shape:
        defaultValue: ''
        description: The shape that the main field must have, such as 4,-1,-1, with
          -1 for any length. By default any, or in class folders the usual one.
        isOptional: true
        parameterType: STRING
      split:
        defaultValue: train
        description: The split or subfolder to pack. A folder without splits is packed
          whole.
        isOptional: true
        parameterType: STRING
      unit_size:
        defaultValue: 1073741824.0
        description: Input bytes in one shard, which is also the unit of work.
        isOptional: true
        parameterType: NUMBER_INTEGER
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
        exec-packing:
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
