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
  comp-compare-dimensions:
    executorLabel: exec-compare-dimensions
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
        drift-gate-for-one-pod:
          cachingOptions: {}
          componentRef:
            name: comp-drift-gate-for-one-pod
          dependentTasks:
          - drift-in-one-pod
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-drift-plan
          taskInfo:
            name: drift-gate-for-one-pod
        drift-in-one-pod:
          cachingOptions: {}
          componentRef:
            name: comp-drift-in-one-pod
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-drift-plan
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: drift-in-one-pod
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-drift-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-drift-Output:
          parameterType: BOOLEAN
  comp-condition-2:
    dag:
      tasks:
        drift-gate:
          cachingOptions: {}
          componentRef:
            name: comp-drift-gate
          dependentTasks:
          - merge-drift
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-drift-plan
          taskInfo:
            name: drift-gate
        for-loop-3:
          componentRef:
            name: comp-for-loop-3
          inputs:
            artifacts:
              pipelinechannel--plan-drift-plan:
                componentInputArtifact: pipelinechannel--plan-drift-plan
            parameters:
              pipelinechannel--plan-drift-Output:
                componentInputParameter: pipelinechannel--plan-drift-Output
              pipelinechannel--plan-drift-parts:
                componentInputParameter: pipelinechannel--plan-drift-parts
          parameterIterator:
            itemInput: pipelinechannel--plan-drift-parts-loop-item
            items:
              inputParameter: pipelinechannel--plan-drift-parts
          taskInfo:
            name: compare
        merge-drift:
          cachingOptions: {}
          componentRef:
            name: comp-merge-drift
          dependentTasks:
          - for-loop-3
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-drift-plan
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: merge-drift
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-drift-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-drift-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-drift-parts:
          parameterType: LIST
  comp-drift-gate:
    executorLabel: exec-drift-gate
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
    outputDefinitions:
      parameters:
        Output:
          parameterType: STRING
  comp-drift-gate-for-one-pod:
    executorLabel: exec-drift-gate-for-one-pod
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
    outputDefinitions:
      parameters:
        Output:
          parameterType: STRING
  comp-drift-in-one-pod:
    executorLabel: exec-drift-in-one-pod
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
  comp-for-loop-3:
    dag:
      tasks:
        compare-dimensions:
          cachingOptions: {}
          componentRef:
            name: comp-compare-dimensions
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-drift-plan
            parameters:
              part:
                componentInputParameter: pipelinechannel--plan-drift-parts-loop-item
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: compare-dimensions
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-drift-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-drift-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-drift-parts:
          parameterType: LIST
        pipelinechannel--plan-drift-parts-loop-item:
          parameterType: STRING
  comp-merge-drift:
    executorLabel: exec-merge-drift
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
  comp-plan-drift:
    executorLabel: exec-plan-drift
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          isOptional: true
      parameters:
        baseline:
          parameterType: STRING
        fan_out:
          defaultValue: auto
          isOptional: true
          parameterType: STRING
        input_uri:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        max_distance:
          defaultValue: 0.2
          isOptional: true
          parameterType: NUMBER_DOUBLE
        no_report:
          defaultValue: false
          isOptional: true
          parameterType: BOOLEAN
        output_uri:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        unit_size:
          defaultValue: 2097152.0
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
    exec-compare-dimensions:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - compare_dimensions
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef compare_dimensions(plan: Input[Artifact], part: str) -> None:\n\
          \    \"\"\"Compare some of the dimensions with the baseline.\"\"\"\n   \
          \ from tensormill.components import runtime\n\n    runtime.work(\"compare\"\
          , plan, part)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-drift-gate:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - drift_gate
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef drift_gate(plan: Input[Artifact]) -> str:\n    \"\"\"Fail if\
          \ the data has drifted. The report is on the task before this one.\"\"\"\
          \n    from tensormill.components import runtime\n\n    return runtime.gate(plan)\n\
          \n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-drift-gate-for-one-pod:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - drift_gate_for_one_pod
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef drift_gate_for_one_pod(plan: Input[Artifact]) -> str:\n    \"\
          \"\"Fail if the data has drifted. The report is on the task before this\
          \ one.\"\"\"\n    from tensormill.components import runtime\n\n    return\
          \ runtime.gate(plan)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-drift-in-one-pod:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - drift_in_one_pod
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef drift_in_one_pod(plan: Input[Artifact], result: Output[Artifact],\
          \ metrics: Output[Metrics], report: Output[HTML]) -> None:\n    \"\"\"Do\
          \ all that is left of the plan.\"\"\"\n    from tensormill.components import\
          \ runtime\n\n    runtime.finish(plan, {\"result\": result, \"metrics\":\
          \ metrics, \"report\": report})\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-merge-drift:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - merge_drift
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef merge_drift(plan: Input[Artifact], result: Output[Artifact],\
          \ metrics: Output[Metrics], report: Output[HTML]) -> str:\n    \"\"\"Publish\
          \ the verdict and its report.\"\"\"\n    from tensormill.components import\
          \ runtime\n\n    return runtime.merge(\"compare\", plan, {\"result\": result,\
          \ \"metrics\": metrics, \"report\": report})\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-plan-drift:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - plan_drift
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef plan_drift(\n    baseline: str,\n    plan: Output[Artifact],\n\
          \    input_uri: str = \"\",\n    input_dataset: Input[Dataset] = None,\n\
          \    output_uri: str = \"\",\n    max_distance: float = 0.2,\n    unit_size:\
          \ int = 2097152,\n    no_report: bool = False,\n    workers: int = 4,\n\
          \    fan_out: str = \"auto\",\n) -> NamedTuple(\"Route\", Output=bool, parts=list[str],\
          \ needs_gpu=bool, uri=str):\n    \"\"\"Match the features with the baseline's.\"\
          \"\"\n    from tensormill.components import runtime\n\n    return tuple(runtime.plan_route(\"\
          drift\", {\"input_uri\": input_uri, \"input_dataset\": input_dataset, \"\
          baseline\": baseline, \"output_uri\": output_uri, \"max_distance\": max_distance,\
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
            outputParameterKey: uri
            producerSubtask: plan-drift
    tasks:
      condition-1:
        componentRef:
          name: comp-condition-1
        dependentTasks:
        - plan-drift
        inputs:
          artifacts:
            pipelinechannel--plan-drift-plan:
              taskOutputArtifact:
                outputArtifactKey: plan
                producerTask: plan-drift
          parameters:
            pipelinechannel--plan-drift-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: plan-drift
        taskInfo:
          name: in one pod
        triggerPolicy:
          condition: inputs.parameter_values['pipelinechannel--plan-drift-Output']
            == false
      condition-2:
        componentRef:
          name: comp-condition-2
        dependentTasks:
        - plan-drift
        inputs:
          artifacts:
            pipelinechannel--plan-drift-plan:
              taskOutputArtifact:
                outputArtifactKey: plan
                producerTask: plan-drift
          parameters:
            pipelinechannel--plan-drift-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: plan-drift
            pipelinechannel--plan-drift-parts:
              taskOutputParameter:
                outputParameterKey: parts
                producerTask: plan-drift
        taskInfo:
          name: spread
        triggerPolicy:
          condition: inputs.parameter_values['pipelinechannel--plan-drift-Output']
            == true
      plan-drift:
        cachingOptions: {}
        componentRef:
          name: comp-plan-drift
        inputs:
          parameters:
            baseline:
              componentInputParameter: baseline
            fan_out:
              componentInputParameter: fan_out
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
          name: plan-drift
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
        exec-compare-dimensions:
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
        exec-drift-gate:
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
        exec-drift-gate-for-one-pod:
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
        exec-drift-in-one-pod:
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
        exec-merge-drift:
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
        exec-plan-drift:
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
