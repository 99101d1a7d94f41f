# PIPELINE DEFINITION
# Name: pooling
# Description: Shorten speech features in fairseq's layout, as its mean_pool.py does.
# Inputs:
#    accelerator_type: str [Default: 'nvidia.com/gpu']
#    cluster_dir: str [Default: '']
#    fan_out: str [Default: 'auto']
#    input_uri: str
#    no_report: bool [Default: False]
#    output_uri: str [Default: '']
#    reduce: str [Default: 'mean']
#    remove_extra: bool [Default: False]
#    split: str [Default: 'train']
#    subsample_rate: float [Default: 0.0]
#    unit_size: int [Default: 1073741824.0]
#    use_gpu: bool [Default: True]
#    windows: str [Default: 'auto']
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
        run-pooling:
          cachingOptions: {}
          componentRef:
            name: comp-run-pooling
          inputs:
            parameters:
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--accelerator_type'']}}'
              cluster_dir:
                componentInputParameter: pipelinechannel--cluster_dir
              fan_out:
                componentInputParameter: pipelinechannel--fan_out
              input_uri:
                componentInputParameter: pipelinechannel--input_uri
              no_report:
                componentInputParameter: pipelinechannel--no_report
              output_uri:
                componentInputParameter: pipelinechannel--choose-folder-Output
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              reduce:
                componentInputParameter: pipelinechannel--reduce
              remove_extra:
                componentInputParameter: pipelinechannel--remove_extra
              split:
                componentInputParameter: pipelinechannel--split
              subsample_rate:
                componentInputParameter: pipelinechannel--subsample_rate
              unit_size:
                componentInputParameter: pipelinechannel--unit_size
              use_gpu:
                runtimeValue:
                  constant: true
              windows:
                componentInputParameter: pipelinechannel--windows
              workers:
                componentInputParameter: pipelinechannel--workers
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: run-pooling
    inputDefinitions:
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--choose-folder-Output:
          parameterType: STRING
        pipelinechannel--cluster_dir:
          parameterType: STRING
        pipelinechannel--fan_out:
          parameterType: STRING
        pipelinechannel--input_uri:
          parameterType: STRING
        pipelinechannel--no_report:
          parameterType: BOOLEAN
        pipelinechannel--reduce:
          parameterType: STRING
        pipelinechannel--remove_extra:
          parameterType: BOOLEAN
        pipelinechannel--split:
          parameterType: STRING
        pipelinechannel--subsample_rate:
          parameterType: NUMBER_DOUBLE
        pipelinechannel--unit_size:
          parameterType: NUMBER_INTEGER
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
        pipelinechannel--windows:
          parameterType: STRING
        pipelinechannel--workers:
          parameterType: NUMBER_INTEGER
  comp-condition-2:
    dag:
      tasks:
        pooling-on-cpu:
          cachingOptions: {}
          componentRef:
            name: comp-pooling-on-cpu
          inputs:
            parameters:
              accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              cluster_dir:
                componentInputParameter: pipelinechannel--cluster_dir
              fan_out:
                componentInputParameter: pipelinechannel--fan_out
              input_uri:
                componentInputParameter: pipelinechannel--input_uri
              no_report:
                componentInputParameter: pipelinechannel--no_report
              output_uri:
                componentInputParameter: pipelinechannel--choose-folder-Output
              reduce:
                componentInputParameter: pipelinechannel--reduce
              remove_extra:
                componentInputParameter: pipelinechannel--remove_extra
              split:
                componentInputParameter: pipelinechannel--split
              subsample_rate:
                componentInputParameter: pipelinechannel--subsample_rate
              unit_size:
                componentInputParameter: pipelinechannel--unit_size
              use_gpu:
                runtimeValue:
                  constant: false
              windows:
                componentInputParameter: pipelinechannel--windows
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
        pipelinechannel--choose-folder-Output:
          parameterType: STRING
        pipelinechannel--cluster_dir:
          parameterType: STRING
        pipelinechannel--fan_out:
          parameterType: STRING
        pipelinechannel--input_uri:
          parameterType: STRING
        pipelinechannel--no_report:
          parameterType: BOOLEAN
        pipelinechannel--reduce:
          parameterType: STRING
        pipelinechannel--remove_extra:
          parameterType: BOOLEAN
        pipelinechannel--split:
          parameterType: STRING
        pipelinechannel--subsample_rate:
          parameterType: NUMBER_DOUBLE
        pipelinechannel--unit_size:
          parameterType: NUMBER_INTEGER
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
        pipelinechannel--windows:
          parameterType: STRING
        pipelinechannel--workers:
          parameterType: NUMBER_INTEGER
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
        cluster_dir:
          defaultValue: ''
          description: Folder with SPLIT.src or .km. Each run of equal ids is merged
            first.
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
          description: Folder with each split's features and lengths, in fairseq's
            layout.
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
        split:
          defaultValue: train
          description: Splits to pool, comma-separated.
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
  comp-run-pooling:
    executorLabel: exec-run-pooling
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
        cluster_dir:
          defaultValue: ''
          description: Folder with SPLIT.src or .km. Each run of equal ids is merged
            first.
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
          description: Folder with each split's features and lengths, in fairseq's
            layout.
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
        split:
          defaultValue: train
          description: Splits to pool, comma-separated.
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
          \ str = \"\",\n    split: str = \"train\",\n    subsample_rate: float =\
          \ 0.0,\n    remove_extra: bool = False,\n    windows: str = \"auto\",\n\
          \    cluster_dir: str = \"\",\n    reduce: str = \"mean\",\n    use_gpu:\
          \ bool = True,\n    accelerator_type: str = \"nvidia.com/gpu\",\n    unit_size:\
          \ int = 1073741824,\n    no_report: bool = False,\n    workers: int = 1,\n\
          \    fan_out: str = \"auto\",\n    output_subfolder: str = \"\",\n) -> str:\n\
          \    \"\"\"Shorten speech features in fairseq's layout, as its mean_pool.py\
          \ does.\"\"\"\n    parameters = dict(locals())\n    from tensormill.components.runtime\
          \ import steps\n\n    return steps.run(\"pooling\", parameters)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-run-pooling:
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
          \ str = \"\",\n    split: str = \"train\",\n    subsample_rate: float =\
          \ 0.0,\n    remove_extra: bool = False,\n    windows: str = \"auto\",\n\
          \    cluster_dir: str = \"\",\n    reduce: str = \"mean\",\n    use_gpu:\
          \ bool = True,\n    accelerator_type: str = \"nvidia.com/gpu\",\n    unit_size:\
          \ int = 1073741824,\n    no_report: bool = False,\n    workers: int = 1,\n\
          \    fan_out: str = \"auto\",\n    output_subfolder: str = \"\",\n) -> str:\n\
          \    \"\"\"Shorten speech features in fairseq's layout, as its mean_pool.py\
          \ does.\"\"\"\n    parameters = dict(locals())\n    from tensormill.components.runtime\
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
pipelineInfo:
  description: Shorten speech features in fairseq's layout, as its mean_pool.py does.
  name: pooling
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
            pipelinechannel--choose-folder-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: choose-folder
            pipelinechannel--cluster_dir:
              componentInputParameter: cluster_dir
            pipelinechannel--fan_out:
              componentInputParameter: fan_out
            pipelinechannel--input_uri:
              componentInputParameter: input_uri
            pipelinechannel--no_report:
              componentInputParameter: no_report
            pipelinechannel--reduce:
              componentInputParameter: reduce
            pipelinechannel--remove_extra:
              componentInputParameter: remove_extra
            pipelinechannel--split:
              componentInputParameter: split
            pipelinechannel--subsample_rate:
              componentInputParameter: subsample_rate
            pipelinechannel--unit_size:
              componentInputParameter: unit_size
            pipelinechannel--use_gpu:
              componentInputParameter: use_gpu
            pipelinechannel--windows:
              componentInputParameter: windows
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
            pipelinechannel--choose-folder-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: choose-folder
            pipelinechannel--cluster_dir:
              componentInputParameter: cluster_dir
            pipelinechannel--fan_out:
              componentInputParameter: fan_out
            pipelinechannel--input_uri:
              componentInputParameter: input_uri
            pipelinechannel--no_report:
              componentInputParameter: no_report
            pipelinechannel--reduce:
              componentInputParameter: reduce
            pipelinechannel--remove_extra:
              componentInputParameter: remove_extra
            pipelinechannel--split:
              componentInputParameter: split
            pipelinechannel--subsample_rate:
              componentInputParameter: subsample_rate
            pipelinechannel--unit_size:
              componentInputParameter: unit_size
            pipelinechannel--use_gpu:
              componentInputParameter: use_gpu
            pipelinechannel--windows:
              componentInputParameter: windows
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
      cluster_dir:
        defaultValue: ''
        description: Folder with SPLIT.src or .km. Each run of equal ids is merged
          first.
        isOptional: true
        parameterType: STRING
      fan_out:
        defaultValue: auto
        description: 'Whether to spread the work over pods: auto (by its size), always
          or never. It changes no result.'
        isOptional: true
        parameterType: STRING
      input_uri:
        description: Folder with each split's features and lengths, in fairseq's layout.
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
      split:
        defaultValue: train
        description: Splits to pool, comma-separated.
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
        exec-run-pooling:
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
