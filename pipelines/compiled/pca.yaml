# PIPELINE DEFINITION
# Name: pca
# Description: Find the principal components of the training split, and project every split onto them.
# Inputs:
#    accelerator_type: str [Default: 'nvidia.com/gpu']
#    axis: str [Default: '']
#    batched: bool [Default: False]
#    dims: int [Default: 0.0]
#    exclude: str [Default: '']
#    exclude_from: str [Default: '']
#    fan_out: str [Default: 'auto']
#    input_uri: str
#    key: str [Default: '']
#    labels: str [Default: '']
#    layout: str [Default: 'auto']
#    mask: str [Default: '']
#    no_report: bool [Default: False]
#    output_uri: str [Default: '']
#    pattern: str [Default: '']
#    projection: str [Default: '']
#    schema: str [Default: '']
#    split: str [Default: '']
#    unit_size: int [Default: 1073741824.0]
#    use_gpu: bool [Default: True]
#    whiten: bool [Default: False]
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
        run-pca:
          cachingOptions: {}
          componentRef:
            name: comp-run-pca
          inputs:
            parameters:
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--accelerator_type'']}}'
              axis:
                componentInputParameter: pipelinechannel--axis
              batched:
                componentInputParameter: pipelinechannel--batched
              dims:
                componentInputParameter: pipelinechannel--dims
              exclude:
                componentInputParameter: pipelinechannel--exclude
              exclude_from:
                componentInputParameter: pipelinechannel--exclude_from
              fan_out:
                componentInputParameter: pipelinechannel--fan_out
              input_uri:
                componentInputParameter: pipelinechannel--input_uri
              key:
                componentInputParameter: pipelinechannel--key
              labels:
                componentInputParameter: pipelinechannel--labels
              layout:
                componentInputParameter: pipelinechannel--layout
              mask:
                componentInputParameter: pipelinechannel--mask
              no_report:
                componentInputParameter: pipelinechannel--no_report
              output_uri:
                componentInputParameter: pipelinechannel--choose-folder-Output
              pattern:
                componentInputParameter: pipelinechannel--pattern
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              projection:
                componentInputParameter: pipelinechannel--projection
              schema:
                componentInputParameter: pipelinechannel--schema
              split:
                componentInputParameter: pipelinechannel--split
              unit_size:
                componentInputParameter: pipelinechannel--unit_size
              use_gpu:
                runtimeValue:
                  constant: true
              whiten:
                componentInputParameter: pipelinechannel--whiten
              workers:
                componentInputParameter: pipelinechannel--workers
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: run-pca
    inputDefinitions:
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--axis:
          parameterType: STRING
        pipelinechannel--batched:
          parameterType: BOOLEAN
        pipelinechannel--choose-folder-Output:
          parameterType: STRING
        pipelinechannel--dims:
          parameterType: NUMBER_INTEGER
        pipelinechannel--exclude:
          parameterType: STRING
        pipelinechannel--exclude_from:
          parameterType: STRING
        pipelinechannel--fan_out:
          parameterType: STRING
        pipelinechannel--input_uri:
          parameterType: STRING
        pipelinechannel--key:
          parameterType: STRING
        pipelinechannel--labels:
          parameterType: STRING
        pipelinechannel--layout:
          parameterType: STRING
        pipelinechannel--mask:
          parameterType: STRING
        pipelinechannel--no_report:
          parameterType: BOOLEAN
        pipelinechannel--pattern:
          parameterType: STRING
        pipelinechannel--projection:
          parameterType: STRING
        pipelinechannel--schema:
          parameterType: STRING
        pipelinechannel--split:
          parameterType: STRING
        pipelinechannel--unit_size:
          parameterType: NUMBER_INTEGER
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
        pipelinechannel--whiten:
          parameterType: BOOLEAN
        pipelinechannel--workers:
          parameterType: NUMBER_INTEGER
  comp-condition-2:
    dag:
      tasks:
        pca-on-cpu:
          cachingOptions: {}
          componentRef:
            name: comp-pca-on-cpu
          inputs:
            parameters:
              accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              axis:
                componentInputParameter: pipelinechannel--axis
              batched:
                componentInputParameter: pipelinechannel--batched
              dims:
                componentInputParameter: pipelinechannel--dims
              exclude:
                componentInputParameter: pipelinechannel--exclude
              exclude_from:
                componentInputParameter: pipelinechannel--exclude_from
              fan_out:
                componentInputParameter: pipelinechannel--fan_out
              input_uri:
                componentInputParameter: pipelinechannel--input_uri
              key:
                componentInputParameter: pipelinechannel--key
              labels:
                componentInputParameter: pipelinechannel--labels
              layout:
                componentInputParameter: pipelinechannel--layout
              mask:
                componentInputParameter: pipelinechannel--mask
              no_report:
                componentInputParameter: pipelinechannel--no_report
              output_uri:
                componentInputParameter: pipelinechannel--choose-folder-Output
              pattern:
                componentInputParameter: pipelinechannel--pattern
              projection:
                componentInputParameter: pipelinechannel--projection
              schema:
                componentInputParameter: pipelinechannel--schema
              split:
                componentInputParameter: pipelinechannel--split
              unit_size:
                componentInputParameter: pipelinechannel--unit_size
              use_gpu:
                runtimeValue:
                  constant: false
              whiten:
                componentInputParameter: pipelinechannel--whiten
              workers:
                componentInputParameter: pipelinechannel--workers
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: pca-on-cpu
    inputDefinitions:
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--axis:
          parameterType: STRING
        pipelinechannel--batched:
          parameterType: BOOLEAN
        pipelinechannel--choose-folder-Output:
          parameterType: STRING
        pipelinechannel--dims:
          parameterType: NUMBER_INTEGER
        pipelinechannel--exclude:
          parameterType: STRING
        pipelinechannel--exclude_from:
          parameterType: STRING
        pipelinechannel--fan_out:
          parameterType: STRING
        pipelinechannel--input_uri:
          parameterType: STRING
        pipelinechannel--key:
          parameterType: STRING
        pipelinechannel--labels:
          parameterType: STRING
        pipelinechannel--layout:
          parameterType: STRING
        pipelinechannel--mask:
          parameterType: STRING
        pipelinechannel--no_report:
          parameterType: BOOLEAN
        pipelinechannel--pattern:
          parameterType: STRING
        pipelinechannel--projection:
          parameterType: STRING
        pipelinechannel--schema:
          parameterType: STRING
        pipelinechannel--split:
          parameterType: STRING
        pipelinechannel--unit_size:
          parameterType: NUMBER_INTEGER
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
        pipelinechannel--whiten:
          parameterType: BOOLEAN
        pipelinechannel--workers:
          parameterType: NUMBER_INTEGER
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
  comp-run-pca:
    executorLabel: exec-run-pca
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
    exec-run-pca:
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
pipelineInfo:
  description: Find the principal components of the training split, and project every
    split onto them.
  name: pca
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
            pipelinechannel--axis:
              componentInputParameter: axis
            pipelinechannel--batched:
              componentInputParameter: batched
            pipelinechannel--choose-folder-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: choose-folder
            pipelinechannel--dims:
              componentInputParameter: dims
            pipelinechannel--exclude:
              componentInputParameter: exclude
            pipelinechannel--exclude_from:
              componentInputParameter: exclude_from
            pipelinechannel--fan_out:
              componentInputParameter: fan_out
            pipelinechannel--input_uri:
              componentInputParameter: input_uri
            pipelinechannel--key:
              componentInputParameter: key
            pipelinechannel--labels:
              componentInputParameter: labels
            pipelinechannel--layout:
              componentInputParameter: layout
            pipelinechannel--mask:
              componentInputParameter: mask
            pipelinechannel--no_report:
              componentInputParameter: no_report
            pipelinechannel--pattern:
              componentInputParameter: pattern
            pipelinechannel--projection:
              componentInputParameter: projection
            pipelinechannel--schema:
              componentInputParameter: schema
            pipelinechannel--split:
              componentInputParameter: split
            pipelinechannel--unit_size:
              componentInputParameter: unit_size
            pipelinechannel--use_gpu:
              componentInputParameter: use_gpu
            pipelinechannel--whiten:
              componentInputParameter: whiten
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
            pipelinechannel--axis:
              componentInputParameter: axis
            pipelinechannel--batched:
              componentInputParameter: batched
            pipelinechannel--choose-folder-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: choose-folder
            pipelinechannel--dims:
              componentInputParameter: dims
            pipelinechannel--exclude:
              componentInputParameter: exclude
            pipelinechannel--exclude_from:
              componentInputParameter: exclude_from
            pipelinechannel--fan_out:
              componentInputParameter: fan_out
            pipelinechannel--input_uri:
              componentInputParameter: input_uri
            pipelinechannel--key:
              componentInputParameter: key
            pipelinechannel--labels:
              componentInputParameter: labels
            pipelinechannel--layout:
              componentInputParameter: layout
            pipelinechannel--mask:
              componentInputParameter: mask
            pipelinechannel--no_report:
              componentInputParameter: no_report
            pipelinechannel--pattern:
              componentInputParameter: pattern
            pipelinechannel--projection:
              componentInputParameter: projection
            pipelinechannel--schema:
              componentInputParameter: schema
            pipelinechannel--split:
              componentInputParameter: split
            pipelinechannel--unit_size:
              componentInputParameter: unit_size
            pipelinechannel--use_gpu:
              componentInputParameter: use_gpu
            pipelinechannel--whiten:
              componentInputParameter: whiten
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
        description: 'Whether to spread the work over pods: auto (by its size), always
          or never. It changes no result.'
        isOptional: true
        parameterType: STRING
      input_uri:
        description: Features in fairseq's layout, a pack, a folder of tensor files,
          or one file.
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
        description: The splits to fit on. By default train, or all if there is none.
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
        description: Work on a GPU, one for each pod. If false, the work runs on CPU
          nodes.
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
        exec-run-pca:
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
