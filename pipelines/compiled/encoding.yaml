# PIPELINE DEFINITION
# Name: encoding
# Description: Run a model over pictures, audio or text, and keep its features.
# Inputs:
#    accelerator_type: str [Default: 'nvidia.com/gpu']
#    batch_size: int [Default: 16.0]
#    dtype: str [Default: 'auto']
#    encoder: str
#    exclude: str [Default: '']
#    exclude_from: str [Default: '']
#    fan_out: str [Default: 'auto']
#    input_uri: str
#    labels: str [Default: 'auto']
#    layer: int [Default: -1.0]
#    no_report: bool [Default: False]
#    on_bad: str [Default: 'fail']
#    output_uri: str [Default: '']
#    pattern: str [Default: '']
#    split: str [Default: '']
#    too_long: str [Default: 'refuse']
#    unit_size: int [Default: 134217728.0]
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
        run-encoding:
          cachingOptions: {}
          componentRef:
            name: comp-run-encoding
          inputs:
            parameters:
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--accelerator_type'']}}'
              batch_size:
                componentInputParameter: pipelinechannel--batch_size
              dtype:
                componentInputParameter: pipelinechannel--dtype
              encoder:
                componentInputParameter: pipelinechannel--encoder
              exclude:
                componentInputParameter: pipelinechannel--exclude
              exclude_from:
                componentInputParameter: pipelinechannel--exclude_from
              fan_out:
                componentInputParameter: pipelinechannel--fan_out
              input_uri:
                componentInputParameter: pipelinechannel--input_uri
              labels:
                componentInputParameter: pipelinechannel--labels
              layer:
                componentInputParameter: pipelinechannel--layer
              no_report:
                componentInputParameter: pipelinechannel--no_report
              on_bad:
                componentInputParameter: pipelinechannel--on_bad
              output_uri:
                componentInputParameter: pipelinechannel--choose-folder-Output
              pattern:
                componentInputParameter: pipelinechannel--pattern
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              split:
                componentInputParameter: pipelinechannel--split
              too_long:
                componentInputParameter: pipelinechannel--too_long
              unit_size:
                componentInputParameter: pipelinechannel--unit_size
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
            name: run-encoding
    inputDefinitions:
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--batch_size:
          parameterType: NUMBER_INTEGER
        pipelinechannel--choose-folder-Output:
          parameterType: STRING
        pipelinechannel--dtype:
          parameterType: STRING
        pipelinechannel--encoder:
          parameterType: STRING
        pipelinechannel--exclude:
          parameterType: STRING
        pipelinechannel--exclude_from:
          parameterType: STRING
        pipelinechannel--fan_out:
          parameterType: STRING
        pipelinechannel--input_uri:
          parameterType: STRING
        pipelinechannel--labels:
          parameterType: STRING
        pipelinechannel--layer:
          parameterType: NUMBER_INTEGER
        pipelinechannel--no_report:
          parameterType: BOOLEAN
        pipelinechannel--on_bad:
          parameterType: STRING
        pipelinechannel--pattern:
          parameterType: STRING
        pipelinechannel--split:
          parameterType: STRING
        pipelinechannel--too_long:
          parameterType: STRING
        pipelinechannel--unit_size:
          parameterType: NUMBER_INTEGER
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
              batch_size:
                componentInputParameter: pipelinechannel--batch_size
              dtype:
                componentInputParameter: pipelinechannel--dtype
              encoder:
                componentInputParameter: pipelinechannel--encoder
              exclude:
                componentInputParameter: pipelinechannel--exclude
              exclude_from:
                componentInputParameter: pipelinechannel--exclude_from
              fan_out:
                componentInputParameter: pipelinechannel--fan_out
              input_uri:
                componentInputParameter: pipelinechannel--input_uri
              labels:
                componentInputParameter: pipelinechannel--labels
              layer:
                componentInputParameter: pipelinechannel--layer
              no_report:
                componentInputParameter: pipelinechannel--no_report
              on_bad:
                componentInputParameter: pipelinechannel--on_bad
              output_uri:
                componentInputParameter: pipelinechannel--choose-folder-Output
              pattern:
                componentInputParameter: pipelinechannel--pattern
              split:
                componentInputParameter: pipelinechannel--split
              too_long:
                componentInputParameter: pipelinechannel--too_long
              unit_size:
                componentInputParameter: pipelinechannel--unit_size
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
    inputDefinitions:
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--batch_size:
          parameterType: NUMBER_INTEGER
        pipelinechannel--choose-folder-Output:
          parameterType: STRING
        pipelinechannel--dtype:
          parameterType: STRING
        pipelinechannel--encoder:
          parameterType: STRING
        pipelinechannel--exclude:
          parameterType: STRING
        pipelinechannel--exclude_from:
          parameterType: STRING
        pipelinechannel--fan_out:
          parameterType: STRING
        pipelinechannel--input_uri:
          parameterType: STRING
        pipelinechannel--labels:
          parameterType: STRING
        pipelinechannel--layer:
          parameterType: NUMBER_INTEGER
        pipelinechannel--no_report:
          parameterType: BOOLEAN
        pipelinechannel--on_bad:
          parameterType: STRING
        pipelinechannel--pattern:
          parameterType: STRING
        pipelinechannel--split:
          parameterType: STRING
        pipelinechannel--too_long:
          parameterType: STRING
        pipelinechannel--unit_size:
          parameterType: NUMBER_INTEGER
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
        pipelinechannel--workers:
          parameterType: NUMBER_INTEGER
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
  comp-run-encoding:
    executorLabel: exec-run-encoding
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
    exec-run-encoding:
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
pipelineInfo:
  description: Run a model over pictures, audio or text, and keep its features.
  name: encoding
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
            pipelinechannel--batch_size:
              componentInputParameter: batch_size
            pipelinechannel--choose-folder-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: choose-folder
            pipelinechannel--dtype:
              componentInputParameter: dtype
            pipelinechannel--encoder:
              componentInputParameter: encoder
            pipelinechannel--exclude:
              componentInputParameter: exclude
            pipelinechannel--exclude_from:
              componentInputParameter: exclude_from
            pipelinechannel--fan_out:
              componentInputParameter: fan_out
            pipelinechannel--input_uri:
              componentInputParameter: input_uri
            pipelinechannel--labels:
              componentInputParameter: labels
            pipelinechannel--layer:
              componentInputParameter: layer
            pipelinechannel--no_report:
              componentInputParameter: no_report
            pipelinechannel--on_bad:
              componentInputParameter: on_bad
            pipelinechannel--pattern:
              componentInputParameter: pattern
            pipelinechannel--split:
              componentInputParameter: split
            pipelinechannel--too_long:
              componentInputParameter: too_long
            pipelinechannel--unit_size:
              componentInputParameter: unit_size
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
            pipelinechannel--batch_size:
              componentInputParameter: batch_size
            pipelinechannel--choose-folder-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: choose-folder
            pipelinechannel--dtype:
              componentInputParameter: dtype
            pipelinechannel--encoder:
              componentInputParameter: encoder
            pipelinechannel--exclude:
              componentInputParameter: exclude
            pipelinechannel--exclude_from:
              componentInputParameter: exclude_from
            pipelinechannel--fan_out:
              componentInputParameter: fan_out
            pipelinechannel--input_uri:
              componentInputParameter: input_uri
            pipelinechannel--labels:
              componentInputParameter: labels
            pipelinechannel--layer:
              componentInputParameter: layer
            pipelinechannel--no_report:
              componentInputParameter: no_report
            pipelinechannel--on_bad:
              componentInputParameter: on_bad
            pipelinechannel--pattern:
              componentInputParameter: pattern
            pipelinechannel--split:
              componentInputParameter: split
            pipelinechannel--too_long:
              componentInputParameter: too_long
            pipelinechannel--unit_size:
              componentInputParameter: unit_size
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
        description: hf:MODEL for a Hugging Face model's name or folder, or your own
          MODULE:FUNCTION or FILE.py:FUNCTION.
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
        description: A folder of pictures, audio, text or WebDataset shards, or of
          fairseq's .tsv manifests.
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
      split:
        defaultValue: ''
        description: Splits to encode, comma-separated. By default, all.
        isOptional: true
        parameterType: STRING
      too_long:
        defaultValue: refuse
        description: 'At an input that is too long for an hf: model: refuse it, split
          it and join the pieces'' features, or cut off its end.'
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
        description: Work on a GPU, one for each pod. If false, the work runs on CPU
          nodes.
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
        exec-run-encoding:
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
