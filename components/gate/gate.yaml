# PIPELINE DEFINITION
# Name: gate
# Description: Fail if the check before this task failed. The report is on that task, since KFP keeps none of a failed one.
# Inputs:
#    verdict: system.Dataset
# Outputs:
#    Output: str
#    exclude_from: str
#    output_dataset: system.Dataset
#    splits: str
#    training_splits: str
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
pipelineInfo:
  name: gate
root:
  dag:
    outputs:
      artifacts:
        output_dataset:
          artifactSelectors:
          - outputArtifactKey: output_dataset
            producerSubtask: gate
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: gate
        exclude_from:
          valueFromParameter:
            outputParameterKey: exclude_from
            producerSubtask: gate
        splits:
          valueFromParameter:
            outputParameterKey: splits
            producerSubtask: gate
        training_splits:
          valueFromParameter:
            outputParameterKey: training_splits
            producerSubtask: gate
    tasks:
      gate:
        cachingOptions: {}
        componentRef:
          name: comp-gate
        inputs:
          artifacts:
            verdict:
              componentInputArtifact: verdict
        taskInfo:
          name: gate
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
