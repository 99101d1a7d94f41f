# PIPELINE DEFINITION
# Name: plan-root-packing
# Description: Divide the train split of every root into shards.
# Inputs:
#    packed_uri: str
#    validation_uri: str
#    workers: int
# Outputs:
#    Output: list
#    plan: system.Artifact
components:
  comp-plan-root-packing:
    executorLabel: exec-plan-root-packing
    inputDefinitions:
      parameters:
        packed_uri:
          description: The folder for the packed roots.
          parameterType: STRING
        validation_uri:
          description: The validation's output folder.
          parameterType: STRING
        workers:
          description: How many pods share the work. It changes no result.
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
    exec-plan-root-packing:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - plan_root_packing
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef plan_root_packing(validation_uri: str, packed_uri: str, workers:\
          \ int, plan: Output[Artifact]) -> list[str]:\n    \"\"\"Divide the train\
          \ split of every root into shards.\"\"\"\n    from tensormill.components.preprocess\
          \ import routes\n\n    return routes.plan_packing(validation_uri, packed_uri,\
          \ workers, plan)\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
pipelineInfo:
  name: plan-root-packing
root:
  dag:
    outputs:
      artifacts:
        plan:
          artifactSelectors:
          - outputArtifactKey: plan
            producerSubtask: plan-root-packing
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: plan-root-packing
    tasks:
      plan-root-packing:
        cachingOptions: {}
        componentRef:
          name: comp-plan-root-packing
        inputs:
          parameters:
            packed_uri:
              componentInputParameter: packed_uri
            validation_uri:
              componentInputParameter: validation_uri
            workers:
              componentInputParameter: workers
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: plan-root-packing
  inputDefinitions:
    parameters:
      packed_uri:
        description: The folder for the packed roots.
        parameterType: STRING
      validation_uri:
        description: The validation's output folder.
        parameterType: STRING
      workers:
        description: How many pods share the work. It changes no result.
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
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
