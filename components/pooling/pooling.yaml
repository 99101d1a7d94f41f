# PIPELINE DEFINITION
# Name: pooling
# Description: Shorten sequences of features as fairseq's mean_pool.py does, or reduce each to one vector.
# Inputs:
#    accelerator_type: str [Default: 'nvidia.com/gpu']
#    axis: str [Default: '']
#    batched: bool [Default: False]
#    cluster_dir: str [Default: '']
#    exclude: str [Default: '']
#    exclude_from: str [Default: '']
#    fan_out: str [Default: 'auto']
#    input_dataset: system.Dataset
#    input_uri: str [Default: '']
#    key: str [Default: '']
#    labels: str [Default: '']
#    layout: str [Default: 'auto']
#    mask: str [Default: '']
#    no_report: bool [Default: False]
#    output_subfolder: str [Default: '']
#    output_uri: str [Default: '']
#    pattern: str [Default: '']
#    reduce: str [Default: 'mean']
#    remove_extra: bool [Default: False]
#    schema: str [Default: '']
#    split: str [Default: 'train']
#    subsample_rate: float [Default: 0.0]
#    unit_size: int [Default: 1073741824.0]
#    use_gpu: bool [Default: True]
#    whole: bool [Default: False]
#    windows: str [Default: 'auto']
#    workers: int [Default: 1.0]
# Outputs:
#    Output: str
#    metrics: system.Metrics
#    output_dataset: system.Dataset
#    report: system.HTML
#    result: system.Artifact
components:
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
deploymentSpec:
  executors:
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
            resourceType: '{{$.inputs.parameters[''accelerator_type'']}}'
          cpuLimit: 4.0
          cpuRequest: 4.0
          memoryRequest: 8.589934592
          resourceCpuLimit: '4'
          resourceCpuRequest: '4'
          resourceMemoryRequest: 8Gi
pipelineInfo:
  name: pooling
root:
  dag:
    outputs:
      artifacts:
        metrics:
          artifactSelectors:
          - outputArtifactKey: metrics
            producerSubtask: pooling
        output_dataset:
          artifactSelectors:
          - outputArtifactKey: output_dataset
            producerSubtask: pooling
        report:
          artifactSelectors:
          - outputArtifactKey: report
            producerSubtask: pooling
        result:
          artifactSelectors:
          - outputArtifactKey: result
            producerSubtask: pooling
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: pooling
    tasks:
      pooling:
        cachingOptions: {}
        componentRef:
          name: comp-pooling
        inputs:
          parameters:
            accelerator_type:
              componentInputParameter: accelerator_type
            axis:
              componentInputParameter: axis
            batched:
              componentInputParameter: batched
            cluster_dir:
              componentInputParameter: cluster_dir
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
            mask:
              componentInputParameter: mask
            no_report:
              componentInputParameter: no_report
            output_subfolder:
              componentInputParameter: output_subfolder
            output_uri:
              componentInputParameter: output_uri
            pattern:
              componentInputParameter: pattern
            reduce:
              componentInputParameter: reduce
            remove_extra:
              componentInputParameter: remove_extra
            schema:
              componentInputParameter: schema
            split:
              componentInputParameter: split
            subsample_rate:
              componentInputParameter: subsample_rate
            unit_size:
              componentInputParameter: unit_size
            use_gpu:
              componentInputParameter: use_gpu
            whole:
              componentInputParameter: whole
            windows:
              componentInputParameter: windows
            workers:
              componentInputParameter: workers
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: pooling
  inputDefinitions:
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
        description: 'Whether to spread the work over pods: auto (by its size), always
          or never. It changes no result.'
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
        description: 'The labels that an output pack gets: a field, a folder, a table,
          `folders` or `none`.'
        isOptional: true
        parameterType: STRING
      layout:
        defaultValue: auto
        description: 'What subfolders are: classes, the fields of one sample, or with
          `tensors` neither.'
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
      reduce:
        defaultValue: mean
        description: 'How a window becomes one frame: mean or max.'
        isOptional: true
        parameterType: STRING
      remove_extra:
        defaultValue: false
        description: Drop an utterance's last, partial window instead of padding it.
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
        description: Splits to pool, comma-separated, or all. A dataset without splits
          needs none.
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
        description: Work on a GPU, one for each pod. If false, the work runs on CPU
          nodes.
        isOptional: true
        parameterType: BOOLEAN
      whole:
        defaultValue: false
        description: Reduce each sample to one vector.
        isOptional: true
        parameterType: BOOLEAN
      windows:
        defaultValue: auto
        description: uniform, as fairseq does, or adaptive. auto is uniform only at
          the rates 1/k.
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
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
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
