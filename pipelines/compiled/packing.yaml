# PIPELINE DEFINITION
# Name: packing
# Description: Pack a dataset's samples into a few memory-mappable shards.
# Inputs:
#    batched: bool [Default: False]
#    exclude: str [Default: '']
#    fan_out: str [Default: 'auto']
#    input_uri: str
#    key: str [Default: '']
#    labels: str [Default: '']
#    no_report: bool [Default: False]
#    output_uri: str [Default: '']
#    pattern: str [Default: '']
#    shape: str [Default: '']
#    split: str [Default: 'train']
#    unit_size: int [Default: 1073741824.0]
#    workers: int [Default: 4.0]
# Outputs:
#    Output: str
components:
  comp-condition-1:
    dag:
      tasks:
        packing-in-one-pod:
          cachingOptions: {}
          componentRef:
            name: comp-packing-in-one-pod
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-packing-plan
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: packing-in-one-pod
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-packing-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-packing-Output:
          parameterType: BOOLEAN
  comp-condition-2:
    dag:
      tasks:
        for-loop-3:
          componentRef:
            name: comp-for-loop-3
          inputs:
            artifacts:
              pipelinechannel--plan-packing-plan:
                componentInputArtifact: pipelinechannel--plan-packing-plan
            parameters:
              pipelinechannel--plan-packing-Output:
                componentInputParameter: pipelinechannel--plan-packing-Output
              pipelinechannel--plan-packing-parts:
                componentInputParameter: pipelinechannel--plan-packing-parts
          parameterIterator:
            itemInput: pipelinechannel--plan-packing-parts-loop-item
            items:
              inputParameter: pipelinechannel--plan-packing-parts
          taskInfo:
            name: pack
        merge-packing:
          cachingOptions: {}
          componentRef:
            name: comp-merge-packing
          dependentTasks:
          - for-loop-3
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-packing-plan
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: merge-packing
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-packing-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-packing-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-packing-parts:
          parameterType: LIST
  comp-for-loop-3:
    dag:
      tasks:
        pack-shards:
          cachingOptions: {}
          componentRef:
            name: comp-pack-shards
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-packing-plan
            parameters:
              part:
                componentInputParameter: pipelinechannel--plan-packing-parts-loop-item
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: pack-shards
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-packing-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-packing-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-packing-parts:
          parameterType: LIST
        pipelinechannel--plan-packing-parts-loop-item:
          parameterType: STRING
  comp-merge-packing:
    executorLabel: exec-merge-packing
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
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
      parameters:
        Output:
          parameterType: STRING
  comp-pack-shards:
    executorLabel: exec-pack-shards
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        part:
          parameterType: STRING
  comp-packing-in-one-pod:
    executorLabel: exec-packing-in-one-pod
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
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
  comp-plan-packing:
    executorLabel: exec-plan-packing
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          isOptional: true
      parameters:
        batched:
          defaultValue: false
          isOptional: true
          parameterType: BOOLEAN
        exclude:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        fan_out:
          defaultValue: auto
          isOptional: true
          parameterType: STRING
        input_uri:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        key:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        labels:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        no_report:
          defaultValue: false
          isOptional: true
          parameterType: BOOLEAN
        output_uri:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        pattern:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        shape:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        split:
          defaultValue: train
          isOptional: true
          parameterType: STRING
        unit_size:
          defaultValue: 1073741824.0
          isOptional: true
          parameterType: NUMBER_INTEGER
        workers:
          defaultValue: 4.0
          isOptional: true
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: BOOLEAN
        needs_gpu:
          parameterType: BOOLEAN
        parts:
          parameterType: LIST
        uri:
          parameterType: STRING
deploymentSpec:
  executors:
    exec-merge-packing:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - merge_packing
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef merge_packing(plan: Input[Artifact], result: Output[Artifact],\
          \ metrics: Output[Metrics], report: Output[HTML]) -> str:\n    \"\"\"Publish\
          \ the shards with their targets and names.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    return runtime.merge(\"pack\", plan, {\"result\"\
          : result, \"metrics\": metrics, \"report\": report})\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-pack-shards:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pack_shards
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pack_shards(plan: Input[Artifact], part: str) -> None:\n    \"\
          \"\"Pack this pod's shards.\"\"\"\n    from tensormill.components import\
          \ runtime\n\n    runtime.work(\"pack\", plan, part)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-packing-in-one-pod:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - packing_in_one_pod
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef packing_in_one_pod(plan: Input[Artifact], result: Output[Artifact],\
          \ metrics: Output[Metrics], report: Output[HTML]) -> None:\n    \"\"\"Do\
          \ all that is left of the plan.\"\"\"\n    from tensormill.components import\
          \ runtime\n\n    runtime.finish(plan, {\"result\": result, \"metrics\":\
          \ metrics, \"report\": report})\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-plan-packing:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - plan_packing
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef plan_packing(\n    plan: Output[Artifact],\n    input_uri: str\
          \ = \"\",\n    input_dataset: Input[Dataset] = None,\n    output_uri: str\
          \ = \"\",\n    split: str = \"train\",\n    key: str = \"\",\n    labels:\
          \ str = \"\",\n    batched: bool = False,\n    pattern: str = \"\",\n  \
          \  exclude: str = \"\",\n    shape: str = \"\",\n    unit_size: int = 1073741824,\n\
          \    no_report: bool = False,\n    workers: int = 4,\n    fan_out: str =\
          \ \"auto\",\n) -> NamedTuple(\"Route\", Output=bool, parts=list[str], needs_gpu=bool,\
          \ uri=str):\n    \"\"\"List the samples, and divide them into shards.\"\"\
          \"\n    from tensormill.components import runtime\n\n    return tuple(runtime.plan_route(\"\
          packing\", {\"input_uri\": input_uri, \"input_dataset\": input_dataset,\
          \ \"output_uri\": output_uri, \"split\": split, \"key\": key, \"labels\"\
          : labels, \"batched\": batched, \"pattern\": pattern, \"exclude\": exclude,\
          \ \"shape\": shape, \"unit_size\": unit_size, \"no_report\": no_report,\
          \ \"workers\": workers, \"fan_out\": fan_out, \"plan\": plan}))\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
pipelineInfo:
  description: Pack a dataset's samples into a few memory-mappable shards.
  name: packing
root:
  dag:
    outputs:
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: uri
            producerSubtask: plan-packing
    tasks:
      condition-1:
        componentRef:
          name: comp-condition-1
        dependentTasks:
        - plan-packing
        inputs:
          artifacts:
            pipelinechannel--plan-packing-plan:
              taskOutputArtifact:
                outputArtifactKey: plan
                producerTask: plan-packing
          parameters:
            pipelinechannel--plan-packing-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: plan-packing
        taskInfo:
          name: in one pod
        triggerPolicy:
          condition: inputs.parameter_values['pipelinechannel--plan-packing-Output']
            == false
      condition-2:
        componentRef:
          name: comp-condition-2
        dependentTasks:
        - plan-packing
        inputs:
          artifacts:
            pipelinechannel--plan-packing-plan:
              taskOutputArtifact:
                outputArtifactKey: plan
                producerTask: plan-packing
          parameters:
            pipelinechannel--plan-packing-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: plan-packing
            pipelinechannel--plan-packing-parts:
              taskOutputParameter:
                outputParameterKey: parts
                producerTask: plan-packing
        taskInfo:
          name: spread
        triggerPolicy:
          condition: inputs.parameter_values['pipelinechannel--plan-packing-Output']
            == true
      plan-packing:
        cachingOptions: {}
        componentRef:
          name: comp-plan-packing
        inputs:
          parameters:
            batched:
              componentInputParameter: batched
            exclude:
              componentInputParameter: exclude
            fan_out:
              componentInputParameter: fan_out
            input_uri:
              componentInputParameter: input_uri
            key:
              componentInputParameter: key
            labels:
              componentInputParameter: labels
            no_report:
              componentInputParameter: no_report
            output_uri:
              componentInputParameter: output_uri
            pattern:
              componentInputParameter: pattern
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
          name: plan-packing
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
      fan_out:
        defaultValue: auto
        description: 'Whether to spread the work over pods: auto (by its size), always
          or never. It changes no result.'
        isOptional: true
        parameterType: STRING
      input_uri:
        description: A folder of tensor files, a root with SPLIT folders, or one file.
        parameterType: STRING
      key:
        defaultValue: ''
        description: The fields to pack, by name or glob. By default all, or in class
          folders vae_output or the only array.
        isOptional: true
        parameterType: STRING
      labels:
        defaultValue: ''
        description: A field, a folder with a file for each sample, a JSON or CSV
          file of paths and labels, `folders` or `none`. By default, a dataset.json
          beside the files, or the class folders.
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
      shape:
        defaultValue: ''
        description: The shape that the main field must have, such as 4,-1,-1, with
          -1 for any length. By default any, or in class folders the usual one.
        isOptional: true
        parameterType: STRING
      split:
        defaultValue: train
        description: The subfolder to pack. A folder without splits is packed whole.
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
        exec-merge-packing:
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
        exec-pack-shards:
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
        exec-packing-in-one-pod:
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
        exec-plan-packing:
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
