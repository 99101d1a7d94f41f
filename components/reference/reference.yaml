# PIPELINE DEFINITION
# Name: reference
# Description: Make a small Dataset that stands for the data at a URI, so that no task has to download that data.
# Inputs:
#    uri: str
# Outputs:
#    output_dataset: system.Dataset
components:
  comp-reference:
    executorLabel: exec-reference
    inputDefinitions:
      parameters:
        uri:
          description: The folder or file that the dataset stands for.
          parameterType: STRING
    outputDefinitions:
      artifacts:
        output_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
deploymentSpec:
  executors:
    exec-reference:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - reference
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef reference(uri: str, output_dataset: Output[Dataset]) -> None:\n\
          \    \"\"\"Make a small Dataset that stands for the data at a URI, so that\
          \ no task has to download that data.\"\"\"\n    parameters = dict(locals())\n\
          \    from tensormill.components.runtime import steps\n\n    steps.reference(parameters)\n\
          \n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 0.5
          cpuRequest: 0.5
          memoryRequest: 0.536870912
          resourceCpuLimit: 500m
          resourceCpuRequest: 500m
          resourceMemoryRequest: 512Mi
pipelineInfo:
  name: reference
root:
  dag:
    outputs:
      artifacts:
        output_dataset:
          artifactSelectors:
          - outputArtifactKey: output_dataset
            producerSubtask: reference
    tasks:
      reference:
        cachingOptions: {}
        componentRef:
          name: comp-reference
        inputs:
          parameters:
            uri:
              componentInputParameter: uri
        taskInfo:
          name: reference
  inputDefinitions:
    parameters:
      uri:
        description: The folder or file that the dataset stands for.
        parameterType: STRING
  outputDefinitions:
    artifacts:
      output_dataset:
        artifactType:
          schemaTitle: system.Dataset
          schemaVersion: 0.0.1
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        exec-reference:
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
