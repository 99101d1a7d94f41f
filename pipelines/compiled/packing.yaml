# PIPELINE DEFINITION
# Name: packing
# Description: Pack class folders of latents into a few memory-mappable shards.
# Inputs:
#    input_uri: str
#    key: str [Default: '']
#    no_report: bool [Default: False]
#    output_uri: str
#    split: str [Default: 'train']
#    unit_size: int [Default: 1073741824.0]
#    workers: int [Default: 4.0]
# Outputs:
#    Output: str
components:
  comp-for-loop-1:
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
                componentInputParameter: pipelinechannel--plan-packing-Output-loop-item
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
          parameterType: LIST
        pipelinechannel--plan-packing-Output-loop-item:
          parameterType: STRING
  comp-merge-packing:
    executorLabel: exec-merge-packing
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
          description: Where the plan and its work folder are.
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
          description: Where the plan and its work folder are.
      parameters:
        part:
          description: Which share of the units this pod takes.
          parameterType: STRING
  comp-plan-packing:
    executorLabel: exec-plan-packing
    inputDefinitions:
      parameters:
        input_uri:
          description: Root with SPLIT/CLASS/NAME.npz below it.
          parameterType: STRING
        key:
          defaultValue: ''
          description: The entry that holds the latent. By default, vae_output or
            the only array.
          isOptional: true
          parameterType: STRING
        no_report:
          defaultValue: false
          description: Leave out the HTML report.
          isOptional: true
          parameterType: BOOLEAN
        output_uri:
          description: 'Folder for the outputs: a gs:// URI, or a path on a volume
            that all pods share.'
          parameterType: STRING
        split:
          defaultValue: train
          description: The split to pack.
          isOptional: true
          parameterType: STRING
        unit_size:
          defaultValue: 1073741824.0
          description: Input bytes in one shard, which is also the unit of work.
          isOptional: true
          parameterType: NUMBER_INTEGER
        workers:
          defaultValue: 4.0
          description: How many pods share the work. It changes no result.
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
          parameterType: LIST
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
        image: tensormill:0.1.0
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
        image: tensormill:0.1.0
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
          \ *\n\ndef plan_packing(\n    input_uri: str,\n    output_uri: str,\n  \
          \  plan: Output[Artifact],\n    split: str = \"train\",\n    key: str =\
          \ \"\",\n    unit_size: int = 1073741824,\n    no_report: bool = False,\n\
          \    workers: int = 4,\n) -> list[str]:\n    \"\"\"List the classes and\
          \ samples, and divide them into shards.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    return runtime.plan(\"packing\", {\"input_uri\"\
          : input_uri, \"output_uri\": output_uri, \"split\": split, \"key\": key,\
          \ \"unit_size\": unit_size, \"no_report\": no_report, \"workers\": workers,\
          \ \"plan\": plan})\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
pipelineInfo:
  description: Pack class folders of latents into a few memory-mappable shards.
  name: packing
root:
  dag:
    outputs:
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: merge-packing
    tasks:
      for-loop-1:
        componentRef:
          name: comp-for-loop-1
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
        parameterIterator:
          itemInput: pipelinechannel--plan-packing-Output-loop-item
          items:
            inputParameter: pipelinechannel--plan-packing-Output
        taskInfo:
          name: pack
      merge-packing:
        cachingOptions: {}
        componentRef:
          name: comp-merge-packing
        dependentTasks:
        - for-loop-1
        - plan-packing
        inputs:
          artifacts:
            plan:
              taskOutputArtifact:
                outputArtifactKey: plan
                producerTask: plan-packing
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: merge-packing
      plan-packing:
        cachingOptions: {}
        componentRef:
          name: comp-plan-packing
        inputs:
          parameters:
            input_uri:
              componentInputParameter: input_uri
            key:
              componentInputParameter: key
            no_report:
              componentInputParameter: no_report
            output_uri:
              componentInputParameter: output_uri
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
      input_uri:
        description: Root with SPLIT/CLASS/NAME.npz below it.
        parameterType: STRING
      key:
        defaultValue: ''
        description: The entry that holds the latent. By default, vae_output or the
          only array.
        isOptional: true
        parameterType: STRING
      no_report:
        defaultValue: false
        description: Leave out the HTML report.
        isOptional: true
        parameterType: BOOLEAN
      output_uri:
        description: 'Folder for the outputs: a gs:// URI, or a path on a volume that
          all pods share.'
        parameterType: STRING
      split:
        defaultValue: train
        description: The split to pack.
        isOptional: true
        parameterType: STRING
      unit_size:
        defaultValue: 1073741824.0
        description: Input bytes in one shard, which is also the unit of work.
        isOptional: true
        parameterType: NUMBER_INTEGER
      workers:
        defaultValue: 4.0
        description: How many pods share the work. It changes no result.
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
