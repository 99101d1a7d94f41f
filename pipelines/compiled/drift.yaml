# PIPELINE DEFINITION
# Name: drift
# Description: Compare each dimension's statistics with a baseline, and fail if the data has drifted.
# Inputs:
#    baseline: str
#    fan_out: str [Default: 'auto']
#    input_uri: str
#    max_distance: float [Default: 0.2]
#    no_report: bool [Default: False]
#    output_uri: str [Default: '']
#    unit_size: int [Default: 2097152.0]
#    workers: int [Default: 4.0]
# Outputs:
#    Output: str
components:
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
  comp-run-drift:
    executorLabel: exec-run-drift
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The input as an artifact, in place of input_uri.
          isOptional: true
      parameters:
        baseline:
          description: The statistics to compare them with.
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
          description: 'The statistics to check: an output folder of `stats` or `merge`,
            or its stats.json.'
          isOptional: true
          parameterType: STRING
        max_distance:
          defaultValue: 0.2
          description: The Kolmogorov-Smirnov distance that a dimension may have,
            from 0 to below 1.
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
        unit_size:
          defaultValue: 2097152.0
          description: Bytes of each histogram in one unit of work.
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
    exec-run-drift:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - drift
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef drift(\n    baseline: str,\n    result: Output[Artifact],\n \
          \   metrics: Output[Metrics],\n    report: Output[HTML],\n    output_dataset:\
          \ Output[Dataset],\n    input_uri: str = \"\",\n    input_dataset: Input[Dataset]\
          \ = None,\n    output_uri: str = \"\",\n    max_distance: float = 0.2,\n\
          \    unit_size: int = 2097152,\n    no_report: bool = False,\n    workers:\
          \ int = 4,\n    fan_out: str = \"auto\",\n    output_subfolder: str = \"\
          \",\n    gate: bool = True,\n) -> str:\n    \"\"\"Compare each dimension's\
          \ statistics with a baseline, and fail if the data has drifted.\"\"\"\n\
          \    parameters = dict(locals())\n    from tensormill.components.runtime\
          \ import steps\n\n    return steps.run(\"drift\", parameters)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
pipelineInfo:
  description: Compare each dimension's statistics with a baseline, and fail if the
    data has drifted.
  name: drift
root:
  dag:
    outputs:
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: gate
    tasks:
      gate:
        cachingOptions: {}
        componentRef:
          name: comp-gate
        dependentTasks:
        - run-drift
        inputs:
          artifacts:
            verdict:
              taskOutputArtifact:
                outputArtifactKey: output_dataset
                producerTask: run-drift
        taskInfo:
          name: gate
      run-drift:
        cachingOptions: {}
        componentRef:
          name: comp-run-drift
        inputs:
          parameters:
            baseline:
              componentInputParameter: baseline
            fan_out:
              componentInputParameter: fan_out
            gate:
              runtimeValue:
                constant: false
            input_uri:
              componentInputParameter: input_uri
            max_distance:
              componentInputParameter: max_distance
            no_report:
              componentInputParameter: no_report
            output_uri:
              componentInputParameter: output_uri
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
          name: run-drift
  inputDefinitions:
    parameters:
      baseline:
        description: The statistics to compare them with.
        parameterType: STRING
      fan_out:
        defaultValue: auto
        description: 'Whether to spread the work over pods: auto (by its size), always
          or never. It changes no result.'
        isOptional: true
        parameterType: STRING
      input_uri:
        description: 'The statistics to check: an output folder of `stats` or `merge`,
          or its stats.json.'
        parameterType: STRING
      max_distance:
        defaultValue: 0.2
        description: The Kolmogorov-Smirnov distance that a dimension may have, from
          0 to below 1.
        isOptional: true
        parameterType: NUMBER_DOUBLE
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
      unit_size:
        defaultValue: 2097152.0
        description: Bytes of each histogram in one unit of work.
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
        exec-run-drift:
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
