# PIPELINE DEFINITION
# Name: statistics
# Description: Compute exact per-dimension statistics, quantiles and histograms of tensor files.
# Inputs:
#    axis: int [Default: 99.0]
#    bins: int [Default: 4096.0]
#    exclude: str [Default: '']
#    exclude_from: str [Default: '']
#    export: str [Default: '']
#    fan_out: str [Default: 'auto']
#    flatten: bool [Default: False]
#    gaussian: str [Default: '']
#    horizon: int [Default: 1.0]
#    input_uri: str
#    key: str [Default: '']
#    layout: str [Default: 'auto']
#    legacy_bins: bool [Default: False]
#    mask: str [Default: '']
#    name: str [Default: '']
#    no_report: bool [Default: False]
#    on_bad: str [Default: 'fail']
#    output_uri: str [Default: '']
#    pattern: str [Default: '']
#    quantiles: str [Default: '0.01,0.5,0.99']
#    relative_dims: str [Default: '']
#    relative_to: str [Default: '']
#    row_norms: bool [Default: False]
#    schema: str [Default: '']
#    skip_rows: int [Default: 0.0]
#    split: str [Default: '']
#    transform: str [Default: '']
#    unit_size: int [Default: 2147483648.0]
#    workers: int [Default: 4.0]
# Outputs:
#    Output: str
components:
  comp-count-values:
    executorLabel: exec-count-values
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The input as an artifact, in place of input_uri.
          isOptional: true
      parameters:
        axis:
          defaultValue: 99.0
          description: The feature axis. 99 takes the field's channel axis.
          isOptional: true
          parameterType: NUMBER_INTEGER
        bins:
          defaultValue: 4096.0
          description: Histogram bins in each dimension.
          isOptional: true
          parameterType: NUMBER_INTEGER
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
        flatten:
          defaultValue: false
          description: Put every value in one dimension, as for pitch.
          isOptional: true
          parameterType: BOOLEAN
        gaussian:
          defaultValue: ''
          description: The axis holds means, and then logvar or std. Adds the figures
            of sampled latents.
          isOptional: true
          parameterType: STRING
        horizon:
          defaultValue: 1.0
          description: From each frame, count the next N actions, as a policy's chunk.
          isOptional: true
          parameterType: NUMBER_INTEGER
        input_uri:
          defaultValue: ''
          description: Tensor files, or folders that are searched for them. Comma-separated.
          isOptional: true
          parameterType: STRING
        key:
          defaultValue: ''
          description: A field to read, or a glob of fields. Each key is one feature.
            By default, the main field.
          isOptional: true
          parameterType: STRING
        layout:
          defaultValue: auto
          description: auto, tensors, classes or fields. It answers a question about
            what the folders mean.
          isOptional: true
          parameterType: STRING
        legacy_bins:
          defaultValue: false
          description: Bin as the original script did. Quantiles stay exact.
          isOptional: true
          parameterType: BOOLEAN
        mask:
          defaultValue: ''
          description: Leave out the rows where this field is zero, or none. By default,
            an attention_mask.
          isOptional: true
          parameterType: STRING
        name:
          defaultValue: ''
          description: The n-th name renames the n-th key, in exports and stats.json.
          isOptional: true
          parameterType: STRING
        no_report:
          defaultValue: false
          description: Leave out the HTML report.
          isOptional: true
          parameterType: BOOLEAN
        on_bad:
          defaultValue: fail
          description: 'At a bad file: fail, or skip it and list it.'
          isOptional: true
          parameterType: STRING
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
        quantiles:
          defaultValue: 0.01,0.5,0.99
          description: Quantiles to compute, comma-separated.
          isOptional: true
          parameterType: STRING
        relative_dims:
          defaultValue: ''
          description: The dimensions that are relative, such as 0-5,7-12. By default,
            all.
          isOptional: true
          parameterType: STRING
        relative_to:
          defaultValue: ''
          description: Subtract this field, such as observation.state, at each chunk's
            first frame from its actions.
          isOptional: true
          parameterType: STRING
        row_norms:
          defaultValue: false
          description: Add the mean, deviation and extremes of the rows' Euclidean
            norms.
          isOptional: true
          parameterType: BOOLEAN
        schema:
          defaultValue: ''
          description: A schema.json that says what the files mean. By default, it
            is inferred.
          isOptional: true
          parameterType: STRING
        skip_rows:
          defaultValue: 0.0
          description: Leave out each sequence's first N rows, not counting masked
            ones.
          isOptional: true
          parameterType: NUMBER_INTEGER
        split:
          defaultValue: ''
          description: Splits to measure, or '' for all. By default, train if there
            is one.
          isOptional: true
          parameterType: STRING
        transform:
          defaultValue: ''
          description: Measure what this function makes of each sample, a dict of
            numpy arrays.
          isOptional: true
          parameterType: STRING
        unit_size:
          defaultValue: 2147483648.0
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
        counts:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
  comp-merge-histograms:
    executorLabel: exec-merge-histograms
    inputDefinitions:
      artifacts:
        counts:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The output of a count_values task.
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
    exec-count-values:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - count_values
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef count_values(\n    counts: Output[Dataset],\n    input_uri: str\
          \ = \"\",\n    input_dataset: Input[Dataset] = None,\n    output_uri: str\
          \ = \"\",\n    key: str = \"\",\n    pattern: str = \"\",\n    exclude:\
          \ str = \"\",\n    axis: int = 99,\n    flatten: bool = False,\n    gaussian:\
          \ str = \"\",\n    quantiles: str = \"0.01,0.5,0.99\",\n    bins: int =\
          \ 4096,\n    legacy_bins: bool = False,\n    on_bad: str = \"fail\",\n \
          \   export: str = \"\",\n    name: str = \"\",\n    unit_size: int = 2147483648,\n\
          \    no_report: bool = False,\n    split: str = \"\",\n    layout: str =\
          \ \"auto\",\n    schema: str = \"\",\n    exclude_from: str = \"\",\n  \
          \  horizon: int = 1,\n    relative_to: str = \"\",\n    relative_dims: str\
          \ = \"\",\n    mask: str = \"\",\n    skip_rows: int = 0,\n    row_norms:\
          \ bool = False,\n    transform: str = \"\",\n    workers: int = 4,\n   \
          \ fan_out: str = \"auto\",\n    output_subfolder: str = \"\",\n) -> None:\n\
          \    \"\"\"Count every value of tensor files into the workers' histograms,\
          \ for merge_histograms to add up.\"\"\"\n    parameters = dict(locals())\n\
          \    from tensormill.components.runtime import steps\n\n    steps.count_values(parameters)\n\
          \n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-merge-histograms:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - merge_histograms
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef merge_histograms(\n    counts: Input[Dataset],\n    result: Output[Artifact],\n\
          \    metrics: Output[Metrics],\n    report: Output[HTML],\n    output_dataset:\
          \ Output[Dataset],\n) -> str:\n    \"\"\"Add up the workers' histograms,\
          \ pick the exact quantiles, and publish the statistics.\"\"\"\n    parameters\
          \ = dict(locals())\n    from tensormill.components.runtime import steps\n\
          \n    return steps.merge_histograms(parameters)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
pipelineInfo:
  description: Compute exact per-dimension statistics, quantiles and histograms of
    tensor files.
  name: statistics
root:
  dag:
    outputs:
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: merge-histograms
    tasks:
      count-values:
        cachingOptions: {}
        componentRef:
          name: comp-count-values
        inputs:
          parameters:
            axis:
              componentInputParameter: axis
            bins:
              componentInputParameter: bins
            exclude:
              componentInputParameter: exclude
            exclude_from:
              componentInputParameter: exclude_from
            export:
              componentInputParameter: export
            fan_out:
              componentInputParameter: fan_out
            flatten:
              componentInputParameter: flatten
            gaussian:
              componentInputParameter: gaussian
            horizon:
              componentInputParameter: horizon
            input_uri:
              componentInputParameter: input_uri
            key:
              componentInputParameter: key
            layout:
              componentInputParameter: layout
            legacy_bins:
              componentInputParameter: legacy_bins
            mask:
              componentInputParameter: mask
            name:
              componentInputParameter: name
            no_report:
              componentInputParameter: no_report
            on_bad:
              componentInputParameter: on_bad
            output_uri:
              componentInputParameter: output_uri
            pattern:
              componentInputParameter: pattern
            quantiles:
              componentInputParameter: quantiles
            relative_dims:
              componentInputParameter: relative_dims
            relative_to:
              componentInputParameter: relative_to
            row_norms:
              componentInputParameter: row_norms
            schema:
              componentInputParameter: schema
            skip_rows:
              componentInputParameter: skip_rows
            split:
              componentInputParameter: split
            transform:
              componentInputParameter: transform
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
          name: count-values
      merge-histograms:
        cachingOptions: {}
        componentRef:
          name: comp-merge-histograms
        dependentTasks:
        - count-values
        inputs:
          artifacts:
            counts:
              taskOutputArtifact:
                outputArtifactKey: counts
                producerTask: count-values
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: merge-histograms
  inputDefinitions:
    parameters:
      axis:
        defaultValue: 99.0
        description: The feature axis. 99 takes the field's channel axis.
        isOptional: true
        parameterType: NUMBER_INTEGER
      bins:
        defaultValue: 4096.0
        description: Histogram bins in each dimension.
        isOptional: true
        parameterType: NUMBER_INTEGER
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
      flatten:
        defaultValue: false
        description: Put every value in one dimension, as for pitch.
        isOptional: true
        parameterType: BOOLEAN
      gaussian:
        defaultValue: ''
        description: The axis holds means, and then logvar or std. Adds the figures
          of sampled latents.
        isOptional: true
        parameterType: STRING
      horizon:
        defaultValue: 1.0
        description: From each frame, count the next N actions, as a policy's chunk.
        isOptional: true
        parameterType: NUMBER_INTEGER
      input_uri:
        description: Tensor files, or folders that are searched for them. Comma-separated.
        parameterType: STRING
      key:
        defaultValue: ''
        description: A field to read, or a glob of fields. Each key is one feature.
          By default, the main field.
        isOptional: true
        parameterType: STRING
      layout:
        defaultValue: auto
        description: auto, tensors, classes or fields. It answers a question about
          what the folders mean.
        isOptional: true
        parameterType: STRING
      legacy_bins:
        defaultValue: false
        description: Bin as the original script did. Quantiles stay exact.
        isOptional: true
        parameterType: BOOLEAN
      mask:
        defaultValue: ''
        description: Leave out the rows where this field is zero, or none. By default,
          an attention_mask.
        isOptional: true
        parameterType: STRING
      name:
        defaultValue: ''
        description: The n-th name renames the n-th key, in exports and stats.json.
        isOptional: true
        parameterType: STRING
      no_report:
        defaultValue: false
        description: Leave out the HTML report.
        isOptional: true
        parameterType: BOOLEAN
      on_bad:
        defaultValue: fail
        description: 'At a bad file: fail, or skip it and list it.'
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
      quantiles:
        defaultValue: 0.01,0.5,0.99
        description: Quantiles to compute, comma-separated.
        isOptional: true
        parameterType: STRING
      relative_dims:
        defaultValue: ''
        description: The dimensions that are relative, such as 0-5,7-12. By default,
          all.
        isOptional: true
        parameterType: STRING
      relative_to:
        defaultValue: ''
        description: Subtract this field, such as observation.state, at each chunk's
          first frame from its actions.
        isOptional: true
        parameterType: STRING
      row_norms:
        defaultValue: false
        description: Add the mean, deviation and extremes of the rows' Euclidean norms.
        isOptional: true
        parameterType: BOOLEAN
      schema:
        defaultValue: ''
        description: A schema.json that says what the files mean. By default, it is
          inferred.
        isOptional: true
        parameterType: STRING
      skip_rows:
        defaultValue: 0.0
        description: Leave out each sequence's first N rows, not counting masked ones.
        isOptional: true
        parameterType: NUMBER_INTEGER
      split:
        defaultValue: ''
        description: Splits to measure, or '' for all. By default, train if there
          is one.
        isOptional: true
        parameterType: STRING
      transform:
        defaultValue: ''
        description: Measure what this function makes of each sample, a dict of numpy
          arrays.
        isOptional: true
        parameterType: STRING
      unit_size:
        defaultValue: 2147483648.0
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
        exec-count-values:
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
        exec-merge-histograms:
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
