# PIPELINE DEFINITION
# Name: validation
# Description: Read every byte of a dataset, report all that is wrong, and fail if it has errors.
# Inputs:
#    input_uri: str
#    key: str [Default: '']
#    layout: str [Default: 'auto']
#    no_report: bool [Default: False]
#    output_uri: str
#    pattern: str [Default: '']
#    shape: str [Default: '']
#    split: str [Default: '']
#    strict: bool [Default: False]
#    unit_size: int [Default: 268435456.0]
#    workers: int [Default: 4.0]
# Outputs:
#    Output: str
components:
  comp-for-loop-1:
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
                componentInputParameter: pipelinechannel--plan-validation-Output-loop-item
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
          parameterType: LIST
        pipelinechannel--plan-validation-Output-loop-item:
          parameterType: STRING
  comp-merge-validation:
    executorLabel: exec-merge-validation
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
  comp-plan-validation:
    executorLabel: exec-plan-validation
    inputDefinitions:
      parameters:
        input_uri:
          description: The dataset's root, or several roots with the same layout.
            Comma-separated.
          parameterType: STRING
        key:
          defaultValue: ''
          description: The entry that holds the sample. By default, every array is
            checked.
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
          description: 'Folder for the outputs: a gs:// URI, or a path on a volume
            that all pods share.'
          parameterType: STRING
        pattern:
          defaultValue: ''
          description: 'Glob that picks the files: by relative path if it has a slash,
            otherwise by name.'
          isOptional: true
          parameterType: STRING
        shape:
          defaultValue: ''
          description: The sample's shape, such as 8,32,32, with -1 for any length.
            By default, the majority's.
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
  comp-validate-files:
    executorLabel: exec-validate-files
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
  comp-validation-gate:
    executorLabel: exec-validation-gate
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
          description: Where the plan and its work folder are.
    outputDefinitions:
      parameters:
        Output:
          parameterType: STRING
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
        image: tensormill:0.1.0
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
          \ *\n\ndef plan_validation(\n    input_uri: str,\n    output_uri: str,\n\
          \    plan: Output[Artifact],\n    layout: str = \"auto\",\n    split: str\
          \ = \"\",\n    key: str = \"\",\n    pattern: str = \"\",\n    shape: str\
          \ = \"\",\n    strict: bool = False,\n    unit_size: int = 268435456,\n\
          \    no_report: bool = False,\n    workers: int = 4,\n) -> list[str]:\n\
          \    \"\"\"Detect the layout, list the files, and divide them among the\
          \ workers.\"\"\"\n    from tensormill.components import runtime\n\n    return\
          \ runtime.plan(\"validation\", {\"input_uri\": input_uri, \"output_uri\"\
          : output_uri, \"layout\": layout, \"split\": split, \"key\": key, \"pattern\"\
          : pattern, \"shape\": shape, \"strict\": strict, \"unit_size\": unit_size,\
          \ \"no_report\": no_report, \"workers\": workers, \"plan\": plan})\n\n"
        image: tensormill:0.1.0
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
        image: tensormill:0.1.0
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
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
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
            outputParameterKey: Output
            producerSubtask: validation-gate
    tasks:
      for-loop-1:
        componentRef:
          name: comp-for-loop-1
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
        parameterIterator:
          itemInput: pipelinechannel--plan-validation-Output-loop-item
          items:
            inputParameter: pipelinechannel--plan-validation-Output
        taskInfo:
          name: validate
      merge-validation:
        cachingOptions: {}
        componentRef:
          name: comp-merge-validation
        dependentTasks:
        - for-loop-1
        - plan-validation
        inputs:
          artifacts:
            plan:
              taskOutputArtifact:
                outputArtifactKey: plan
                producerTask: plan-validation
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: merge-validation
      plan-validation:
        cachingOptions: {}
        componentRef:
          name: comp-plan-validation
        inputs:
          parameters:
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
      validation-gate:
        cachingOptions: {}
        componentRef:
          name: comp-validation-gate
        dependentTasks:
        - merge-validation
        - plan-validation
        inputs:
          artifacts:
            plan:
              taskOutputArtifact:
                outputArtifactKey: plan
                producerTask: plan-validation
        taskInfo:
          name: validation-gate
  inputDefinitions:
    parameters:
      input_uri:
        description: The dataset's root, or several roots with the same layout. Comma-separated.
        parameterType: STRING
      key:
        defaultValue: ''
        description: The entry that holds the sample. By default, every array is checked.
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
        description: 'Folder for the outputs: a gs:// URI, or a path on a volume that
          all pods share.'
        parameterType: STRING
      pattern:
        defaultValue: ''
        description: 'Glob that picks the files: by relative path if it has a slash,
          otherwise by name.'
        isOptional: true
        parameterType: STRING
      shape:
        defaultValue: ''
        description: The sample's shape, such as 8,32,32, with -1 for any length.
          By default, the majority's.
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
