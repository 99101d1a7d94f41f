# PIPELINE DEFINITION
# Name: prepare-index
# Description: Validate COIL's splits, and build and verify the shards of their index.
# Inputs:
#    fan_out: str [Default: 'auto']
#    index_uri: str
#    output_uri: str [Default: '']
#    shards: int [Default: 1.0]
#    use_torch: bool [Default: False]
#    workers: int [Default: 4.0]
components:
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
  comp-exit-handler-1:
    dag:
      tasks:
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
        sharding:
          cachingOptions: {}
          componentRef:
            name: comp-sharding
          dependentTasks:
          - gate
          inputs:
            artifacts:
              input_dataset:
                taskOutputArtifact:
                  outputArtifactKey: output_dataset
                  producerTask: gate
            parameters:
              fan_out:
                componentInputParameter: pipelinechannel--fan_out
              output_subfolder:
                runtimeValue:
                  constant: index/shards
              output_uri:
                componentInputParameter: pipelinechannel--check-parameters-folder
              shards:
                componentInputParameter: pipelinechannel--shards
              use_torch:
                componentInputParameter: pipelinechannel--use_torch
              workers:
                componentInputParameter: pipelinechannel--workers
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: sharding
        validation:
          cachingOptions: {}
          componentRef:
            name: comp-validation
          inputs:
            parameters:
              fan_out:
                componentInputParameter: pipelinechannel--fan_out
              gate:
                runtimeValue:
                  constant: false
              input_uri:
                componentInputParameter: pipelinechannel--index_uri
              layout:
                runtimeValue:
                  constant: coil
              output_subfolder:
                runtimeValue:
                  constant: index/validation
              output_uri:
                componentInputParameter: pipelinechannel--check-parameters-folder
              workers:
                componentInputParameter: pipelinechannel--workers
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
        pipelinechannel--fan_out:
          parameterType: STRING
        pipelinechannel--index_uri:
          parameterType: STRING
        pipelinechannel--shards:
          parameterType: NUMBER_INTEGER
        pipelinechannel--use_torch:
          parameterType: BOOLEAN
        pipelinechannel--workers:
          parameterType: NUMBER_INTEGER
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
  comp-sharding:
    executorLabel: exec-sharding
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The input as an artifact, in place of input_uri.
          isOptional: true
      parameters:
        fan_out:
          defaultValue: auto
          description: 'Whether to spread the work over pods: auto (by its size),
            always or never. It changes no result.'
          isOptional: true
          parameterType: STRING
        input_uri:
          defaultValue: ''
          description: Folder with COIL's split00, split01 and so on.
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
        shard_id:
          defaultValue: -1.0
          description: Build only this shard, counted from 0. -1 builds and verifies
            all.
          isOptional: true
          parameterType: NUMBER_INTEGER
        shards:
          description: How many shards the index has.
          parameterType: NUMBER_INTEGER
        unit_size:
          defaultValue: 33554432.0
          description: Bytes of postings gathered at a time. The unit of work is a
            shard.
          isOptional: true
          parameterType: NUMBER_INTEGER
        use_torch:
          defaultValue: false
          description: Write COIL's five .pt files, which its own retrievers need.
          isOptional: true
          parameterType: BOOLEAN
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
deploymentSpec:
  executors:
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
    exec-sharding:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - sharding
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef sharding(\n    shards: int,\n    result: Output[Artifact],\n\
          \    metrics: Output[Metrics],\n    report: Output[HTML],\n    output_dataset:\
          \ Output[Dataset],\n    input_uri: str = \"\",\n    input_dataset: Input[Dataset]\
          \ = None,\n    output_uri: str = \"\",\n    shard_id: int = -1,\n    use_torch:\
          \ bool = False,\n    unit_size: int = 33554432,\n    no_report: bool = False,\n\
          \    workers: int = 4,\n    fan_out: str = \"auto\",\n    output_subfolder:\
          \ str = \"\",\n) -> str:\n    \"\"\"Build the shards of a COIL index, and\
          \ verify that they hold every posting once.\"\"\"\n    parameters = dict(locals())\n\
          \    from tensormill.components.runtime import steps\n\n    return steps.run(\"\
          sharding\", parameters)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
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
pipelineInfo:
  description: Validate COIL's splits, and build and verify the shards of their index.
  name: prepare-index
root:
  dag:
    tasks:
      check-parameters:
        cachingOptions: {}
        componentRef:
          name: comp-check-parameters
        inputs:
          parameters:
            fan_out:
              componentInputParameter: fan_out
            index_uri:
              componentInputParameter: index_uri
            output_uri:
              componentInputParameter: output_uri
            shards:
              componentInputParameter: shards
            use_torch:
              componentInputParameter: use_torch
            workers:
              componentInputParameter: workers
        taskInfo:
          name: check-parameters
      exit-handler-1:
        componentRef:
          name: comp-exit-handler-1
        dependentTasks:
        - check-parameters
        inputs:
          parameters:
            pipelinechannel--check-parameters-folder:
              taskOutputParameter:
                outputParameterKey: folder
                producerTask: check-parameters
            pipelinechannel--fan_out:
              componentInputParameter: fan_out
            pipelinechannel--index_uri:
              componentInputParameter: index_uri
            pipelinechannel--shards:
              componentInputParameter: shards
            pipelinechannel--use_torch:
              componentInputParameter: use_torch
            pipelinechannel--workers:
              componentInputParameter: workers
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
            index_uri:
              componentInputParameter: index_uri
            output_uri:
              componentInputParameter: output_uri
            shards:
              componentInputParameter: shards
            use_torch:
              componentInputParameter: use_torch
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
      fan_out:
        defaultValue: auto
        description: 'Whether to spread the work over pods: auto (by its size), always
          or never. It changes no result.'
        isOptional: true
        parameterType: STRING
      index_uri:
        description: COIL's split00, split01 and so on.
        parameterType: STRING
      output_uri:
        defaultValue: ''
        description: 'Folder for the outputs: a gs://, s3:// or minio:// URI, or a
          path on a volume that all pods share. If empty, a new folder under the run''s
          pipeline root.'
        isOptional: true
        parameterType: STRING
      shards:
        defaultValue: 1.0
        description: 'Index: how many shards to build, at most one for each split.'
        isOptional: true
        parameterType: NUMBER_INTEGER
      use_torch:
        defaultValue: false
        description: 'Index: write COIL''s .pt files, which its own retrievers need.'
        isOptional: true
        parameterType: BOOLEAN
      workers:
        defaultValue: 4.0
        description: The most pods that share the work. It changes no result.
        isOptional: true
        parameterType: NUMBER_INTEGER
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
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
        exec-sharding:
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
