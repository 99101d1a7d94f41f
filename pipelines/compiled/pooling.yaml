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
#    windows: str [Default: 'uniform']
#    workers: int [Default: 1.0]
# Outputs:
#    Output: str
components:
  comp-condition-1:
    dag:
      tasks:
        condition-2:
          componentRef:
            name: comp-condition-2
          inputs:
            artifacts:
              pipelinechannel--plan-pooling-plan:
                componentInputArtifact: pipelinechannel--plan-pooling-plan
            parameters:
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              pipelinechannel--plan-pooling-Output:
                componentInputParameter: pipelinechannel--plan-pooling-Output
              pipelinechannel--plan-pooling-needs_gpu:
                componentInputParameter: pipelinechannel--plan-pooling-needs_gpu
          taskInfo:
            name: on a GPU
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--plan-pooling-needs_gpu']
              == true
        condition-3:
          componentRef:
            name: comp-condition-3
          inputs:
            artifacts:
              pipelinechannel--plan-pooling-plan:
                componentInputArtifact: pipelinechannel--plan-pooling-plan
            parameters:
              pipelinechannel--plan-pooling-Output:
                componentInputParameter: pipelinechannel--plan-pooling-Output
              pipelinechannel--plan-pooling-needs_gpu:
                componentInputParameter: pipelinechannel--plan-pooling-needs_gpu
          taskInfo:
            name: on the CPU
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--plan-pooling-needs_gpu']
              == false
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-pooling-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--plan-pooling-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-pooling-needs_gpu:
          parameterType: BOOLEAN
  comp-condition-2:
    dag:
      tasks:
        pooling-on-one-gpu:
          cachingOptions: {}
          componentRef:
            name: comp-pooling-on-one-gpu
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-pooling-plan
            parameters:
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--accelerator_type'']}}'
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: pooling-on-one-gpu
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-pooling-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--plan-pooling-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-pooling-needs_gpu:
          parameterType: BOOLEAN
  comp-condition-3:
    dag:
      tasks:
        pooling-in-one-pod:
          cachingOptions: {}
          componentRef:
            name: comp-pooling-in-one-pod
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-pooling-plan
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: pooling-in-one-pod
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-pooling-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-pooling-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-pooling-needs_gpu:
          parameterType: BOOLEAN
  comp-condition-4:
    dag:
      tasks:
        for-loop-5:
          componentRef:
            name: comp-for-loop-5
          inputs:
            artifacts:
              pipelinechannel--plan-pooling-plan:
                componentInputArtifact: pipelinechannel--plan-pooling-plan
            parameters:
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              pipelinechannel--plan-pooling-Output:
                componentInputParameter: pipelinechannel--plan-pooling-Output
              pipelinechannel--plan-pooling-parts:
                componentInputParameter: pipelinechannel--plan-pooling-parts
              pipelinechannel--use_gpu:
                componentInputParameter: pipelinechannel--use_gpu
          parameterIterator:
            itemInput: pipelinechannel--plan-pooling-parts-loop-item
            items:
              inputParameter: pipelinechannel--plan-pooling-parts
          taskInfo:
            name: pool
        merge-pooling:
          cachingOptions: {}
          componentRef:
            name: comp-merge-pooling
          dependentTasks:
          - for-loop-5
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-pooling-plan
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: merge-pooling
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-pooling-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--plan-pooling-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-pooling-parts:
          parameterType: LIST
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
  comp-condition-6:
    dag:
      tasks:
        pool-on-gpu:
          cachingOptions: {}
          componentRef:
            name: comp-pool-on-gpu
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-pooling-plan
            parameters:
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--accelerator_type'']}}'
              part:
                componentInputParameter: pipelinechannel--plan-pooling-parts-loop-item
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: pool-on-gpu
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-pooling-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--plan-pooling-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-pooling-parts-loop-item:
          parameterType: STRING
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
  comp-condition-7:
    dag:
      tasks:
        pool-on-cpu:
          cachingOptions: {}
          componentRef:
            name: comp-pool-on-cpu
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-pooling-plan
            parameters:
              part:
                componentInputParameter: pipelinechannel--plan-pooling-parts-loop-item
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: pool-on-cpu
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-pooling-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-pooling-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-pooling-parts-loop-item:
          parameterType: STRING
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
  comp-for-loop-5:
    dag:
      tasks:
        condition-6:
          componentRef:
            name: comp-condition-6
          inputs:
            artifacts:
              pipelinechannel--plan-pooling-plan:
                componentInputArtifact: pipelinechannel--plan-pooling-plan
            parameters:
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              pipelinechannel--plan-pooling-Output:
                componentInputParameter: pipelinechannel--plan-pooling-Output
              pipelinechannel--plan-pooling-parts-loop-item:
                componentInputParameter: pipelinechannel--plan-pooling-parts-loop-item
              pipelinechannel--use_gpu:
                componentInputParameter: pipelinechannel--use_gpu
          taskInfo:
            name: on a GPU
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--use_gpu'] == true
        condition-7:
          componentRef:
            name: comp-condition-7
          inputs:
            artifacts:
              pipelinechannel--plan-pooling-plan:
                componentInputArtifact: pipelinechannel--plan-pooling-plan
            parameters:
              pipelinechannel--plan-pooling-Output:
                componentInputParameter: pipelinechannel--plan-pooling-Output
              pipelinechannel--plan-pooling-parts-loop-item:
                componentInputParameter: pipelinechannel--plan-pooling-parts-loop-item
              pipelinechannel--use_gpu:
                componentInputParameter: pipelinechannel--use_gpu
          taskInfo:
            name: on the CPU
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--use_gpu'] == false
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-pooling-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--plan-pooling-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-pooling-parts:
          parameterType: LIST
        pipelinechannel--plan-pooling-parts-loop-item:
          parameterType: STRING
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
  comp-merge-pooling:
    executorLabel: exec-merge-pooling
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
  comp-plan-pooling:
    executorLabel: exec-plan-pooling
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          isOptional: true
      parameters:
        accelerator_type:
          defaultValue: nvidia.com/gpu
          isOptional: true
          parameterType: STRING
        cluster_dir:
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
        no_report:
          defaultValue: false
          isOptional: true
          parameterType: BOOLEAN
        output_uri:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        reduce:
          defaultValue: mean
          isOptional: true
          parameterType: STRING
        remove_extra:
          defaultValue: false
          isOptional: true
          parameterType: BOOLEAN
        split:
          defaultValue: train
          isOptional: true
          parameterType: STRING
        subsample_rate:
          defaultValue: 0.0
          isOptional: true
          parameterType: NUMBER_DOUBLE
        unit_size:
          defaultValue: 1073741824.0
          isOptional: true
          parameterType: NUMBER_INTEGER
        use_gpu:
          defaultValue: true
          isOptional: true
          parameterType: BOOLEAN
        windows:
          defaultValue: uniform
          isOptional: true
          parameterType: STRING
        workers:
          defaultValue: 1.0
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
  comp-pool-on-cpu:
    executorLabel: exec-pool-on-cpu
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        part:
          parameterType: STRING
  comp-pool-on-gpu:
    executorLabel: exec-pool-on-gpu
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        accelerator_type:
          parameterType: STRING
        part:
          parameterType: STRING
  comp-pooling-in-one-pod:
    executorLabel: exec-pooling-in-one-pod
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
  comp-pooling-on-one-gpu:
    executorLabel: exec-pooling-on-one-gpu
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        accelerator_type:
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
deploymentSpec:
  executors:
    exec-merge-pooling:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - merge_pooling
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef merge_pooling(plan: Input[Artifact], result: Output[Artifact],\
          \ metrics: Output[Metrics], report: Output[HTML]) -> str:\n    \"\"\"Join\
          \ the pooled parts, copy the sidecars, and publish them with a report.\"\
          \"\"\n    from tensormill.components import runtime\n\n    return runtime.merge(\"\
          pool\", plan, {\"result\": result, \"metrics\": metrics, \"report\": report})\n\
          \n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-plan-pooling:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - plan_pooling
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef plan_pooling(\n    plan: Output[Artifact],\n    input_uri: str\
          \ = \"\",\n    input_dataset: Input[Dataset] = None,\n    output_uri: str\
          \ = \"\",\n    split: str = \"train\",\n    subsample_rate: float = 0.0,\n\
          \    remove_extra: bool = False,\n    windows: str = \"uniform\",\n    cluster_dir:\
          \ str = \"\",\n    reduce: str = \"mean\",\n    use_gpu: bool = True,\n\
          \    accelerator_type: str = \"nvidia.com/gpu\",\n    unit_size: int = 1073741824,\n\
          \    no_report: bool = False,\n    workers: int = 1,\n    fan_out: str =\
          \ \"auto\",\n) -> NamedTuple(\"Route\", Output=bool, parts=list[str], needs_gpu=bool,\
          \ uri=str):\n    \"\"\"Check the lengths and sidecars, and divide the utterances\
          \ among the workers.\"\"\"\n    from tensormill.components import runtime\n\
          \n    return tuple(runtime.plan_route(\"pooling\", {\"input_uri\": input_uri,\
          \ \"input_dataset\": input_dataset, \"output_uri\": output_uri, \"split\"\
          : split, \"subsample_rate\": subsample_rate, \"remove_extra\": remove_extra,\
          \ \"windows\": windows, \"cluster_dir\": cluster_dir, \"reduce\": reduce,\
          \ \"use_gpu\": use_gpu, \"accelerator_type\": accelerator_type, \"unit_size\"\
          : unit_size, \"no_report\": no_report, \"workers\": workers, \"fan_out\"\
          : fan_out, \"plan\": plan}))\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-pool-on-cpu:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pool_on_cpu
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pool_on_cpu(plan: Input[Artifact], part: str) -> None:\n    \"\
          \"\"Pool one part of the utterances on the CPU.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    runtime.work(\"pool\", plan, part)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-pool-on-gpu:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pool_on_gpu
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pool_on_gpu(plan: Input[Artifact], part: str, accelerator_type:\
          \ str) -> None:\n    \"\"\"Pool one part of the utterances on a GPU.\"\"\
          \"\n    from tensormill.components import runtime\n\n    runtime.work(\"\
          pool\", plan, part, most_workers=1)\n\n"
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
    exec-pooling-in-one-pod:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pooling_in_one_pod
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pooling_in_one_pod(plan: Input[Artifact], result: Output[Artifact],\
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
    exec-pooling-on-one-gpu:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pooling_on_one_gpu
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pooling_on_one_gpu(plan: Input[Artifact], accelerator_type: str,\
          \ result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML])\
          \ -> None:\n    \"\"\"Do all that is left of the plan, on a GPU.\"\"\"\n\
          \    from tensormill.components import runtime\n\n    runtime.finish(plan,\
          \ {\"result\": result, \"metrics\": metrics, \"report\": report})\n\n"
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
            outputParameterKey: uri
            producerSubtask: plan-pooling
    tasks:
      condition-1:
        componentRef:
          name: comp-condition-1
        dependentTasks:
        - plan-pooling
        inputs:
          artifacts:
            pipelinechannel--plan-pooling-plan:
              taskOutputArtifact:
                outputArtifactKey: plan
                producerTask: plan-pooling
          parameters:
            pipelinechannel--accelerator_type:
              componentInputParameter: accelerator_type
            pipelinechannel--plan-pooling-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: plan-pooling
            pipelinechannel--plan-pooling-needs_gpu:
              taskOutputParameter:
                outputParameterKey: needs_gpu
                producerTask: plan-pooling
        taskInfo:
          name: in one pod
        triggerPolicy:
          condition: inputs.parameter_values['pipelinechannel--plan-pooling-Output']
            == false
      condition-4:
        componentRef:
          name: comp-condition-4
        dependentTasks:
        - plan-pooling
        inputs:
          artifacts:
            pipelinechannel--plan-pooling-plan:
              taskOutputArtifact:
                outputArtifactKey: plan
                producerTask: plan-pooling
          parameters:
            pipelinechannel--accelerator_type:
              componentInputParameter: accelerator_type
            pipelinechannel--plan-pooling-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: plan-pooling
            pipelinechannel--plan-pooling-parts:
              taskOutputParameter:
                outputParameterKey: parts
                producerTask: plan-pooling
            pipelinechannel--use_gpu:
              componentInputParameter: use_gpu
        taskInfo:
          name: spread
        triggerPolicy:
          condition: inputs.parameter_values['pipelinechannel--plan-pooling-Output']
            == true
      plan-pooling:
        cachingOptions: {}
        componentRef:
          name: comp-plan-pooling
        inputs:
          parameters:
            accelerator_type:
              componentInputParameter: accelerator_type
            cluster_dir:
              componentInputParameter: cluster_dir
            fan_out:
              componentInputParameter: fan_out
            input_uri:
              componentInputParameter: input_uri
            no_report:
              componentInputParameter: no_report
            output_uri:
              componentInputParameter: output_uri
            reduce:
              componentInputParameter: reduce
            remove_extra:
              componentInputParameter: remove_extra
            split:
              componentInputParameter: split
            subsample_rate:
              componentInputParameter: subsample_rate
            unit_size:
              componentInputParameter: unit_size
            use_gpu:
              componentInputParameter: use_gpu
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
          name: plan-pooling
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
        defaultValue: uniform
        description: uniform, as fairseq does, or adaptive, which keeps time true
          at any rate.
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
        exec-merge-pooling:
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
        exec-plan-pooling:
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
        exec-pool-on-cpu:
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
        exec-pool-on-gpu:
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
        exec-pooling-in-one-pod:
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
        exec-pooling-on-one-gpu:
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
