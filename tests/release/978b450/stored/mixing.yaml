# PIPELINE DEFINITION
# Name: mixing
# Description: Record a weighted mixture of packed datasets, for a trainer to open by one URI.
# Inputs:
#    input_uri: str
#    no_report: bool [Default: False]
#    output_uri: str
#    seed: int [Default: 0.0]
#    weights: str [Default: '']
# Outputs:
#    Output: str
#    metrics: system.Metrics
#    report: system.HTML
#    result: system.Artifact
components:
  comp-mixing:
    executorLabel: exec-mixing
    inputDefinitions:
      parameters:
        input_uri:
          description: Output folders of `tensormill pack`. Comma-separated.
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
        seed:
          defaultValue: 0.0
          description: Seeds the order in which samples are drawn.
          isOptional: true
          parameterType: NUMBER_INTEGER
        weights:
          defaultValue: ''
          description: Each source's share of the samples, such as 3,1. By default,
            equal.
          isOptional: true
          parameterType: STRING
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
    exec-mixing:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - mixing
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef mixing(\n    input_uri: str,\n    output_uri: str,\n    result:\
          \ Output[Artifact],\n    metrics: Output[Metrics],\n    report: Output[HTML],\n\
          \    weights: str = \"\",\n    seed: int = 0,\n    no_report: bool = False,\n\
          ) -> str:\n    \"\"\"Record a weighted mixture of packed datasets, for a\
          \ trainer to open by one URI.\"\"\"\n    parameters = dict(locals())\n \
          \   from tensormill.components import runtime\n\n    return runtime.whole(\"\
          mixing\", parameters)\n\n"
        env:
        - name: GOOGLE_APPLICATION_CREDENTIALS
          value: /var/run/secrets/tensormill/account.json
        image: registry.example.com/team/tensormill:0.1.0
        resources:
          cpuLimit: 3.0
          cpuRequest: 3.0
          memoryRequest: 6.442450944
          resourceCpuLimit: '3'
          resourceCpuRequest: '3'
          resourceMemoryRequest: 6Gi
pipelineInfo:
  name: mixing
root:
  dag:
    outputs:
      artifacts:
        metrics:
          artifactSelectors:
          - outputArtifactKey: metrics
            producerSubtask: mixing
        report:
          artifactSelectors:
          - outputArtifactKey: report
            producerSubtask: mixing
        result:
          artifactSelectors:
          - outputArtifactKey: result
            producerSubtask: mixing
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: mixing
    tasks:
      mixing:
        cachingOptions: {}
        componentRef:
          name: comp-mixing
        inputs:
          parameters:
            input_uri:
              componentInputParameter: input_uri
            no_report:
              componentInputParameter: no_report
            output_uri:
              componentInputParameter: output_uri
            seed:
              componentInputParameter: seed
            weights:
              componentInputParameter: weights
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          maxRetryCount: 3
        taskInfo:
          name: mixing
  inputDefinitions:
    parameters:
      input_uri:
        description: Output folders of `tensormill pack`. Comma-separated.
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
      seed:
        defaultValue: 0.0
        description: Seeds the order in which samples are drawn.
        isOptional: true
        parameterType: NUMBER_INTEGER
      weights:
        defaultValue: ''
        description: Each source's share of the samples, such as 3,1. By default,
          equal.
        isOptional: true
        parameterType: STRING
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
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        exec-mixing:
          imagePullSecret:
          - secretName: registry-login
            secretNameParameter:
              runtimeValue:
                constant: registry-login
          nodeSelector:
            labels:
              pool: batch
          pvcMount:
          - constant: datasets
            mountPath: /data
            pvcNameParameter:
              runtimeValue:
                constant: datasets
          secretAsVolume:
          - mountPath: /var/run/secrets/tensormill
            optional: false
            secretName: gcs-key
            secretNameParameter:
              runtimeValue:
                constant: gcs-key
          tolerations:
          - effect: NoSchedule
            key: spot
            operator: Exists
