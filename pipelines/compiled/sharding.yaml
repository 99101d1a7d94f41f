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
  comp-run-sharding:
    executorLabel: exec-run-sharding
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
deploymentSpec:
  executors:
    exec-run-sharding:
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
            outputParameterKey: Output
            producerSubtask: run-sharding
    tasks:
      run-sharding:
        cachingOptions: {}
        componentRef:
          name: comp-run-sharding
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
          name: run-sharding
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
        exec-run-sharding:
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
