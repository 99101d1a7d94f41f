# PIPELINE DEFINITION
# Name: prepare-robot
# Description: Validate robot episodes, measure what the policy trains on, check for drift, and export the statistics.
# Inputs:
#    baseline_max_distance: float [Default: 0.2]
#    baseline_uri: str [Default: '']
#    horizon: int [Default: 1.0]
#    key: str [Default: '']
#    max_bad_share: float [Default: 0.0]
#    output_uri: str [Default: '']
#    relative_dims: str [Default: '']
#    relative_to: str [Default: '']
#    robot_export: str [Default: 'openpi']
#    robot_name: str [Default: '']
#    robot_schema: str [Default: '']
#    robot_uri: str
components:
  comp-check-drift:
    executorLabel: exec-check-drift
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        baseline:
          parameterType: STRING
        fan_out:
          parameterType: STRING
        max_distance:
          parameterType: NUMBER_DOUBLE
        output_subfolder:
          parameterType: STRING
        output_uri:
          parameterType: STRING
        workers:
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
  comp-check-parameters:
    executorLabel: exec-check-parameters
    inputDefinitions:
      parameters:
        baseline_max_distance:
          defaultValue: 0.2
          isOptional: true
          parameterType: NUMBER_DOUBLE
        baseline_uri:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        fan_out:
          defaultValue: auto
          isOptional: true
          parameterType: STRING
        horizon:
          defaultValue: 1.0
          isOptional: true
          parameterType: NUMBER_INTEGER
        index_uri:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        key:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_axis:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_batched:
          defaultValue: false
          isOptional: true
          parameterType: BOOLEAN
        latents_bucket_by:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_exclude:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_export:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_fields:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_flatten:
          defaultValue: false
          isOptional: true
          parameterType: BOOLEAN
        latents_gaussian:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_labels:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_layout:
          defaultValue: auto
          isOptional: true
          parameterType: STRING
        latents_name:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_pack:
          defaultValue: auto
          isOptional: true
          parameterType: STRING
        latents_pattern:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_schema:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_shape:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_uri:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        max_bad_share:
          defaultValue: 0.0
          isOptional: true
          parameterType: NUMBER_DOUBLE
        output_uri:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        relative_dims:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        relative_to:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        robot_export:
          defaultValue: openpi
          isOptional: true
          parameterType: STRING
        robot_name:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        robot_schema:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        robot_uri:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        seed:
          defaultValue: 0.0
          isOptional: true
          parameterType: NUMBER_INTEGER
        shards:
          defaultValue: 1.0
          isOptional: true
          parameterType: NUMBER_INTEGER
        speech_cluster_dir:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        speech_splits:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        speech_uri:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        subsample_rate:
          defaultValue: 0.5
          isOptional: true
          parameterType: NUMBER_DOUBLE
        use_gpu:
          defaultValue: false
          isOptional: true
          parameterType: BOOLEAN
        use_torch:
          defaultValue: false
          isOptional: true
          parameterType: BOOLEAN
        weights:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        workers:
          defaultValue: 4.0
          isOptional: true
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      artifacts:
        output_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        axis:
          parameterType: NUMBER_INTEGER
        folder:
          parameterType: STRING
        has_index:
          parameterType: BOOLEAN
        latents:
          parameterType: BOOLEAN
        latents_baseline:
          parameterType: STRING
        latents_with_baseline:
          parameterType: BOOLEAN
        robot:
          parameterType: BOOLEAN
        robot_baseline:
          parameterType: STRING
        robot_with_baseline:
          parameterType: BOOLEAN
        speech_baseline:
          parameterType: STRING
        speech_on_cpu:
          parameterType: BOOLEAN
        speech_on_gpu:
          parameterType: BOOLEAN
        speech_with_baseline:
          parameterType: BOOLEAN
  comp-condition-2:
    dag:
      tasks:
        count-values:
          cachingOptions: {}
          componentRef:
            name: comp-count-values
          dependentTasks:
          - gate
          inputs:
            artifacts:
              input_dataset:
                taskOutputArtifact:
                  outputArtifactKey: output_dataset
                  producerTask: gate
            parameters:
              exclude_from:
                taskOutputParameter:
                  outputParameterKey: exclude_from
                  producerTask: gate
              export:
                componentInputParameter: pipelinechannel--robot_export
              fan_out:
                runtimeValue:
                  constant: auto
              horizon:
                componentInputParameter: pipelinechannel--horizon
              key:
                componentInputParameter: pipelinechannel--key
              name:
                componentInputParameter: pipelinechannel--robot_name
              output_subfolder:
                runtimeValue:
                  constant: robot/statistics
              output_uri:
                componentInputParameter: pipelinechannel--check-parameters-folder
              relative_dims:
                componentInputParameter: pipelinechannel--relative_dims
              relative_to:
                componentInputParameter: pipelinechannel--relative_to
              schema:
                componentInputParameter: pipelinechannel--robot_schema
              workers:
                runtimeValue:
                  constant: 4.0
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: count-values
        gate:
          cachingOptions: {}
          componentRef:
            name: comp-gate
          dependentTasks:
          - validation
          inputs:
            artifacts:
              verdict:
                taskOutputArtifact:
                  outputArtifactKey: output_dataset
                  producerTask: validation
          taskInfo:
            name: gate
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
        publish-exports:
          cachingOptions: {}
          componentRef:
            name: comp-publish-exports
          dependentTasks:
          - merge-histograms
          inputs:
            artifacts:
              input_dataset:
                taskOutputArtifact:
                  outputArtifactKey: output_dataset
                  producerTask: merge-histograms
            parameters:
              output_subfolder:
                runtimeValue:
                  constant: robot/exports
              output_uri:
                componentInputParameter: pipelinechannel--check-parameters-folder
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: publish-exports
        validation:
          cachingOptions: {}
          componentRef:
            name: comp-validation
          inputs:
            parameters:
              fan_out:
                runtimeValue:
                  constant: auto
              gate:
                runtimeValue:
                  constant: false
              input_uri:
                componentInputParameter: pipelinechannel--robot_uri
              max_bad_share:
                componentInputParameter: pipelinechannel--max_bad_share
              output_subfolder:
                runtimeValue:
                  constant: robot/validation
              output_uri:
                componentInputParameter: pipelinechannel--check-parameters-folder
              schema:
                componentInputParameter: pipelinechannel--robot_schema
              workers:
                runtimeValue:
                  constant: 4.0
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: validation
    inputDefinitions:
      parameters:
        pipelinechannel--check-parameters-folder:
          parameterType: STRING
        pipelinechannel--check-parameters-robot:
          parameterType: BOOLEAN
        pipelinechannel--horizon:
          parameterType: NUMBER_INTEGER
        pipelinechannel--key:
          parameterType: STRING
        pipelinechannel--max_bad_share:
          parameterType: NUMBER_DOUBLE
        pipelinechannel--relative_dims:
          parameterType: STRING
        pipelinechannel--relative_to:
          parameterType: STRING
        pipelinechannel--robot_export:
          parameterType: STRING
        pipelinechannel--robot_name:
          parameterType: STRING
        pipelinechannel--robot_schema:
          parameterType: STRING
        pipelinechannel--robot_uri:
          parameterType: STRING
  comp-condition-3:
    dag:
      tasks:
        check-drift:
          cachingOptions: {}
          componentRef:
            name: comp-check-drift
          dependentTasks:
          - merge-histograms-2
          inputs:
            artifacts:
              input_dataset:
                taskOutputArtifact:
                  outputArtifactKey: output_dataset
                  producerTask: merge-histograms-2
            parameters:
              baseline:
                componentInputParameter: pipelinechannel--check-parameters-robot_baseline
              fan_out:
                runtimeValue:
                  constant: auto
              max_distance:
                componentInputParameter: pipelinechannel--baseline_max_distance
              output_subfolder:
                runtimeValue:
                  constant: robot/drift
              output_uri:
                componentInputParameter: pipelinechannel--check-parameters-folder
              workers:
                runtimeValue:
                  constant: 4.0
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: check-drift
        count-values-2:
          cachingOptions: {}
          componentRef:
            name: comp-count-values-2
          dependentTasks:
          - gate-2
          inputs:
            artifacts:
              input_dataset:
                taskOutputArtifact:
                  outputArtifactKey: output_dataset
                  producerTask: gate-2
            parameters:
              exclude_from:
                taskOutputParameter:
                  outputParameterKey: exclude_from
                  producerTask: gate-2
              export:
                componentInputParameter: pipelinechannel--robot_export
              fan_out:
                runtimeValue:
                  constant: auto
              horizon:
                componentInputParameter: pipelinechannel--horizon
              key:
                componentInputParameter: pipelinechannel--key
              name:
                componentInputParameter: pipelinechannel--robot_name
              output_subfolder:
                runtimeValue:
                  constant: robot/statistics
              output_uri:
                componentInputParameter: pipelinechannel--check-parameters-folder
              relative_dims:
                componentInputParameter: pipelinechannel--relative_dims
              relative_to:
                componentInputParameter: pipelinechannel--relative_to
              schema:
                componentInputParameter: pipelinechannel--robot_schema
              workers:
                runtimeValue:
                  constant: 4.0
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: count-values-2
        gate-2:
          cachingOptions: {}
          componentRef:
            name: comp-gate-2
          dependentTasks:
          - validation-2
          inputs:
            artifacts:
              verdict:
                taskOutputArtifact:
                  outputArtifactKey: output_dataset
                  producerTask: validation-2
          taskInfo:
            name: gate-2
        gate-3:
          cachingOptions: {}
          componentRef:
            name: comp-gate-3
          dependentTasks:
          - check-drift
          inputs:
            artifacts:
              verdict:
                taskOutputArtifact:
                  outputArtifactKey: output_dataset
                  producerTask: check-drift
          taskInfo:
            name: gate-3
        merge-histograms-2:
          cachingOptions: {}
          componentRef:
            name: comp-merge-histograms-2
          dependentTasks:
          - count-values-2
          inputs:
            artifacts:
              counts:
                taskOutputArtifact:
                  outputArtifactKey: counts
                  producerTask: count-values-2
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: merge-histograms-2
        publish-exports-2:
          cachingOptions: {}
          componentRef:
            name: comp-publish-exports-2
          dependentTasks:
          - gate-3
          inputs:
            artifacts:
              input_dataset:
                taskOutputArtifact:
                  outputArtifactKey: output_dataset
                  producerTask: gate-3
            parameters:
              output_subfolder:
                runtimeValue:
                  constant: robot/exports
              output_uri:
                componentInputParameter: pipelinechannel--check-parameters-folder
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: publish-exports-2
        validation-2:
          cachingOptions: {}
          componentRef:
            name: comp-validation-2
          inputs:
            parameters:
              fan_out:
                runtimeValue:
                  constant: auto
              gate:
                runtimeValue:
                  constant: false
              input_uri:
                componentInputParameter: pipelinechannel--robot_uri
              max_bad_share:
                componentInputParameter: pipelinechannel--max_bad_share
              output_subfolder:
                runtimeValue:
                  constant: robot/validation
              output_uri:
                componentInputParameter: pipelinechannel--check-parameters-folder
              schema:
                componentInputParameter: pipelinechannel--robot_schema
              workers:
                runtimeValue:
                  constant: 4.0
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: validation-2
    inputDefinitions:
      parameters:
        pipelinechannel--baseline_max_distance:
          parameterType: NUMBER_DOUBLE
        pipelinechannel--check-parameters-folder:
          parameterType: STRING
        pipelinechannel--check-parameters-robot_baseline:
          parameterType: STRING
        pipelinechannel--check-parameters-robot_with_baseline:
          parameterType: BOOLEAN
        pipelinechannel--horizon:
          parameterType: NUMBER_INTEGER
        pipelinechannel--key:
          parameterType: STRING
        pipelinechannel--max_bad_share:
          parameterType: NUMBER_DOUBLE
        pipelinechannel--relative_dims:
          parameterType: STRING
        pipelinechannel--relative_to:
          parameterType: STRING
        pipelinechannel--robot_export:
          parameterType: STRING
        pipelinechannel--robot_name:
          parameterType: STRING
        pipelinechannel--robot_schema:
          parameterType: STRING
        pipelinechannel--robot_uri:
          parameterType: STRING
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
  comp-count-values-2:
    executorLabel: exec-count-values-2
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
  comp-exit-handler-1:
    dag:
      tasks:
        condition-2:
          componentRef:
            name: comp-condition-2
          inputs:
            parameters:
              pipelinechannel--check-parameters-folder:
                componentInputParameter: pipelinechannel--check-parameters-folder
              pipelinechannel--check-parameters-robot:
                componentInputParameter: pipelinechannel--check-parameters-robot
              pipelinechannel--horizon:
                componentInputParameter: pipelinechannel--horizon
              pipelinechannel--key:
                componentInputParameter: pipelinechannel--key
              pipelinechannel--max_bad_share:
                componentInputParameter: pipelinechannel--max_bad_share
              pipelinechannel--relative_dims:
                componentInputParameter: pipelinechannel--relative_dims
              pipelinechannel--relative_to:
                componentInputParameter: pipelinechannel--relative_to
              pipelinechannel--robot_export:
                componentInputParameter: pipelinechannel--robot_export
              pipelinechannel--robot_name:
                componentInputParameter: pipelinechannel--robot_name
              pipelinechannel--robot_schema:
                componentInputParameter: pipelinechannel--robot_schema
              pipelinechannel--robot_uri:
                componentInputParameter: pipelinechannel--robot_uri
          taskInfo:
            name: episodes
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--check-parameters-robot']
              == true
        condition-3:
          componentRef:
            name: comp-condition-3
          inputs:
            parameters:
              pipelinechannel--baseline_max_distance:
                componentInputParameter: pipelinechannel--baseline_max_distance
              pipelinechannel--check-parameters-folder:
                componentInputParameter: pipelinechannel--check-parameters-folder
              pipelinechannel--check-parameters-robot_baseline:
                componentInputParameter: pipelinechannel--check-parameters-robot_baseline
              pipelinechannel--check-parameters-robot_with_baseline:
                componentInputParameter: pipelinechannel--check-parameters-robot_with_baseline
              pipelinechannel--horizon:
                componentInputParameter: pipelinechannel--horizon
              pipelinechannel--key:
                componentInputParameter: pipelinechannel--key
              pipelinechannel--max_bad_share:
                componentInputParameter: pipelinechannel--max_bad_share
              pipelinechannel--relative_dims:
                componentInputParameter: pipelinechannel--relative_dims
              pipelinechannel--relative_to:
                componentInputParameter: pipelinechannel--relative_to
              pipelinechannel--robot_export:
                componentInputParameter: pipelinechannel--robot_export
              pipelinechannel--robot_name:
                componentInputParameter: pipelinechannel--robot_name
              pipelinechannel--robot_schema:
                componentInputParameter: pipelinechannel--robot_schema
              pipelinechannel--robot_uri:
                componentInputParameter: pipelinechannel--robot_uri
          taskInfo:
            name: episodes, with a baseline
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--check-parameters-robot_with_baseline']
              == true
    inputDefinitions:
      parameters:
        pipelinechannel--baseline_max_distance:
          parameterType: NUMBER_DOUBLE
        pipelinechannel--check-parameters-folder:
          parameterType: STRING
        pipelinechannel--check-parameters-robot:
          parameterType: BOOLEAN
        pipelinechannel--check-parameters-robot_baseline:
          parameterType: STRING
        pipelinechannel--check-parameters-robot_with_baseline:
          parameterType: BOOLEAN
        pipelinechannel--horizon:
          parameterType: NUMBER_INTEGER
        pipelinechannel--key:
          parameterType: STRING
        pipelinechannel--max_bad_share:
          parameterType: NUMBER_DOUBLE
        pipelinechannel--relative_dims:
          parameterType: STRING
        pipelinechannel--relative_to:
          parameterType: STRING
        pipelinechannel--robot_export:
          parameterType: STRING
        pipelinechannel--robot_name:
          parameterType: STRING
        pipelinechannel--robot_schema:
          parameterType: STRING
        pipelinechannel--robot_uri:
          parameterType: STRING
  comp-gate:
    executorLabel: exec-gate
    inputDefinitions:
      artifacts:
        verdict:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The output_dataset of a validation or drift task that was given
            gate=False.
    outputDefinitions:
      artifacts:
        output_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: STRING
        exclude_from:
          parameterType: STRING
        splits:
          parameterType: STRING
        training_splits:
          parameterType: STRING
  comp-gate-2:
    executorLabel: exec-gate-2
    inputDefinitions:
      artifacts:
        verdict:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The output_dataset of a validation or drift task that was given
            gate=False.
    outputDefinitions:
      artifacts:
        output_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: STRING
        exclude_from:
          parameterType: STRING
        splits:
          parameterType: STRING
        training_splits:
          parameterType: STRING
  comp-gate-3:
    executorLabel: exec-gate-3
    inputDefinitions:
      artifacts:
        verdict:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The output_dataset of a validation or drift task that was given
            gate=False.
    outputDefinitions:
      artifacts:
        output_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: STRING
        exclude_from:
          parameterType: STRING
        splits:
          parameterType: STRING
        training_splits:
          parameterType: STRING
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
  comp-merge-histograms-2:
    executorLabel: exec-merge-histograms-2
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
  comp-publish-exports:
    executorLabel: exec-publish-exports
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        output_subfolder:
          parameterType: STRING
        output_uri:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        output_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        result:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
  comp-publish-exports-2:
    executorLabel: exec-publish-exports-2
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        output_subfolder:
          parameterType: STRING
        output_uri:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        output_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        result:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
  comp-summarize:
    executorLabel: exec-summarize
    inputDefinitions:
      parameters:
        baseline_max_distance:
          defaultValue: 0.2
          isOptional: true
          parameterType: NUMBER_DOUBLE
        baseline_uri:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        horizon:
          defaultValue: 1.0
          isOptional: true
          parameterType: NUMBER_INTEGER
        index_uri:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        key:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_axis:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_batched:
          defaultValue: false
          isOptional: true
          parameterType: BOOLEAN
        latents_bucket_by:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_exclude:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_export:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_fields:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_flatten:
          defaultValue: false
          isOptional: true
          parameterType: BOOLEAN
        latents_gaussian:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_labels:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_layout:
          defaultValue: auto
          isOptional: true
          parameterType: STRING
        latents_name:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_pack:
          defaultValue: auto
          isOptional: true
          parameterType: STRING
        latents_pattern:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_schema:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_shape:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        latents_uri:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        max_bad_share:
          defaultValue: 0.0
          isOptional: true
          parameterType: NUMBER_DOUBLE
        output_uri:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        relative_dims:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        relative_to:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        robot_export:
          defaultValue: openpi
          isOptional: true
          parameterType: STRING
        robot_name:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        robot_schema:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        robot_uri:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        seed:
          defaultValue: 0.0
          isOptional: true
          parameterType: NUMBER_INTEGER
        shards:
          defaultValue: 1.0
          isOptional: true
          parameterType: NUMBER_INTEGER
        speech_cluster_dir:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        speech_splits:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        speech_uri:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        subsample_rate:
          defaultValue: 0.5
          isOptional: true
          parameterType: NUMBER_DOUBLE
        use_torch:
          defaultValue: false
          isOptional: true
          parameterType: BOOLEAN
        weights:
          defaultValue: ''
          isOptional: true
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
  comp-validation-2:
    executorLabel: exec-validation-2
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
    exec-check-drift:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - check_drift
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef check_drift(\n    input_dataset: Input[Dataset],\n    output_uri:\
          \ str,\n    output_subfolder: str,\n    baseline: str,\n    max_distance:\
          \ float,\n    workers: int,\n    fan_out: str,\n    result: Output[Artifact],\n\
          \    metrics: Output[Metrics],\n    report: Output[HTML],\n    output_dataset:\
          \ Output[Dataset],\n) -> None:\n    \"\"\"Compare the statistics with the\
          \ baseline, and in a schedule also with the last run that passed.\"\"\"\n\
          \    parameters = dict(locals())\n    from tensormill.components.preprocess\
          \ import baselines\n\n    baselines.compare(parameters)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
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
          \ *\n\ndef check_parameters(\n    output_dataset: Output[Dataset],\n   \
          \ output_uri: str = \"\",\n    latents_uri: str = \"\",\n    speech_uri:\
          \ str = \"\",\n    index_uri: str = \"\",\n    latents_layout: str = \"\
          auto\",\n    key: str = \"\",\n    weights: str = \"\",\n    seed: int =\
          \ 0,\n    speech_splits: str = \"\",\n    subsample_rate: float = 0.5,\n\
          \    shards: int = 1,\n    use_torch: bool = False,\n    latents_pattern:\
          \ str = \"\",\n    latents_exclude: str = \"\",\n    latents_shape: str\
          \ = \"\",\n    latents_schema: str = \"\",\n    latents_axis: str = \"\"\
          ,\n    latents_flatten: bool = False,\n    latents_gaussian: str = \"\"\
          ,\n    latents_export: str = \"\",\n    latents_name: str = \"\",\n    latents_pack:\
          \ str = \"auto\",\n    latents_fields: str = \"\",\n    latents_labels:\
          \ str = \"\",\n    latents_batched: bool = False,\n    latents_bucket_by:\
          \ str = \"\",\n    speech_cluster_dir: str = \"\",\n    baseline_uri: str\
          \ = \"\",\n    baseline_max_distance: float = 0.2,\n    max_bad_share: float\
          \ = 0.0,\n    robot_uri: str = \"\",\n    horizon: int = 1,\n    relative_to:\
          \ str = \"\",\n    relative_dims: str = \"\",\n    robot_export: str = \"\
          openpi\",\n    robot_name: str = \"\",\n    robot_schema: str = \"\",\n\
          \    use_gpu: bool = False,\n    workers: int = 4,\n    fan_out: str = \"\
          auto\",\n) -> NamedTuple(\n    \"Started\",\n    folder=str,\n    latents=bool,\n\
          \    latents_with_baseline=bool,\n    speech_on_gpu=bool,\n    speech_on_cpu=bool,\n\
          \    speech_with_baseline=bool,\n    has_index=bool,\n    latents_baseline=str,\n\
          \    speech_baseline=str,\n    axis=int,\n    robot=bool,\n    robot_with_baseline=bool,\n\
          \    robot_baseline=str,\n):\n    \"\"\"Check the parameters, prepare the\
          \ output folder, and say which chains run.\"\"\"\n    parameters = dict(locals())\n\
          \    from tensormill.components.preprocess import start\n\n    return start.start(parameters)\n\
          \n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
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
    exec-count-values-2:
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
    exec-gate:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - gate
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef gate(verdict: Input[Dataset], output_dataset: Output[Dataset])\
          \ -> NamedTuple(\n    \"Passed\", Output=str, splits=str, training_splits=str,\
          \ exclude_from=str\n):\n    \"\"\"Fail if the check before this task failed.\
          \ The report is on that task, since KFP keeps none of a failed one.\"\"\"\
          \n    parameters = dict(locals())\n    from tensormill.components.runtime\
          \ import steps\n\n    return steps.gate(parameters)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 0.5
          cpuRequest: 0.5
          memoryRequest: 0.536870912
          resourceCpuLimit: 500m
          resourceCpuRequest: 500m
          resourceMemoryRequest: 512Mi
    exec-gate-2:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - gate
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef gate(verdict: Input[Dataset], output_dataset: Output[Dataset])\
          \ -> NamedTuple(\n    \"Passed\", Output=str, splits=str, training_splits=str,\
          \ exclude_from=str\n):\n    \"\"\"Fail if the check before this task failed.\
          \ The report is on that task, since KFP keeps none of a failed one.\"\"\"\
          \n    parameters = dict(locals())\n    from tensormill.components.runtime\
          \ import steps\n\n    return steps.gate(parameters)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 0.5
          cpuRequest: 0.5
          memoryRequest: 0.536870912
          resourceCpuLimit: 500m
          resourceCpuRequest: 500m
          resourceMemoryRequest: 512Mi
    exec-gate-3:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - gate
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef gate(verdict: Input[Dataset], output_dataset: Output[Dataset])\
          \ -> NamedTuple(\n    \"Passed\", Output=str, splits=str, training_splits=str,\
          \ exclude_from=str\n):\n    \"\"\"Fail if the check before this task failed.\
          \ The report is on that task, since KFP keeps none of a failed one.\"\"\"\
          \n    parameters = dict(locals())\n    from tensormill.components.runtime\
          \ import steps\n\n    return steps.gate(parameters)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 0.5
          cpuRequest: 0.5
          memoryRequest: 0.536870912
          resourceCpuLimit: 500m
          resourceCpuRequest: 500m
          resourceMemoryRequest: 512Mi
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
    exec-merge-histograms-2:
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
    exec-publish-exports:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - publish_exports
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef publish_exports(\n    input_dataset: Input[Dataset],\n    output_uri:\
          \ str,\n    output_subfolder: str,\n    result: Output[Artifact],\n    output_dataset:\
          \ Output[Dataset],\n) -> None:\n    \"\"\"Copy the exports of statistics\
          \ that passed every gate to the folder from which a trainer reads them.\"\
          \"\"\n    parameters = dict(locals())\n    from tensormill.components.preprocess\
          \ import exports\n\n    exports.publish(parameters)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-publish-exports-2:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - publish_exports
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef publish_exports(\n    input_dataset: Input[Dataset],\n    output_uri:\
          \ str,\n    output_subfolder: str,\n    result: Output[Artifact],\n    output_dataset:\
          \ Output[Dataset],\n) -> None:\n    \"\"\"Copy the exports of statistics\
          \ that passed every gate to the folder from which a trainer reads them.\"\
          \"\"\n    parameters = dict(locals())\n    from tensormill.components.preprocess\
          \ import exports\n\n    exports.publish(parameters)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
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
          \ *\n\ndef summarize(\n    result: Output[Artifact],\n    metrics: Output[Metrics],\n\
          \    report: Output[HTML],\n    output_uri: str = \"\",\n    latents_uri:\
          \ str = \"\",\n    speech_uri: str = \"\",\n    index_uri: str = \"\",\n\
          \    latents_layout: str = \"auto\",\n    key: str = \"\",\n    weights:\
          \ str = \"\",\n    seed: int = 0,\n    speech_splits: str = \"\",\n    subsample_rate:\
          \ float = 0.5,\n    shards: int = 1,\n    use_torch: bool = False,\n   \
          \ latents_pattern: str = \"\",\n    latents_exclude: str = \"\",\n    latents_shape:\
          \ str = \"\",\n    latents_schema: str = \"\",\n    latents_axis: str =\
          \ \"\",\n    latents_flatten: bool = False,\n    latents_gaussian: str =\
          \ \"\",\n    latents_export: str = \"\",\n    latents_name: str = \"\",\n\
          \    latents_pack: str = \"auto\",\n    latents_fields: str = \"\",\n  \
          \  latents_labels: str = \"\",\n    latents_batched: bool = False,\n   \
          \ latents_bucket_by: str = \"\",\n    speech_cluster_dir: str = \"\",\n\
          \    baseline_uri: str = \"\",\n    baseline_max_distance: float = 0.2,\n\
          \    max_bad_share: float = 0.0,\n    robot_uri: str = \"\",\n    horizon:\
          \ int = 1,\n    relative_to: str = \"\",\n    relative_dims: str = \"\"\
          ,\n    robot_export: str = \"openpi\",\n    robot_name: str = \"\",\n  \
          \  robot_schema: str = \"\",\n) -> None:\n    \"\"\"Sum up every branch\
          \ on one page, after failures too.\"\"\"\n    parameters = dict(locals())\n\
          \    from tensormill.components.preprocess import summary\n\n    summary.summarize(parameters)\n\
          \n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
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
    exec-validation-2:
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
  description: Validate robot episodes, measure what the policy trains on, check for
    drift, and export the statistics.
  name: prepare-robot
root:
  dag:
    tasks:
      check-parameters:
        cachingOptions: {}
        componentRef:
          name: comp-check-parameters
        inputs:
          parameters:
            baseline_max_distance:
              componentInputParameter: baseline_max_distance
            baseline_uri:
              componentInputParameter: baseline_uri
            horizon:
              componentInputParameter: horizon
            key:
              componentInputParameter: key
            max_bad_share:
              componentInputParameter: max_bad_share
            output_uri:
              componentInputParameter: output_uri
            relative_dims:
              componentInputParameter: relative_dims
            relative_to:
              componentInputParameter: relative_to
            robot_export:
              componentInputParameter: robot_export
            robot_name:
              componentInputParameter: robot_name
            robot_schema:
              componentInputParameter: robot_schema
            robot_uri:
              componentInputParameter: robot_uri
        taskInfo:
          name: check-parameters
      exit-handler-1:
        componentRef:
          name: comp-exit-handler-1
        dependentTasks:
        - check-parameters
        inputs:
          parameters:
            pipelinechannel--baseline_max_distance:
              componentInputParameter: baseline_max_distance
            pipelinechannel--check-parameters-folder:
              taskOutputParameter:
                outputParameterKey: folder
                producerTask: check-parameters
            pipelinechannel--check-parameters-robot:
              taskOutputParameter:
                outputParameterKey: robot
                producerTask: check-parameters
            pipelinechannel--check-parameters-robot_baseline:
              taskOutputParameter:
                outputParameterKey: robot_baseline
                producerTask: check-parameters
            pipelinechannel--check-parameters-robot_with_baseline:
              taskOutputParameter:
                outputParameterKey: robot_with_baseline
                producerTask: check-parameters
            pipelinechannel--horizon:
              componentInputParameter: horizon
            pipelinechannel--key:
              componentInputParameter: key
            pipelinechannel--max_bad_share:
              componentInputParameter: max_bad_share
            pipelinechannel--relative_dims:
              componentInputParameter: relative_dims
            pipelinechannel--relative_to:
              componentInputParameter: relative_to
            pipelinechannel--robot_export:
              componentInputParameter: robot_export
            pipelinechannel--robot_name:
              componentInputParameter: robot_name
            pipelinechannel--robot_schema:
              componentInputParameter: robot_schema
            pipelinechannel--robot_uri:
              componentInputParameter: robot_uri
        taskInfo:
          name: steps
      summarize:
        cachingOptions: {}
        componentRef:
          name: comp-summarize
        dependentTasks:
        - exit-handler-1
        inputs:
          parameters:
            baseline_max_distance:
              componentInputParameter: baseline_max_distance
            baseline_uri:
              componentInputParameter: baseline_uri
            horizon:
              componentInputParameter: horizon
            key:
              componentInputParameter: key
            max_bad_share:
              componentInputParameter: max_bad_share
            output_uri:
              componentInputParameter: output_uri
            relative_dims:
              componentInputParameter: relative_dims
            relative_to:
              componentInputParameter: relative_to
            robot_export:
              componentInputParameter: robot_export
            robot_name:
              componentInputParameter: robot_name
            robot_schema:
              componentInputParameter: robot_schema
            robot_uri:
              componentInputParameter: robot_uri
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: summarize
        triggerPolicy:
          strategy: ALL_UPSTREAM_TASKS_COMPLETED
  inputDefinitions:
    parameters:
      baseline_max_distance:
        defaultValue: 0.2
        description: The Kolmogorov-Smirnov distance that a dimension may have, from
          0 to below 1.
        isOptional: true
        parameterType: NUMBER_DOUBLE
      baseline_uri:
        defaultValue: ''
        description: An earlier run's output, or output_uri itself in a schedule.
          The run stops if the data drifted.
        isOptional: true
        parameterType: STRING
      horizon:
        defaultValue: 1.0
        description: From each frame, count the next N actions, as a policy's chunk.
        isOptional: true
        parameterType: NUMBER_INTEGER
      key:
        defaultValue: ''
        description: The fields to measure. By default, a LeRobot dataset's state
          and action, or else the main field.
        isOptional: true
        parameterType: STRING
      max_bad_share:
        defaultValue: 0.0
        description: Go on without the bad samples, if they are at most this share,
          such as 0.01.
        isOptional: true
        parameterType: NUMBER_DOUBLE
      output_uri:
        defaultValue: ''
        description: 'Folder for the outputs: a gs://, s3:// or minio:// URI, or a
          path on a volume that all pods share. If empty, a new folder under the run''s
          pipeline root.'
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
      robot_export:
        defaultValue: openpi
        description: 'The files to write to robot/exports: openpi, lerobot, groot
          or q01-q99.'
        isOptional: true
        parameterType: STRING
      robot_name:
        defaultValue: ''
        description: A name for each key, such as state,actions. LeRobot datasets
          need none.
        isOptional: true
        parameterType: STRING
      robot_schema:
        defaultValue: ''
        description: A schema.json that says what the files mean.
        isOptional: true
        parameterType: STRING
      robot_uri:
        description: A LeRobot dataset, or a folder or HDF5 file of episodes.
        parameterType: STRING
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        exec-check-drift:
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
        exec-check-parameters:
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
        exec-count-values-2:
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
        exec-gate:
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
        exec-gate-2:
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
        exec-gate-3:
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
        exec-merge-histograms-2:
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
        exec-publish-exports:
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
        exec-publish-exports-2:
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
        exec-summarize:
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
        exec-validation-2:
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
