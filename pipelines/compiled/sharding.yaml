# PIPELINE DEFINITION
# Name: sharding
# Description: Build the shards of a COIL index, and verify that they hold every posting once.
# Inputs:
#    fan_out: str [Default: 'auto']
#    input_uri: str
#    no_report: bool [Default: False]
#    output_uri: str [Default: '']
#    shard_id: int [Default: -1.0]
#    shards: int
#    unit_size: int [Default: 33554432.0]
#    use_torch: bool [Default: False]
#    workers: int [Default: 4.0]
# Outputs:
#    Output: str
components:
  comp-build-shard:
    executorLabel: exec-build-shard
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        part:
          parameterType: STRING
  comp-condition-1:
    dag:
      tasks:
        sharding-in-one-pod:
          cachingOptions: {}
          componentRef:
            name: comp-sharding-in-one-pod
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-sharding-plan
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: sharding-in-one-pod
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-sharding-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-sharding-Output:
          parameterType: BOOLEAN
  comp-condition-2:
    dag:
      tasks:
        for-loop-3:
          componentRef:
            name: comp-for-loop-3
          inputs:
            artifacts:
              pipelinechannel--plan-sharding-plan:
                componentInputArtifact: pipelinechannel--plan-sharding-plan
            parameters:
              pipelinechannel--plan-sharding-Output:
                componentInputParameter: pipelinechannel--plan-sharding-Output
              pipelinechannel--plan-sharding-parts:
                componentInputParameter: pipelinechannel--plan-sharding-parts
          parameterIterator:
            itemInput: pipelinechannel--plan-sharding-parts-loop-item
            items:
              inputParameter: pipelinechannel--plan-sharding-parts
          taskInfo:
            name: build
        verify-shards:
          cachingOptions: {}
          componentRef:
            name: comp-verify-shards
          dependentTasks:
          - for-loop-3
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-sharding-plan
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: verify-shards
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-sharding-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-sharding-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-sharding-parts:
          parameterType: LIST
  comp-for-loop-3:
    dag:
      tasks:
        build-shard:
          cachingOptions: {}
          componentRef:
            name: comp-build-shard
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-sharding-plan
            parameters:
              part:
                componentInputParameter: pipelinechannel--plan-sharding-parts-loop-item
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: build-shard
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-sharding-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-sharding-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-sharding-parts:
          parameterType: LIST
        pipelinechannel--plan-sharding-parts-loop-item:
          parameterType: STRING
  comp-plan-sharding:
    executorLabel: exec-plan-sharding
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          isOptional: true
      parameters:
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
        shard_id:
          defaultValue: -1.0
          isOptional: true
          parameterType: NUMBER_INTEGER
        shards:
          parameterType: NUMBER_INTEGER
        unit_size:
          defaultValue: 33554432.0
          isOptional: true
          parameterType: NUMBER_INTEGER
        use_torch:
          defaultValue: false
          isOptional: true
          parameterType: BOOLEAN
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
  comp-sharding-in-one-pod:
    executorLabel: exec-sharding-in-one-pod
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
  comp-verify-shards:
    executorLabel: exec-verify-shards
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
deploymentSpec:
  executors:
    exec-build-shard:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - build_shard
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef build_shard(plan: Input[Artifact], part: str) -> None:\n    \"\
          \"\"Build and publish this pod's shards.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    runtime.work(\"build\", plan, part)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-plan-sharding:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - plan_sharding
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef plan_sharding(\n    shards: int,\n    plan: Output[Artifact],\n\
          \    input_uri: str = \"\",\n    input_dataset: Input[Dataset] = None,\n\
          \    output_uri: str = \"\",\n    shard_id: int = -1,\n    use_torch: bool\
          \ = False,\n    unit_size: int = 33554432,\n    no_report: bool = False,\n\
          \    workers: int = 4,\n    fan_out: str = \"auto\",\n) -> NamedTuple(\"\
          Route\", Output=bool, parts=list[str], needs_gpu=bool, uri=str):\n    \"\
          \"\"Check the splits, and assign them to shards.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    return tuple(runtime.plan_route(\"sharding\", {\"\
          input_uri\": input_uri, \"input_dataset\": input_dataset, \"shards\": shards,\
          \ \"output_uri\": output_uri, \"shard_id\": shard_id, \"use_torch\": use_torch,\
          \ \"unit_size\": unit_size, \"no_report\": no_report, \"workers\": workers,\
          \ \"fan_out\": fan_out, \"plan\": plan}))\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-sharding-in-one-pod:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - sharding_in_one_pod
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef sharding_in_one_pod(plan: Input[Artifact], result: Output[Artifact],\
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
    exec-verify-shards:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - verify_shards
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef verify_shards(plan: Input[Artifact], result: Output[Artifact],\
          \ metrics: Output[Metrics], report: Output[HTML]) -> str:\n    \"\"\"Prove\
          \ that every document and posting is in the shards exactly once, and report\
          \ their balance.\"\"\"\n    from tensormill.components import runtime\n\n\
          \    return runtime.merge(\"verify\", plan, {\"result\": result, \"metrics\"\
          : metrics, \"report\": report}, work_first=True)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
pipelineInfo:
  description: Build the shards of a COIL index, and verify that they hold every posting
    once.
  name: sharding
root:
  dag:
    outputs:
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: uri
            producerSubtask: plan-sharding
    tasks:
      condition-1:
        componentRef:
          name: comp-condition-1
        dependentTasks:
        - plan-sharding
        inputs:
          artifacts:
            pipelinechannel--plan-sharding-plan:
              taskOutputArtifact:
                outputArtifactKey: plan
                producerTask: plan-sharding
          parameters:
            pipelinechannel--plan-sharding-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: plan-sharding
        taskInfo:
          name: in one pod
        triggerPolicy:
          condition: inputs.parameter_values['pipelinechannel--plan-sharding-Output']
            == false
      condition-2:
        componentRef:
          name: comp-condition-2
        dependentTasks:
        - plan-sharding
        inputs:
          artifacts:
            pipelinechannel--plan-sharding-plan:
              taskOutputArtifact:
                outputArtifactKey: plan
                producerTask: plan-sharding
          parameters:
            pipelinechannel--plan-sharding-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: plan-sharding
            pipelinechannel--plan-sharding-parts:
              taskOutputParameter:
                outputParameterKey: parts
                producerTask: plan-sharding
        taskInfo:
          name: spread
        triggerPolicy:
          condition: inputs.parameter_values['pipelinechannel--plan-sharding-Output']
            == true
      plan-sharding:
        cachingOptions: {}
        componentRef:
          name: comp-plan-sharding
        inputs:
          parameters:
            fan_out:
              componentInputParameter: fan_out
            input_uri:
              componentInputParameter: input_uri
            no_report:
              componentInputParameter: no_report
            output_uri:
              componentInputParameter: output_uri
            shard_id:
              componentInputParameter: shard_id
            shards:
              componentInputParameter: shards
            unit_size:
              componentInputParameter: unit_size
            use_torch:
              componentInputParameter: use_torch
            workers:
              componentInputParameter: workers
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: plan-sharding
  inputDefinitions:
    parameters:
      fan_out:
        defaultValue: auto
        description: 'Whether to spread the work over pods: auto (by its size), always
          or never. It changes no result.'
        isOptional: true
        parameterType: STRING
      input_uri:
        description: Folder with COIL's split00, split01 and so on.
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
        description: Bytes of postings gathered at a time. The unit of work is a shard.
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
        exec-build-shard:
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
        exec-plan-sharding:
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
        exec-sharding-in-one-pod:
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
        exec-verify-shards:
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
