# PIPELINE DEFINITION
# Name: validation
# Description: Read every byte of a dataset, report all that is wrong, and fail if it has errors.
# Inputs:
#    batched: bool [Default: False]
#    exclude: str [Default: '']
#    exclude_from: str [Default: '']
#    fan_out: str [Default: 'auto']
#    gate: bool [Default: True]
#    input_dataset: system.Dataset
#    input_uri: str [Default: '']
#    key: str [Default: '']
#    layout: str [Default: 'auto']
#    max_bad_share: float [Default: 0.0]
#    no_report: bool [Default: False]
#    output_subfolder: str [Default: '']
#    output_uri: str [Default: '']
#    pattern: str [Default: '']
#    schema: str [Default: '']
#    shape: str [Default: '']
#    split: str [Default: '']
#    strict: bool [Default: False]
#    unit_size: int [Default: 268435456.0]
#    workers: int [Default: 4.0]
# Outputs:
#    Output: str
#    metrics: system.Metrics
#    output_dataset: system.Dataset
#    report: system.HTML
#    result: system.Artifact
components:
  comp-validation:
    executorLabel: exec-validation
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
        gate:
          defaultValue: true
          description: Fail if the check fails. If false, the task keeps its report,
            and a `gate` task after it fails instead.
          isOptional: true
          parameterType: BOOLEAN
        input_uri:
          defaultValue: ''
          description: The dataset's root, or several roots with the same layout.
            Comma-separated.
          isOptional: true
          parameterType: STRING
        key:
          defaultValue: ''
          description: Fields to check, by name or glob. By default, all.
          isOptional: true
          parameterType: STRING
        layout:
          defaultValue: auto
          description: auto, tensors, classes, fields, fairseq or coil.
          isOptional: true
          parameterType: STRING
        max_bad_share:
          defaultValue: 0.0
          description: Pass if at most this share of the samples is bad, such as 0.001.
            Later steps must leave them out.
          isOptional: true
          parameterType: NUMBER_DOUBLE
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
          description: A schema.json to enforce. Every departure from it is an error.
          isOptional: true
          parameterType: STRING
        shape:
          defaultValue: ''
          description: The main array's shape, such as 8,32,32, with -1 for any length.
            By default, it is inferred.
          isOptional: true
          parameterType: STRING
        split:
          defaultValue: ''
          description: Splits to check. By default, all.
          isOptional: true
          parameterType: STRING
        strict:
          defaultValue: false
          description: Also check each stored dest_path, and fail on warnings.
          isOptional: true
          parameterType: BOOLEAN
        unit_size:
          defaultValue: 268435456.0
          description: Input bytes in one unit of work, which is the most that a killed
            worker loses.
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
    exec-validation:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - validation
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef validation(\n    result: Output[Artifact],\n    metrics: Output[Metrics],\n\
          \    report: Output[HTML],\n    output_dataset: Output[Dataset],\n    input_uri:\
          \ str = \"\",\n    input_dataset: Input[Dataset] = None,\n    output_uri:\
          \ str = \"\",\n    layout: str = \"auto\",\n    split: str = \"\",\n   \
          \ key: str = \"\",\n    pattern: str = \"\",\n    exclude: str = \"\",\n\
          \    shape: str = \"\",\n    schema: str = \"\",\n    batched: bool = False,\n\
          \    strict: bool = False,\n    unit_size: int = 268435456,\n    no_report:\
          \ bool = False,\n    exclude_from: str = \"\",\n    max_bad_share: float\
          \ = 0.0,\n    workers: int = 4,\n    fan_out: str = \"auto\",\n    output_subfolder:\
          \ str = \"\",\n    gate: bool = True,\n) -> str:\n    \"\"\"Read every byte\
          \ of a dataset, report all that is wrong, and fail if it has errors.\"\"\
          \"\n    parameters = dict(locals())\n    from tensormill.components.runtime\
          \ import steps\n\n    return steps.run(\"validation\", parameters)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
pipelineInfo:
  name: validation
root:
  dag:
    outputs:
      artifacts:
        metrics:
          artifactSelectors:
          - outputArtifactKey: metrics
            producerSubtask: validation
        output_dataset:
          artifactSelectors:
          - outputArtifactKey: output_dataset
            producerSubtask: validation
        report:
          artifactSelectors:
          - outputArtifactKey: report
            producerSubtask: validation
        result:
          artifactSelectors:
          - outputArtifactKey: result
            producerSubtask: validation
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: validation
    tasks:
      validation:
        cachingOptions: {}
        componentRef:
          name: comp-validation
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
            gate:
              componentInputParameter: gate
            input_uri:
              componentInputParameter: input_uri
            key:
              componentInputParameter: key
            layout:
              componentInputParameter: layout
            max_bad_share:
              componentInputParameter: max_bad_share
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
            strict:
              componentInputParameter: strict
            unit_size:
              componentInputParameter: unit_size
            workers:
              componentInputParameter: workers
        taskInfo:
          name: validation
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
      gate:
        defaultValue: true
        description: Fail if the check fails. If false, the task keeps its report,
          and a `gate` task after it fails instead.
        isOptional: true
        parameterType: BOOLEAN
      input_uri:
        defaultValue: ''
        description: The dataset's root, or several roots with the same layout. Comma-separated.
        isOptional: true
        parameterType: STRING
      key:
        defaultValue: ''
        description: Fields to check, by name or glob. By default, all.
        isOptional: true
        parameterType: STRING
      layout:
        defaultValue: auto
        description: auto, tensors, classes, fields, fairseq or coil.
        isOptional: true
        parameterType: STRING
      max_bad_share:
        defaultValue: 0.0
        description: Pass if at most this share of the samples is bad, such as 0.001.
          Later steps must leave them out.
        isOptional: true
        parameterType: NUMBER_DOUBLE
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
        description: A schema.json to enforce. Every departure from it is an error.
        isOptional: true
        parameterType: STRING
      shape:
        defaultValue: ''
        description: The main array's shape, such as 8,32,32, with -1 for any length.
          By default, it is inferred.
        isOptional: true
        parameterType: STRING
      split:
        defaultValue: ''
        description: Splits to check. By default, all.
        isOptional: true
        parameterType: STRING
      strict:
        defaultValue: false
        description: Also check each stored dest_path, and fail on warnings.
        isOptional: true
        parameterType: BOOLEAN
      unit_size:
        defaultValue: 268435456.0
        description: Input bytes in one unit of work, which is the most that a killed
          worker loses.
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
        exec-validation:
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
