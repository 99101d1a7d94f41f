# PIPELINE DEFINITION
# Name: merge-histograms
# Description: Add up the workers' histograms, pick the exact quantiles, and publish the statistics.
# Inputs:
#    counts: system.Dataset
# Outputs:
#    Output: str
#    metrics: system.Metrics
#    output_dataset: system.Dataset
#    report: system.HTML
#    result: system.Artifact
components:
  comp-merge-histograms:
    executorLabel: exec-merge-histograms
    inputDefinitions:
      artifacts:
        counts:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          description: The output of a count_values task.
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
    exec-merge-histograms:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - merge_histograms
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef merge_histograms(\n    counts: Input[Dataset],\n    result: Output[Artifact],\n\
          \    metrics: Output[Metrics],\n    report: Output[HTML],\n    output_dataset:\
          \ Output[Dataset],\n) -> str:\n    \"\"\"Add up the workers' histograms,\
          \ pick the exact quantiles, and publish the statistics.\"\"\"\n    parameters\
          \ = dict(locals())\n    from tensormill.components.runtime import steps\n\
          \n    return steps.merge_histograms(parameters)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
pipelineInfo:
  name: merge-histograms
root:
  dag:
    outputs:
      artifacts:
        metrics:
          artifactSelectors:
          - outputArtifactKey: metrics
            producerSubtask: merge-histograms
        output_dataset:
          artifactSelectors:
          - outputArtifactKey: output_dataset
            producerSubtask: merge-histograms
        report:
          artifactSelectors:
          - outputArtifactKey: report
            producerSubtask: merge-histograms
        result:
          artifactSelectors:
          - outputArtifactKey: result
            producerSubtask: merge-histograms
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: merge-histograms
    tasks:
      merge-histograms:
        cachingOptions: {}
        componentRef:
          name: comp-merge-histograms
        inputs:
          artifacts:
            counts:
              componentInputArtifact: counts
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: merge-histograms
  inputDefinitions:
    artifacts:
      counts:
        artifactType:
          schemaTitle: system.Dataset
          schemaVersion: 0.0.1
        description: The output of a count_values task.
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
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        exec-merge-histograms:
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
