# PIPELINE DEFINITION
# Name: speech-units
# Description: Encode audio, cluster and project its features, and pool them by cluster, as wav2vec-U does.
# Inputs:
#    accelerator_type: str [Default: 'nvidia.com/gpu']
#    audio_uri: str
#    clusters: int [Default: 128.0]
#    encoder: str
#    exclude_from: str [Default: '']
#    fan_out: str [Default: 'auto']
#    layer: int [Default: -1.0]
#    output_uri: str [Default: '']
#    pca_dims: int [Default: 512.0]
#    subsample_rate: float [Default: 0.5]
#    too_long: str [Default: 'refuse']
#    use_gpu: bool [Default: True]
#    workers: int [Default: 1.0]
# Outputs:
#    Output: str
components:
  comp-choose-folder:
    executorLabel: exec-choose-folder
    inputDefinitions:
      parameters:
        output_uri:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        output_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: STRING
  comp-condition-1:
    dag:
      tasks:
        encoding:
          cachingOptions: {}
          componentRef:
            name: comp-encoding
          inputs:
            parameters:
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--accelerator_type'']}}'
              encoder:
                componentInputParameter: pipelinechannel--encoder
              exclude_from:
                componentInputParameter: pipelinechannel--exclude_from
              fan_out:
                componentInputParameter: pipelinechannel--fan_out
              input_uri:
                componentInputParameter: pipelinechannel--audio_uri
              layer:
                componentInputParameter: pipelinechannel--layer
              output_subfolder:
                runtimeValue:
                  constant: features
              output_uri:
                componentInputParameter: pipelinechannel--choose-folder-Output
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              too_long:
                componentInputParameter: pipelinechannel--too_long
              use_gpu:
                runtimeValue:
                  constant: true
              workers:
                componentInputParameter: pipelinechannel--workers
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: encoding
        kmeans:
          cachingOptions: {}
          componentRef:
            name: comp-kmeans
          dependentTasks:
          - encoding
          inputs:
            artifacts:
              input_dataset:
                taskOutputArtifact:
                  outputArtifactKey: output_dataset
                  producerTask: encoding
            parameters:
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--accelerator_type'']}}'
              clusters:
                componentInputParameter: pipelinechannel--clusters
              fan_out:
                componentInputParameter: pipelinechannel--fan_out
              output_subfolder:
                runtimeValue:
                  constant: clusters
              output_uri:
                componentInputParameter: pipelinechannel--choose-folder-Output
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              use_gpu:
                runtimeValue:
                  constant: true
              workers:
                componentInputParameter: pipelinechannel--workers
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: kmeans
        pca:
          cachingOptions: {}
          componentRef:
            name: comp-pca
          dependentTasks:
          - encoding
          inputs:
            artifacts:
              input_dataset:
                taskOutputArtifact:
                  outputArtifactKey: output_dataset
                  producerTask: encoding
            parameters:
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--accelerator_type'']}}'
              dims:
                componentInputParameter: pipelinechannel--pca_dims
              fan_out:
                componentInputParameter: pipelinechannel--fan_out
              output_subfolder:
                runtimeValue:
                  constant: pca
              output_uri:
                componentInputParameter: pipelinechannel--choose-folder-Output
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              use_gpu:
                runtimeValue:
                  constant: true
              workers:
                componentInputParameter: pipelinechannel--workers
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: pca
        pooling:
          cachingOptions: {}
          componentRef:
            name: comp-pooling
          dependentTasks:
          - kmeans
          - pca
          inputs:
            artifacts:
              input_dataset:
                taskOutputArtifact:
                  outputArtifactKey: output_dataset
                  producerTask: pca
            parameters:
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--accelerator_type'']}}'
              cluster_dir:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: kmeans
              fan_out:
                componentInputParameter: pipelinechannel--fan_out
              output_subfolder:
                runtimeValue:
                  constant: pooled
              output_uri:
                componentInputParameter: pipelinechannel--choose-folder-Output
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              split:
                runtimeValue:
                  constant: all
              subsample_rate:
                componentInputParameter: pipelinechannel--subsample_rate
              use_gpu:
                runtimeValue:
                  constant: true
              workers:
                componentInputParameter: pipelinechannel--workers
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: pooling
    inputDefinitions:
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--audio_uri:
          parameterType: STRING
        pipelinechannel--choose-folder-Output:
          parameterType: STRING
        pipelinechannel--clusters:
          parameterType: NUMBER_INTEGER
        pipelinechannel--encoder:
          parameterType: STRING
        pipelinechannel--exclude_from:
          parameterType: STRING
        pipelinechannel--fan_out:
          parameterType: STRING
        pipelinechannel--layer:
          parameterType: NUMBER_INTEGER
        pipelinechannel--pca_dims:
          parameterType: NUMBER_INTEGER
        pipelinechannel--subsample_rate:
          parameterType: NUMBER_DOUBLE
        pipelinechannel--too_long:
          parameterType: STRING
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
        pipelinechannel--workers:
          parameterType: NUMBER_INTEGER
  comp-condition-2:
    dag:
      tasks:
        encoding-on-cpu:
          cachingOptions: {}
          componentRef:
            name: comp-encoding-on-cpu
          inputs:
            parameters:
              accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              encoder:
                componentInputParameter: pipelinechannel--encoder
              exclude_from:
                componentInputParameter: pipelinechannel--exclude_from
              fan_out:
                componentInputParameter: pipelinechannel--fan_out
              input_uri:
                componentInputParameter: pipelinechannel--audio_uri
              layer:
                componentInputParameter: pipelinechannel--layer
              output_subfolder:
                runtimeValue:
                  constant: features
              output_uri:
                componentInputParameter: pipelinechannel--choose-folder-Output
              too_long:
                componentInputParameter: pipelinechannel--too_long
              use_gpu:
                runtimeValue:
                  constant: false
              workers:
                componentInputParameter: pipelinechannel--workers
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: encoding-on-cpu
        kmeans-on-cpu:
          cachingOptions: {}
          componentRef:
            name: comp-kmeans-on-cpu
          dependentTasks:
          - encoding-on-cpu
          inputs:
            artifacts:
              input_dataset:
                taskOutputArtifact:
                  outputArtifactKey: output_dataset
                  producerTask: encoding-on-cpu
            parameters:
              accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              clusters:
                componentInputParameter: pipelinechannel--clusters
              fan_out:
                componentInputParameter: pipelinechannel--fan_out
              output_subfolder:
                runtimeValue:
                  constant: clusters
              output_uri:
                componentInputParameter: pipelinechannel--choose-folder-Output
              use_gpu:
                runtimeValue:
                  constant: false
              workers:
                componentInputParameter: pipelinechannel--workers
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: kmeans-on-cpu
        pca-on-cpu:
          cachingOptions: {}
          componentRef:
            name: comp-pca-on-cpu
          dependentTasks:
          - encoding-on-cpu
          inputs:
            artifacts:
              input_dataset:
                taskOutputArtifact:
                  outputArtifactKey: output_dataset
                  producerTask: encoding-on-cpu
            parameters:
              accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              dims:
                componentInputParameter: pipelinechannel--pca_dims
              fan_out:
                componentInputParameter: pipelinechannel--fan_out
              output_subfolder:
                runtimeValue:
                  constant: pca
              output_uri:
                componentInputParameter: pipelinechannel--choose-folder-Output
              use_gpu:
                runtimeValue:
                  constant: false
              workers:
                componentInputParameter: pipelinechannel--workers
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: pca-on-cpu
        pooling-on-cpu:
          cachingOptions: {}
          componentRef:
            name: comp-pooling-on-cpu
          dependentTasks:
          - kmeans-on-cpu
          - pca-on-cpu
          inputs:
            artifacts:
              input_dataset:
                taskOutputArtifact:
                  outputArtifactKey: output_dataset
                  producerTask: pca-on-cpu
            parameters:
              accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              cluster_dir:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: kmeans-on-cpu
              fan_out:
                componentInputParameter: pipelinechannel--fan_out
              output_subfolder:
                runtimeValue:
                  constant: pooled
              output_uri:
                componentInputParameter: pipelinechannel--choose-folder-Output
              split:
                runtimeValue:
                  constant: all
              subsample_rate:
                componentInputParameter: pipelinechannel--subsample_rate
              use_gpu:
                runtimeValue:
                  constant: false
              workers:
                componentInputParameter: pipelinechannel--workers
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: pooling-on-cpu
    inputDefinitions:
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--audio_uri:
          parameterType: STRING
        pipelinechannel--choose-folder-Output:
          parameterType: STRING
        pipelinechannel--clusters:
          parameterType: NUMBER_INTEGER
        pipelinechannel--encoder:
          parameterType: STRING
        pipelinechannel--exclude_from:
          parameterType: STRING
        pipelinechannel--fan_out:
          parameterType: STRING
        pipelinechannel--layer:
          parameterType: NUMBER_INTEGER
        pipelinechannel--pca_dims:
          parameterType: NUMBER_INTEGER
        pipelinechannel--subsample_rate:
          parameterType: NUMBER_DOUBLE
        pipelinechannel--too_long:
          parameterType: STRING
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
        pipelinechannel--workers:
          parameterType: NUMBER_INTEGER
  comp-encoding:
    executorLabel: exec-encoding
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The input as an artifact, in place of input_uri.
          isOptional: true
      parameters:
        accelerator_type:
          defaultValue: nvidia.com/gpu
          description: The Kubernetes resource name of the GPU.
          isOptional: true
          parameterType: STRING
        batch_size:
          defaultValue: 16.0
          description: The most items that the model gets at once.
          isOptional: true
          parameterType: NUMBER_INTEGER
        dtype:
          defaultValue: auto
          description: The type in which floats are stored. auto keeps the encoder's.
          isOptional: true
          parameterType: STRING
        encoder:
          description: hf:MODEL for a Hugging Face model's name or folder, or your
            own MODULE:FUNCTION or FILE.py:FUNCTION.
          parameterType: STRING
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
          description: A folder of pictures, audio, text or WebDataset shards, or
            of fairseq's .tsv manifests.
          isOptional: true
          parameterType: STRING
        labels:
          defaultValue: auto
          description: Whether the subfolders are classes.
          isOptional: true
          parameterType: STRING
        layer:
          defaultValue: -1.0
          description: 'Of an hf: model, keep hidden_states[N]. -1 means the model''s
            output.'
          isOptional: true
          parameterType: NUMBER_INTEGER
        no_report:
          defaultValue: false
          description: Leave out the HTML report.
          isOptional: true
          parameterType: BOOLEAN
        on_bad:
          defaultValue: fail
          description: 'At a bad item: fail, or skip it and list it.'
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
        split:
          defaultValue: ''
          description: Splits to encode, comma-separated. By default, all.
          isOptional: true
          parameterType: STRING
        too_long:
          defaultValue: refuse
          description: 'At an input that is too long for an hf: model: refuse it,
            split it and join the pieces'' features, or cut off its end.'
          isOptional: true
          parameterType: STRING
        unit_size:
          defaultValue: 134217728.0
          description: Input bytes in one unit of work, which is the most that a killed
            worker loses.
          isOptional: true
          parameterType: NUMBER_INTEGER
        use_gpu:
          defaultValue: true
          description: Work on a GPU, one for each pod. If false, the work runs on
            CPU nodes.
          isOptional: true
          parameterType: BOOLEAN
        workers:
          defaultValue: 1.0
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
  comp-encoding-on-cpu:
    executorLabel: exec-encoding-on-cpu
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The input as an artifact, in place of input_uri.
          isOptional: true
      parameters:
        accelerator_type:
          defaultValue: nvidia.com/gpu
          description: The Kubernetes resource name of the GPU.
          isOptional: true
          parameterType: STRING
        batch_size:
          defaultValue: 16.0
          description: The most items that the model gets at once.
          isOptional: true
          parameterType: NUMBER_INTEGER
        dtype:
          defaultValue: auto
          description: The type in which floats are stored. auto keeps the encoder's.
          isOptional: true
          parameterType: STRING
        encoder:
          description: hf:MODEL for a Hugging Face model's name or folder, or your
            own MODULE:FUNCTION or FILE.py:FUNCTION.
          parameterType: STRING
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
          description: A folder of pictures, audio, text or WebDataset shards, or
            of fairseq's .tsv manifests.
          isOptional: true
          parameterType: STRING
        labels:
          defaultValue: auto
          description: Whether the subfolders are classes.
          isOptional: true
          parameterType: STRING
        layer:
          defaultValue: -1.0
          description: 'Of an hf: model, keep hidden_states[N]. -1 means the model''s
            output.'
          isOptional: true
          parameterType: NUMBER_INTEGER
        no_report:
          defaultValue: false
          description: Leave out the HTML report.
          isOptional: true
          parameterType: BOOLEAN
        on_bad:
          defaultValue: fail
          description: 'At a bad item: fail, or skip it and list it.'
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
        split:
          defaultValue: ''
          description: Splits to encode, comma-separated. By default, all.
          isOptional: true
          parameterType: STRING
        too_long:
          defaultValue: refuse
          description: 'At an input that is too long for an hf: model: refuse it,
            split it and join the pieces'' features, or cut off its end.'
          isOptional: true
          parameterType: STRING
        unit_size:
          defaultValue: 134217728.0
          description: Input bytes in one unit of work, which is the most that a killed
            worker loses.
          isOptional: true
          parameterType: NUMBER_INTEGER
        use_gpu:
          defaultValue: true
          description: Work on a GPU, one for each pod. If false, the work runs on
            CPU nodes.
          isOptional: true
          parameterType: BOOLEAN
        workers:
          defaultValue: 1.0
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
  comp-kmeans:
    executorLabel: exec-kmeans
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The input as an artifact, in place of input_uri.
          isOptional: true
      parameters:
        accelerator_type:
          defaultValue: nvidia.com/gpu
          description: The Kubernetes resource name of the GPU.
          isOptional: true
          parameterType: STRING
        axis:
          defaultValue: ''
          description: The axis of the channels. By default, that is inferred.
          isOptional: true
          parameterType: STRING
        batched:
          defaultValue: false
          description: Each file's first axis counts samples.
          isOptional: true
          parameterType: BOOLEAN
        centroids:
          defaultValue: ''
          description: 'Label with this codebook, and fit none: an .npy, a joblib
            file, or an earlier output.'
          isOptional: true
          parameterType: STRING
        clusters:
          defaultValue: 0.0
          description: The number of centroids to fit.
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
        fan_out:
          defaultValue: auto
          description: 'Whether to spread the work over pods: auto (by its size),
            always or never. It changes no result.'
          isOptional: true
          parameterType: STRING
        input_uri:
          defaultValue: ''
          description: Features in fairseq's layout, a pack, a folder of tensor files,
            or one file.
          isOptional: true
          parameterType: STRING
        key:
          defaultValue: ''
          description: The field to read. By default, the main one.
          isOptional: true
          parameterType: STRING
        labels:
          defaultValue: ''
          description: 'The labels that an output pack gets: a field, a folder, a
            table, `folders` or `none`.'
          isOptional: true
          parameterType: STRING
        layout:
          defaultValue: auto
          description: 'What subfolders are: classes, the fields of one sample, or
            with `tensors` neither.'
          isOptional: true
          parameterType: STRING
        mask:
          defaultValue: ''
          description: Leave out the rows where this field is zero, or none. By default,
            an attention_mask.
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
        sample:
          defaultValue: 0.0
          description: The share of the rows to fit on, which must fit in memory.
            By default about a million rows, within 2 GiB.
          isOptional: true
          parameterType: NUMBER_DOUBLE
        schema:
          defaultValue: ''
          description: A schema.json that says what the input holds. By default, that
            is inferred.
          isOptional: true
          parameterType: STRING
        seed:
          defaultValue: 0.0
          description: Decides the sample and the starts.
          isOptional: true
          parameterType: NUMBER_INTEGER
        spherical:
          defaultValue: false
          description: Cluster by cosine similarity. The centroids have the length
            1.
          isOptional: true
          parameterType: BOOLEAN
        split:
          defaultValue: ''
          description: The splits to fit on. By default train, or all if there is
            none.
          isOptional: true
          parameterType: STRING
        unit_size:
          defaultValue: 1073741824.0
          description: Input bytes in one unit of work, which is the most that a killed
            worker loses.
          isOptional: true
          parameterType: NUMBER_INTEGER
        use_gpu:
          defaultValue: true
          description: Work on a GPU, one for each pod. If false, the work runs on
            CPU nodes.
          isOptional: true
          parameterType: BOOLEAN
        workers:
          defaultValue: 1.0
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
  comp-kmeans-on-cpu:
    executorLabel: exec-kmeans-on-cpu
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The input as an artifact, in place of input_uri.
          isOptional: true
      parameters:
        accelerator_type:
          defaultValue: nvidia.com/gpu
          description: The Kubernetes resource name of the GPU.
          isOptional: true
          parameterType: STRING
        axis:
          defaultValue: ''
          description: The axis of the channels. By default, that is inferred.
          isOptional: true
          parameterType: STRING
        batched:
          defaultValue: false
          description: Each file's first axis counts samples.
          isOptional: true
          parameterType: BOOLEAN
        centroids:
          defaultValue: ''
          description: 'Label with this codebook, and fit none: an .npy, a joblib
            file, or an earlier output.'
          isOptional: true
          parameterType: STRING
        clusters:
          defaultValue: 0.0
          description: The number of centroids to fit.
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
        fan_out:
          defaultValue: auto
          description: 'Whether to spread the work over pods: auto (by its size),
            always or never. It changes no result.'
          isOptional: true
          parameterType: STRING
        input_uri:
          defaultValue: ''
          description: Features in fairseq's layout, a pack, a folder of tensor files,
            or one file.
          isOptional: true
          parameterType: STRING
        key:
          defaultValue: ''
          description: The field to read. By default, the main one.
          isOptional: true
          parameterType: STRING
        labels:
          defaultValue: ''
          description: 'The labels that an output pack gets: a field, a folder, a
            table, `folders` or `none`.'
          isOptional: true
          parameterType: STRING
        layout:
          defaultValue: auto
          description: 'What subfolders are: classes, the fields of one sample, or
            with `tensors` neither.'
          isOptional: true
          parameterType: STRING
        mask:
          defaultValue: ''
          description: Leave out the rows where this field is zero, or none. By default,
            an attention_mask.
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
        sample:
          defaultValue: 0.0
          description: The share of the rows to fit on, which must fit in memory.
            By default about a million rows, within 2 GiB.
          isOptional: true
          parameterType: NUMBER_DOUBLE
        schema:
          defaultValue: ''
          description: A schema.json that says what the input holds. By default, that
            is inferred.
          isOptional: true
          parameterType: STRING
        seed:
          defaultValue: 0.0
          description: Decides the sample and the starts.
          isOptional: true
          parameterType: NUMBER_INTEGER
        spherical:
          defaultValue: false
          description: Cluster by cosine similarity. The centroids have the length
            1.
          isOptional: true
          parameterType: BOOLEAN
        split:
          defaultValue: ''
          description: The splits to fit on. By default train, or all if there is
            none.
          isOptional: true
          parameterType: STRING
        unit_size:
          defaultValue: 1073741824.0
          description: Input bytes in one unit of work, which is the most that a killed
            worker loses.
          isOptional: true
          parameterType: NUMBER_INTEGER
        use_gpu:
          defaultValue: true
          description: Work on a GPU, one for each pod. If false, the work runs on
            CPU nodes.
          isOptional: true
          parameterType: BOOLEAN
        workers:
          defaultValue: 1.0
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
  comp-pca:
    executorLabel: exec-pca
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The input as an artifact, in place of input_uri.
          isOptional: true
      parameters:
        accelerator_type:
          defaultValue: nvidia.com/gpu
          description: The Kubernetes resource name of the GPU.
          isOptional: true
          parameterType: STRING
        axis:
          defaultValue: ''
          description: The axis of the channels. By default, that is inferred.
          isOptional: true
          parameterType: STRING
        batched:
          defaultValue: false
          description: Each file's first axis counts samples.
          isOptional: true
          parameterType: BOOLEAN
        dims:
          defaultValue: 0.0
          description: The number of components to keep.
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
        fan_out:
          defaultValue: auto
          description: 'Whether to spread the work over pods: auto (by its size),
            always or never. It changes no result.'
          isOptional: true
          parameterType: STRING
        input_uri:
          defaultValue: ''
          description: Features in fairseq's layout, a pack, a folder of tensor files,
            or one file.
          isOptional: true
          parameterType: STRING
        key:
          defaultValue: ''
          description: The field to read. By default, the main one.
          isOptional: true
          parameterType: STRING
        labels:
          defaultValue: ''
          description: 'The labels that an output pack gets: a field, a folder, a
            table, `folders` or `none`.'
          isOptional: true
          parameterType: STRING
        layout:
          defaultValue: auto
          description: 'What subfolders are: classes, the fields of one sample, or
            with `tensors` neither.'
          isOptional: true
          parameterType: STRING
        mask:
          defaultValue: ''
          description: Leave out the rows where this field is zero, or none. By default,
            an attention_mask.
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
        projection:
          defaultValue: ''
          description: Apply the P_pca_A.npy and P_pca_b.npy of this folder, and fit
            nothing.
          isOptional: true
          parameterType: STRING
        schema:
          defaultValue: ''
          description: A schema.json that says what the input holds. By default, that
            is inferred.
          isOptional: true
          parameterType: STRING
        split:
          defaultValue: ''
          description: The splits to fit on. By default train, or all if there is
            none.
          isOptional: true
          parameterType: STRING
        unit_size:
          defaultValue: 1073741824.0
          description: Input bytes in one unit of work, which is the most that a killed
            worker loses.
          isOptional: true
          parameterType: NUMBER_INTEGER
        use_gpu:
          defaultValue: true
          description: Work on a GPU, one for each pod. If false, the work runs on
            CPU nodes.
          isOptional: true
          parameterType: BOOLEAN
        whiten:
          defaultValue: false
          description: Scale each component to a deviation of 1.
          isOptional: true
          parameterType: BOOLEAN
        workers:
          defaultValue: 1.0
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
  comp-pca-on-cpu:
    executorLabel: exec-pca-on-cpu
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The input as an artifact, in place of input_uri.
          isOptional: true
      parameters:
        accelerator_type:
          defaultValue: nvidia.com/gpu
          description: The Kubernetes resource name of the GPU.
          isOptional: true
          parameterType: STRING
        axis:
          defaultValue: ''
          description: The axis of the channels. By default, that is inferred.
          isOptional: true
          parameterType: STRING
        batched:
          defaultValue: false
          description: Each file's first axis counts samples.
          isOptional: true
          parameterType: BOOLEAN
        dims:
          defaultValue: 0.0
          description: The number of components to keep.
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
        fan_out:
          defaultValue: auto
          description: 'Whether to spread the work over pods: auto (by its size),
            always or never. It changes no result.'
          isOptional: true
          parameterType: STRING
        input_uri:
          defaultValue: ''
          description: Features in fairseq's layout, a pack, a folder of tensor files,
            or one file.
          isOptional: true
          parameterType: STRING
        key:
          defaultValue: ''
          description: The field to read. By default, the main one.
          isOptional: true
          parameterType: STRING
        labels:
          defaultValue: ''
          description: 'The labels that an output pack gets: a field, a folder, a
            table, `folders` or `none`.'
          isOptional: true
          parameterType: STRING
        layout:
          defaultValue: auto
          description: 'What subfolders are: classes, the fields of one sample, or
            with `tensors` neither.'
          isOptional: true
          parameterType: STRING
        mask:
          defaultValue: ''
          description: Leave out the rows where this field is zero, or none. By default,
            an attention_mask.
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
        projection:
          defaultValue: ''
          description: Apply the P_pca_A.npy and P_pca_b.npy of this folder, and fit
            nothing.
          isOptional: true
          parameterType: STRING
        schema:
          defaultValue: ''
          description: A schema.json that says what the input holds. By default, that
            is inferred.
          isOptional: true
          parameterType: STRING
        split:
          defaultValue: ''
          description: The splits to fit on. By default train, or all if there is
            none.
          isOptional: true
          parameterType: STRING
        unit_size:
          defaultValue: 1073741824.0
          description: Input bytes in one unit of work, which is the most that a killed
            worker loses.
          isOptional: true
          parameterType: NUMBER_INTEGER
        use_gpu:
          defaultValue: true
          description: Work on a GPU, one for each pod. If false, the work runs on
            CPU nodes.
          isOptional: true
          parameterType: BOOLEAN
        whiten:
          defaultValue: false
          description: Scale each component to a deviation of 1.
          isOptional: true
          parameterType: BOOLEAN
        workers:
          defaultValue: 1.0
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
  comp-pooling:
    executorLabel: exec-pooling
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The input as an artifact, in place of input_uri.
          isOptional: true
      parameters:
        accelerator_type:
          defaultValue: nvidia.com/gpu
          description: The Kubernetes resource name of the GPU.
          isOptional: true
          parameterType: STRING
        axis:
          defaultValue: ''
          description: The axis of the channels. By default, that is inferred.
          isOptional: true
          parameterType: STRING
        batched:
          defaultValue: false
          description: Each file's first axis counts samples.
          isOptional: true
          parameterType: BOOLEAN
        cluster_dir:
          defaultValue: ''
          description: The output of kmeans, or a folder with SPLIT.src or .km. Each
            run of equal ids is merged first.
          isOptional: true
          parameterType: STRING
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
          description: 'Sequences of features: fairseq''s layout, torchaudio''s parts,
            a file for each sample, or a pack.'
          isOptional: true
          parameterType: STRING
        key:
          defaultValue: ''
          description: The field to read. By default, the main one.
          isOptional: true
          parameterType: STRING
        labels:
          defaultValue: ''
          description: 'The labels that an output pack gets: a field, a folder, a
            table, `folders` or `none`.'
          isOptional: true
          parameterType: STRING
        layout:
          defaultValue: auto
          description: 'What subfolders are: classes, the fields of one sample, or
            with `tensors` neither.'
          isOptional: true
          parameterType: STRING
        mask:
          defaultValue: ''
          description: Leave out the rows where this field is zero, or none. By default,
            an attention_mask.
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
        reduce:
          defaultValue: mean
          description: 'How a window becomes one frame: mean or max.'
          isOptional: true
          parameterType: STRING
        remove_extra:
          defaultValue: false
          description: Drop an utterance's last, partial window instead of padding
            it.
          isOptional: true
          parameterType: BOOLEAN
        schema:
          defaultValue: ''
          description: A schema.json that says what the input holds. By default, that
            is inferred.
          isOptional: true
          parameterType: STRING
        split:
          defaultValue: train
          description: Splits to pool, comma-separated, or all. A dataset without
            splits needs none.
          isOptional: true
          parameterType: STRING
        subsample_rate:
          defaultValue: 0.0
          description: Share of the frames to keep. 0 means 0.5, or all with a cluster
            folder.
          isOptional: true
          parameterType: NUMBER_DOUBLE
        unit_size:
          defaultValue: 1073741824.0
          description: Input bytes in one unit of work, which is the most that a killed
            worker loses.
          isOptional: true
          parameterType: NUMBER_INTEGER
        use_gpu:
          defaultValue: true
          description: Work on a GPU, one for each pod. If false, the work runs on
            CPU nodes.
          isOptional: true
          parameterType: BOOLEAN
        whole:
          defaultValue: false
          description: Reduce each sample to one vector.
          isOptional: true
          parameterType: BOOLEAN
        windows:
          defaultValue: auto
          description: uniform, as fairseq does, or adaptive. auto is uniform only
            at the rates 1/k.
          isOptional: true
          parameterType: STRING
        workers:
          defaultValue: 1.0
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
  comp-pooling-on-cpu:
    executorLabel: exec-pooling-on-cpu
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The input as an artifact, in place of input_uri.
          isOptional: true
      parameters:
        accelerator_type:
          defaultValue: nvidia.com/gpu
          description: The Kubernetes resource name of the GPU.
          isOptional: true
          parameterType: STRING
        axis:
          defaultValue: ''
          description: The axis of the channels. By default, that is inferred.
          isOptional: true
          parameterType: STRING
        batched:
          defaultValue: false
          description: Each file's first axis counts samples.
          isOptional: true
          parameterType: BOOLEAN
        cluster_dir:
          defaultValue: ''
          description: The output of kmeans, or a folder with SPLIT.src or .km. Each
            run of equal ids is merged first.
          isOptional: true
          parameterType: STRING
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
          description: 'Sequences of features: fairseq''s layout, torchaudio''s parts,
            a file for each sample, or a pack.'
          isOptional: true
          parameterType: STRING
        key:
          defaultValue: ''
          description: The field to read. By default, the main one.
          isOptional: true
          parameterType: STRING
        labels:
          defaultValue: ''
          description: 'The labels that an output pack gets: a field, a folder, a
            table, `folders` or `none`.'
          isOptional: true
          parameterType: STRING
        layout:
          defaultValue: auto
          description: 'What subfolders are: classes, the fields of one sample, or
            with `tensors` neither.'
          isOptional: true
          parameterType: STRING
        mask:
          defaultValue: ''
          description: Leave out the rows where this field is zero, or none. By default,
            an attention_mask.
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
        reduce:
          defaultValue: mean
          description: 'How a window becomes one frame: mean or max.'
          isOptional: true
          parameterType: STRING
        remove_extra:
          defaultValue: false
          description: Drop an utterance's last, partial window instead of padding
            it.
          isOptional: true
          parameterType: BOOLEAN
        schema:
          defaultValue: ''
          description: A schema.json that says what the input holds. By default, that
            is inferred.
          isOptional: true
          parameterType: STRING
        split:
          defaultValue: train
          description: Splits to pool, comma-separated, or all. A dataset without
            splits needs none.
          isOptional: true
          parameterType: STRING
        subsample_rate:
          defaultValue: 0.0
          description: Share of the frames to keep. 0 means 0.5, or all with a cluster
            folder.
          isOptional: true
          parameterType: NUMBER_DOUBLE
        unit_size:
          defaultValue: 1073741824.0
          description: Input bytes in one unit of work, which is the most that a killed
            worker loses.
          isOptional: true
          parameterType: NUMBER_INTEGER
        use_gpu:
          defaultValue: true
          description: Work on a GPU, one for each pod. If false, the work runs on
            CPU nodes.
          isOptional: true
          parameterType: BOOLEAN
        whole:
          defaultValue: false
          description: Reduce each sample to one vector.
          isOptional: true
          parameterType: BOOLEAN
        windows:
          defaultValue: auto
          description: uniform, as fairseq does, or adaptive. auto is uniform only
            at the rates 1/k.
          isOptional: true
          parameterType: STRING
        workers:
          defaultValue: 1.0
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
    exec-choose-folder:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - choose_folder
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef choose_folder(output_uri: str, output_dataset: Output[Dataset])\
          \ -> str:\n    \"\"\"Return the given output folder, or else a new one under\
          \ the run's pipeline root.\"\"\"\n    parameters = dict(locals())\n    from\
          \ tensormill.components.runtime import steps\n\n    return steps.choose_folder(parameters)\n\
          \n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 0.5
          cpuRequest: 0.5
          memoryRequest: 0.536870912
          resourceCpuLimit: 500m
          resourceCpuRequest: 500m
          resourceMemoryRequest: 512Mi
    exec-encoding:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - encoding
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef encoding(\n    encoder: str,\n    result: Output[Artifact],\n\
          \    metrics: Output[Metrics],\n    report: Output[HTML],\n    output_dataset:\
          \ Output[Dataset],\n    input_uri: str = \"\",\n    input_dataset: Input[Dataset]\
          \ = None,\n    output_uri: str = \"\",\n    layer: int = -1,\n    batch_size:\
          \ int = 16,\n    dtype: str = \"auto\",\n    use_gpu: bool = True,\n   \
          \ accelerator_type: str = \"nvidia.com/gpu\",\n    split: str = \"\",\n\
          \    labels: str = \"auto\",\n    too_long: str = \"refuse\",\n    on_bad:\
          \ str = \"fail\",\n    pattern: str = \"\",\n    exclude: str = \"\",\n\
          \    exclude_from: str = \"\",\n    unit_size: int = 134217728,\n    no_report:\
          \ bool = False,\n    workers: int = 1,\n    fan_out: str = \"auto\",\n \
          \   output_subfolder: str = \"\",\n) -> str:\n    \"\"\"Run a model over\
          \ pictures, audio or text, and keep its features.\"\"\"\n    parameters\
          \ = dict(locals())\n    from tensormill.components.runtime import steps\n\
          \n    return steps.run(\"encoding\", parameters)\n\n"
        image: tensormill:0.2.0-cuda
        resources:
          accelerator:
            count: '1'
            resourceCount: '1'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--accelerator_type'']}}'
          cpuLimit: 4.0
          cpuRequest: 4.0
          memoryRequest: 8.589934592
          resourceCpuLimit: '4'
          resourceCpuRequest: '4'
          resourceMemoryRequest: 8Gi
    exec-encoding-on-cpu:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - encoding
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef encoding(\n    encoder: str,\n    result: Output[Artifact],\n\
          \    metrics: Output[Metrics],\n    report: Output[HTML],\n    output_dataset:\
          \ Output[Dataset],\n    input_uri: str = \"\",\n    input_dataset: Input[Dataset]\
          \ = None,\n    output_uri: str = \"\",\n    layer: int = -1,\n    batch_size:\
          \ int = 16,\n    dtype: str = \"auto\",\n    use_gpu: bool = True,\n   \
          \ accelerator_type: str = \"nvidia.com/gpu\",\n    split: str = \"\",\n\
          \    labels: str = \"auto\",\n    too_long: str = \"refuse\",\n    on_bad:\
          \ str = \"fail\",\n    pattern: str = \"\",\n    exclude: str = \"\",\n\
          \    exclude_from: str = \"\",\n    unit_size: int = 134217728,\n    no_report:\
          \ bool = False,\n    workers: int = 1,\n    fan_out: str = \"auto\",\n \
          \   output_subfolder: str = \"\",\n) -> str:\n    \"\"\"Run a model over\
          \ pictures, audio or text, and keep its features.\"\"\"\n    parameters\
          \ = dict(locals())\n    from tensormill.components.runtime import steps\n\
          \n    return steps.run(\"encoding\", parameters)\n\n"
        image: tensormill:0.2.0-cuda
        resources:
          cpuLimit: 4.0
          cpuRequest: 4.0
          memoryRequest: 8.589934592
          resourceCpuLimit: '4'
          resourceCpuRequest: '4'
          resourceMemoryRequest: 8Gi
    exec-kmeans:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - kmeans
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef kmeans(\n    result: Output[Artifact],\n    metrics: Output[Metrics],\n\
          \    report: Output[HTML],\n    output_dataset: Output[Dataset],\n    input_uri:\
          \ str = \"\",\n    input_dataset: Input[Dataset] = None,\n    output_uri:\
          \ str = \"\",\n    split: str = \"\",\n    key: str = \"\",\n    axis: str\
          \ = \"\",\n    batched: bool = False,\n    mask: str = \"\",\n    labels:\
          \ str = \"\",\n    layout: str = \"auto\",\n    schema: str = \"\",\n  \
          \  pattern: str = \"\",\n    exclude: str = \"\",\n    exclude_from: str\
          \ = \"\",\n    use_gpu: bool = True,\n    accelerator_type: str = \"nvidia.com/gpu\"\
          ,\n    unit_size: int = 1073741824,\n    no_report: bool = False,\n    clusters:\
          \ int = 0,\n    sample: float = 0.0,\n    seed: int = 0,\n    spherical:\
          \ bool = False,\n    centroids: str = \"\",\n    workers: int = 1,\n   \
          \ fan_out: str = \"auto\",\n    output_subfolder: str = \"\",\n) -> str:\n\
          \    \"\"\"Fit one codebook on the training split, and label every row with\
          \ its nearest centroid.\"\"\"\n    parameters = dict(locals())\n    from\
          \ tensormill.components.runtime import steps\n\n    return steps.run(\"\
          kmeans\", parameters)\n\n"
        image: tensormill:0.2.0-cuda
        resources:
          accelerator:
            count: '1'
            resourceCount: '1'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--accelerator_type'']}}'
          cpuLimit: 4.0
          cpuRequest: 4.0
          memoryRequest: 8.589934592
          resourceCpuLimit: '4'
          resourceCpuRequest: '4'
          resourceMemoryRequest: 8Gi
    exec-kmeans-on-cpu:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - kmeans
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef kmeans(\n    result: Output[Artifact],\n    metrics: Output[Metrics],\n\
          \    report: Output[HTML],\n    output_dataset: Output[Dataset],\n    input_uri:\
          \ str = \"\",\n    input_dataset: Input[Dataset] = None,\n    output_uri:\
          \ str = \"\",\n    split: str = \"\",\n    key: str = \"\",\n    axis: str\
          \ = \"\",\n    batched: bool = False,\n    mask: str = \"\",\n    labels:\
          \ str = \"\",\n    layout: str = \"auto\",\n    schema: str = \"\",\n  \
          \  pattern: str = \"\",\n    exclude: str = \"\",\n    exclude_from: str\
          \ = \"\",\n    use_gpu: bool = True,\n    accelerator_type: str = \"nvidia.com/gpu\"\
          ,\n    unit_size: int = 1073741824,\n    no_report: bool = False,\n    clusters:\
          \ int = 0,\n    sample: float = 0.0,\n    seed: int = 0,\n    spherical:\
          \ bool = False,\n    centroids: str = \"\",\n    workers: int = 1,\n   \
          \ fan_out: str = \"auto\",\n    output_subfolder: str = \"\",\n) -> str:\n\
          \    \"\"\"Fit one codebook on the training split, and label every row with\
          \ its nearest centroid.\"\"\"\n    parameters = dict(locals())\n    from\
          \ tensormill.components.runtime import steps\n\n    return steps.run(\"\
          kmeans\", parameters)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-pca:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pca
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pca(\n    result: Output[Artifact],\n    metrics: Output[Metrics],\n\
          \    report: Output[HTML],\n    output_dataset: Output[Dataset],\n    input_uri:\
          \ str = \"\",\n    input_dataset: Input[Dataset] = None,\n    output_uri:\
          \ str = \"\",\n    split: str = \"\",\n    key: str = \"\",\n    axis: str\
          \ = \"\",\n    batched: bool = False,\n    mask: str = \"\",\n    labels:\
          \ str = \"\",\n    layout: str = \"auto\",\n    schema: str = \"\",\n  \
          \  pattern: str = \"\",\n    exclude: str = \"\",\n    exclude_from: str\
          \ = \"\",\n    use_gpu: bool = True,\n    accelerator_type: str = \"nvidia.com/gpu\"\
          ,\n    unit_size: int = 1073741824,\n    no_report: bool = False,\n    dims:\
          \ int = 0,\n    whiten: bool = False,\n    projection: str = \"\",\n   \
          \ workers: int = 1,\n    fan_out: str = \"auto\",\n    output_subfolder:\
          \ str = \"\",\n) -> str:\n    \"\"\"Find the principal components of the\
          \ training split, and project every split onto them.\"\"\"\n    parameters\
          \ = dict(locals())\n    from tensormill.components.runtime import steps\n\
          \n    return steps.run(\"pca\", parameters)\n\n"
        image: tensormill:0.2.0-cuda
        resources:
          accelerator:
            count: '1'
            resourceCount: '1'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--accelerator_type'']}}'
          cpuLimit: 4.0
          cpuRequest: 4.0
          memoryRequest: 8.589934592
          resourceCpuLimit: '4'
          resourceCpuRequest: '4'
          resourceMemoryRequest: 8Gi
    exec-pca-on-cpu:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pca
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pca(\n    result: Output[Artifact],\n    metrics: Output[Metrics],\n\
          \    report: Output[HTML],\n    output_dataset: Output[Dataset],\n    input_uri:\
          \ str = \"\",\n    input_dataset: Input[Dataset] = None,\n    output_uri:\
          \ str = \"\",\n    split: str = \"\",\n    key: str = \"\",\n    axis: str\
          \ = \"\",\n    batched: bool = False,\n    mask: str = \"\",\n    labels:\
          \ str = \"\",\n    layout: str = \"auto\",\n    schema: str = \"\",\n  \
          \  pattern: str = \"\",\n    exclude: str = \"\",\n    exclude_from: str\
          \ = \"\",\n    use_gpu: bool = True,\n    accelerator_type: str = \"nvidia.com/gpu\"\
          ,\n    unit_size: int = 1073741824,\n    no_report: bool = False,\n    dims:\
          \ int = 0,\n    whiten: bool = False,\n    projection: str = \"\",\n   \
          \ workers: int = 1,\n    fan_out: str = \"auto\",\n    output_subfolder:\
          \ str = \"\",\n) -> str:\n    \"\"\"Find the principal components of the\
          \ training split, and project every split onto them.\"\"\"\n    parameters\
          \ = dict(locals())\n    from tensormill.components.runtime import steps\n\
          \n    return steps.run(\"pca\", parameters)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-pooling:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pooling
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pooling(\n    result: Output[Artifact],\n    metrics: Output[Metrics],\n\
          \    report: Output[HTML],\n    output_dataset: Output[Dataset],\n    input_uri:\
          \ str = \"\",\n    input_dataset: Input[Dataset] = None,\n    output_uri:\
          \ str = \"\",\n    split: str = \"train\",\n    key: str = \"\",\n    axis:\
          \ str = \"\",\n    batched: bool = False,\n    mask: str = \"\",\n    labels:\
          \ str = \"\",\n    layout: str = \"auto\",\n    schema: str = \"\",\n  \
          \  pattern: str = \"\",\n    exclude: str = \"\",\n    exclude_from: str\
          \ = \"\",\n    use_gpu: bool = True,\n    accelerator_type: str = \"nvidia.com/gpu\"\
          ,\n    unit_size: int = 1073741824,\n    no_report: bool = False,\n    subsample_rate:\
          \ float = 0.0,\n    remove_extra: bool = False,\n    windows: str = \"auto\"\
          ,\n    cluster_dir: str = \"\",\n    reduce: str = \"mean\",\n    whole:\
          \ bool = False,\n    workers: int = 1,\n    fan_out: str = \"auto\",\n \
          \   output_subfolder: str = \"\",\n) -> str:\n    \"\"\"Shorten sequences\
          \ of features as fairseq's mean_pool.py does, or reduce each to one vector.\"\
          \"\"\n    parameters = dict(locals())\n    from tensormill.components.runtime\
          \ import steps\n\n    return steps.run(\"pooling\", parameters)\n\n"
        image: tensormill:0.2.0-cuda
        resources:
          accelerator:
            count: '1'
            resourceCount: '1'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--accelerator_type'']}}'
          cpuLimit: 4.0
          cpuRequest: 4.0
          memoryRequest: 8.589934592
          resourceCpuLimit: '4'
          resourceCpuRequest: '4'
          resourceMemoryRequest: 8Gi
    exec-pooling-on-cpu:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pooling
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pooling(\n    result: Output[Artifact],\n    metrics: Output[Metrics],\n\
          \    report: Output[HTML],\n    output_dataset: Output[Dataset],\n    input_uri:\
          \ str = \"\",\n    input_dataset: Input[Dataset] = None,\n    output_uri:\
          \ str = \"\",\n    split: str = \"train\",\n    key: str = \"\",\n    axis:\
          \ str = \"\",\n    batched: bool = False,\n    mask: str = \"\",\n    labels:\
          \ str = \"\",\n    layout: str = \"auto\",\n    schema: str = \"\",\n  \
          \  pattern: str = \"\",\n    exclude: str = \"\",\n    exclude_from: str\
          \ = \"\",\n    use_gpu: bool = True,\n    accelerator_type: str = \"nvidia.com/gpu\"\
          ,\n    unit_size: int = 1073741824,\n    no_report: bool = False,\n    subsample_rate:\
          \ float = 0.0,\n    remove_extra: bool = False,\n    windows: str = \"auto\"\
          ,\n    cluster_dir: str = \"\",\n    reduce: str = \"mean\",\n    whole:\
          \ bool = False,\n    workers: int = 1,\n    fan_out: str = \"auto\",\n \
          \   output_subfolder: str = \"\",\n) -> str:\n    \"\"\"Shorten sequences\
          \ of features as fairseq's mean_pool.py does, or reduce each to one vector.\"\
          \"\"\n    parameters = dict(locals())\n    from tensormill.components.runtime\
          \ import steps\n\n    return steps.run(\"pooling\", parameters)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
pipelineInfo:
  description: Encode audio, cluster and project its features, and pool them by cluster,
    as wav2vec-U does.
  name: speech-units
root:
  dag:
    outputs:
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: choose-folder
    tasks:
      choose-folder:
        cachingOptions: {}
        componentRef:
          name: comp-choose-folder
        inputs:
          parameters:
            output_uri:
              componentInputParameter: output_uri
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: choose-folder
      condition-1:
        componentRef:
          name: comp-condition-1
        dependentTasks:
        - choose-folder
        inputs:
          parameters:
            pipelinechannel--accelerator_type:
              componentInputParameter: accelerator_type
            pipelinechannel--audio_uri:
              componentInputParameter: audio_uri
            pipelinechannel--choose-folder-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: choose-folder
            pipelinechannel--clusters:
              componentInputParameter: clusters
            pipelinechannel--encoder:
              componentInputParameter: encoder
            pipelinechannel--exclude_from:
              componentInputParameter: exclude_from
            pipelinechannel--fan_out:
              componentInputParameter: fan_out
            pipelinechannel--layer:
              componentInputParameter: layer
            pipelinechannel--pca_dims:
              componentInputParameter: pca_dims
            pipelinechannel--subsample_rate:
              componentInputParameter: subsample_rate
            pipelinechannel--too_long:
              componentInputParameter: too_long
            pipelinechannel--use_gpu:
              componentInputParameter: use_gpu
            pipelinechannel--workers:
              componentInputParameter: workers
        taskInfo:
          name: on a GPU
        triggerPolicy:
          condition: inputs.parameter_values['pipelinechannel--use_gpu'] == true
      condition-2:
        componentRef:
          name: comp-condition-2
        dependentTasks:
        - choose-folder
        inputs:
          parameters:
            pipelinechannel--accelerator_type:
              componentInputParameter: accelerator_type
            pipelinechannel--audio_uri:
              componentInputParameter: audio_uri
            pipelinechannel--choose-folder-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: choose-folder
            pipelinechannel--clusters:
              componentInputParameter: clusters
            pipelinechannel--encoder:
              componentInputParameter: encoder
            pipelinechannel--exclude_from:
              componentInputParameter: exclude_from
            pipelinechannel--fan_out:
              componentInputParameter: fan_out
            pipelinechannel--layer:
              componentInputParameter: layer
            pipelinechannel--pca_dims:
              componentInputParameter: pca_dims
            pipelinechannel--subsample_rate:
              componentInputParameter: subsample_rate
            pipelinechannel--too_long:
              componentInputParameter: too_long
            pipelinechannel--use_gpu:
              componentInputParameter: use_gpu
            pipelinechannel--workers:
              componentInputParameter: workers
        taskInfo:
          name: on CPUs
        triggerPolicy:
          condition: inputs.parameter_values['pipelinechannel--use_gpu'] == false
  inputDefinitions:
    parameters:
      accelerator_type:
        defaultValue: nvidia.com/gpu
        description: The Kubernetes resource name of the GPU.
        isOptional: true
        parameterType: STRING
      audio_uri:
        description: A folder of fairseq's .tsv manifests, which gives its layout,
          or of audio files.
        parameterType: STRING
      clusters:
        defaultValue: 128.0
        description: How many units the codebook has.
        isOptional: true
        parameterType: NUMBER_INTEGER
      encoder:
        description: hf:MODEL, such as hf:facebook/wav2vec2-large-lv60, or your own
          FILE.py:FUNCTION.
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
      layer:
        defaultValue: -1.0
        description: 'Of an hf: model, keep hidden_states[N], or with -1 its output.
          wav2vec-U takes 15 of 24.'
        isOptional: true
        parameterType: NUMBER_INTEGER
      output_uri:
        defaultValue: ''
        description: 'Folder for the outputs: a gs://, s3:// or minio:// URI, or a
          path on a volume that all pods share. If empty, a new folder under the run''s
          pipeline root.'
        isOptional: true
        parameterType: STRING
      pca_dims:
        defaultValue: 512.0
        description: The width of the projected features, at most the model's.
        isOptional: true
        parameterType: NUMBER_INTEGER
      subsample_rate:
        defaultValue: 0.5
        description: The share of the frames to keep after merging each unit's. 0
          only merges.
        isOptional: true
        parameterType: NUMBER_DOUBLE
      too_long:
        defaultValue: refuse
        description: 'At a clip that is too long for an hf: model: refuse, split or
          cut it.'
        isOptional: true
        parameterType: STRING
      use_gpu:
        defaultValue: true
        description: Work on a GPU, one for each pod. If false, the work runs on CPU
          nodes.
        isOptional: true
        parameterType: BOOLEAN
      workers:
        defaultValue: 1.0
        description: The most pods that share each step, each with a GPU. It changes
          no result.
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
        exec-choose-folder:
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
        exec-encoding:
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
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
        exec-encoding-on-cpu:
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
        exec-kmeans:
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
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
        exec-kmeans-on-cpu:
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
        exec-pca:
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
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
        exec-pca-on-cpu:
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
        exec-pooling:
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
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
        exec-pooling-on-cpu:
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
