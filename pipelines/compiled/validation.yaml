# PIPELINE DEFINITION
# Name: validation
# Description: Read every byte of a dataset, report all that is wrong, and fail if it has errors.
# Inputs:
#    exclude: str [Default: '']
#    fan_out: str [Default: 'auto']
#    input_uri: str
#    key: str [Default: '']
#    layout: str [Default: 'auto']
#    no_report: bool [Default: False]
#    output_uri: str [Default: '']
#    pattern: str [Default: '']
#    schema: str [Default: '']
#    shape: str [Default: '']
#    split: str [Default: '']
#    strict: bool [Default: False]
#    unit_size: int [Default: 268435456.0]
#    workers: int [Default: 4.0]
# Outputs:
#    Output: str
components:
  comp-condition-1:
    dag:
      tasks:
        validation-gate-for-one-pod:
          cachingOptions: {}
          componentRef:
            name: comp-validation-gate-for-one-pod
          dependentTasks:
          - validation-in-one-pod
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-validation-plan
          taskInfo:
            name: validation-gate-for-one-pod
        validation-in-one-pod:
          cachingOptions: {}
          componentRef:
            name: comp-validation-in-one-pod
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-validation-plan
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: validation-in-one-pod
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-validation-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-validation-Output:
          parameterType: BOOLEAN
  comp-condition-2:
    dag:
      tasks:
        for-loop-3:
          componentRef:
            name: comp-for-loop-3
          inputs:
            artifacts:
              pipelinechannel--plan-validation-plan:
                componentInputArtifact: pipelinechannel--plan-validation-plan
            parameters:
              pipelinechannel--plan-validation-Output:
                componentInputParameter: pipelinechannel--plan-validation-Output
              pipelinechannel--plan-validation-parts:
                componentInputParameter: pipelinechannel--plan-validation-parts
          parameterIterator:
            itemInput: pipelinechannel--plan-validation-parts-loop-item
            items:
              inputParameter: pipelinechannel--plan-validation-parts
          taskInfo:
            name: validate
        merge-validation:
          cachingOptions: {}
          componentRef:
            name: comp-merge-validation
          dependentTasks:
          - for-loop-3
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-validation-plan
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: merge-validation
        validation-gate:
          cachingOptions: {}
          componentRef:
            name: comp-validation-gate
          dependentTasks:
          - merge-validation
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-validation-plan
          taskInfo:
            name: validation-gate
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-validation-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-validation-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-validation-parts:
          parameterType: LIST
  comp-for-loop-3:
    dag:
      tasks:
        validate-files:
          cachingOptions: {}
          componentRef:
            name: comp-validate-files
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-validation-plan
            parameters:
              part:
                componentInputParameter: pipelinechannel--plan-validation-parts-loop-item
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: validate-files
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-validation-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-validation-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-validation-parts:
          parameterType: LIST
        pipelinechannel--plan-validation-parts-loop-item:
          parameterType: STRING
  comp-merge-validation:
    executorLabel: exec-merge-validation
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
  comp-plan-validation:
    executorLabel: exec-plan-validation
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          isOptional: true
      parameters:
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
        layout:
          defaultValue: auto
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
        schema:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        shape:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        split:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        strict:
          defaultValue: false
          isOptional: true
          parameterType: BOOLEAN
        unit_size:
          defaultValue: 268435456.0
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
  comp-validate-files:
    executorLabel: exec-validate-files
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        part:
          parameterType: STRING
  comp-validation-gate:
    executorLabel: exec-validation-gate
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
  comp-validation-gate-for-one-pod:
    executorLabel: exec-validation-gate-for-one-pod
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
  comp-validation-in-one-pod:
    executorLabel: exec-validation-in-one-pod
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
deploymentSpec:
  executors:
    exec-merge-validation:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - merge_validation
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef merge_validation(plan: Input[Artifact], result: Output[Artifact],\
          \ metrics: Output[Metrics], report: Output[HTML]) -> str:\n    \"\"\"Compare\
          \ the files with each other, and publish the verdict and its report.\"\"\
          \"\n    from tensormill.components import runtime\n\n    return runtime.merge(\"\
          validate\", plan, {\"result\": result, \"metrics\": metrics, \"report\"\
          : report})\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-plan-validation:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - plan_validation
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef plan_validation(\n    plan: Output[Artifact],\n    input_uri:\
          \ str = \"\",\n    input_dataset: Input[Dataset] = None,\n    output_uri:\
          \ str = \"\",\n    layout: str = \"auto\",\n    split: str = \"\",\n   \
          \ key: str = \"\",\n    pattern: str = \"\",\n    exclude: str = \"\",\n\
          \    shape: str = \"\",\n    schema: str = \"\",\n    strict: bool = False,\n\
          \    unit_size: int = 268435456,\n    no_report: bool = False,\n    workers:\
          \ int = 4,\n    fan_out: str = \"auto\",\n) -> NamedTuple(\"Route\", Output=bool,\
          \ parts=list[str], needs_gpu=bool, uri=str):\n    \"\"\"Detect the layout,\
          \ list the files, and divide them among the workers.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    return tuple(runtime.plan_route(\"validation\",\
          \ {\"input_uri\": input_uri, \"input_dataset\": input_dataset, \"output_uri\"\
          : output_uri, \"layout\": layout, \"split\": split, \"key\": key, \"pattern\"\
          : pattern, \"exclude\": exclude, \"shape\": shape, \"schema\": schema, \"\
          strict\": strict, \"unit_size\": unit_size, \"no_report\": no_report, \"\
          workers\": workers, \"fan_out\": fan_out, \"plan\": plan}))\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-validate-files:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - validate_files
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef validate_files(plan: Input[Artifact], part: str) -> None:\n \
          \   \"\"\"Read every byte of one part of the dataset.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    runtime.work(\"validate\", plan, part)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-validation-gate:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - validation_gate
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef validation_gate(plan: Input[Artifact]) -> str:\n    \"\"\"Fail\
          \ if the validation failed. The report is on the task before this one.\"\
          \"\"\n    from tensormill.components import runtime\n\n    return runtime.gate(plan)\n\
          \n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-validation-gate-for-one-pod:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - validation_gate_for_one_pod
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef validation_gate_for_one_pod(plan: Input[Artifact]) -> str:\n\
          \    \"\"\"Fail if the validation failed. The report is on the task before\
          \ this one.\"\"\"\n    from tensormill.components import runtime\n\n   \
          \ return runtime.gate(plan)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-validation-in-one-pod:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - validation_in_one_pod
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef validation_in_one_pod(plan: Input[Artifact], result: Output[Artifact],\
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
pipelineInfo:
  description: Read every byte of a dataset, report all that is wrong, and fail if
    it has errors.
  name: validation
root:
  dag:
    outputs:
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: uri
            producerSubtask: plan-validation
    tasks:
      condition-1:
        componentRef:
          name: comp-condition-1
        dependentTasks:
        - plan-validation
        inputs:
          artifacts:
            pipelinechannel--plan-validation-plan:
              taskOutputArtifact:
                outputArtifactKey: plan
                producerTask: plan-validation
          parameters:
            pipelinechannel--plan-validation-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: plan-validation
        taskInfo:
          name: in one pod
        triggerPolicy:
          condition: inputs.parameter_values['pipelinechannel--plan-validation-Output']
            == false
      condition-2:
        componentRef:
          name: comp-condition-2
        dependentTasks:
        - plan-validation
        inputs:
          artifacts:
            pipelinechannel--plan-validation-plan:
              taskOutputArtifact:
                outputArtifactKey: plan
                producerTask: plan-validation
          parameters:
            pipelinechannel--plan-validation-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: plan-validation
            pipelinechannel--plan-validation-parts:
              taskOutputParameter:
                outputParameterKey: parts
                producerTask: plan-validation
        taskInfo:
          name: spread
        triggerPolicy:
          condition: inputs.parameter_values['pipelinechannel--plan-validation-Output']
            == true
      plan-validation:
        cachingOptions: {}
        componentRef:
          name: comp-plan-validation
        inputs:
          parameters:
            exclude:
              componentInputParameter: exclude
            fan_out:
              componentInputParameter: fan_out
            input_uri:
              componentInputParameter: input_uri
            key:
              componentInputParameter: key
            layout:
              componentInputParameter: layout
            no_report:
              componentInputParameter: no_report
            output_uri:
              componentInputParameter: output_uri
            pattern:
              componentInputParameter: pattern
            schema:
              componentInputParameter: schema
            shape:
              componentInputParameter: shape
            split:
              componentInputParameter: split
            strict:
              componentInputParameter: strict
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
          name: plan-validation
  inputDefinitions:
    parameters:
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
        description: The dataset's root, or several roots with the same layout. Comma-separated.
        parameterType: STRING
      key:
        defaultValue: ''
        description: Fields to check, by name or glob. By default, all.
        isOptional: true
        parameterType: STRING
      layout:
        defaultValue: auto
        description: auto, tensors, classes, fairseq or coil.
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
      schema:
        defaultValue: ''
        description: A schema.json to enforce. Every departure from it is an error.
        isOptional: true
        parameterType: STRING
      shape:
        defaultValue: ''
        description: The main array's shape, such as 8,32,32, with -1 for any length.
          By default, it is inferred.
        isOptional: true
        parameterType: STRING
      split:
        defaultValue: ''
        description: Splits to check. By default, all.
        isOptional: true
        parameterType: STRING
      strict:
        defaultValue: false
        description: Also check each stored dest_path, and fail on warnings.
        isOptional: true
        parameterType: BOOLEAN
      unit_size:
        defaultValue: 268435456.0
        description: Input bytes in one unit of work, which is the most that a killed
          worker loses.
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
        exec-merge-validation:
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
        exec-plan-validation:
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
        exec-validate-files:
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
        exec-validation-gate:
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
        exec-validation-gate-for-one-pod:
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
        exec-validation-in-one-pod:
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
