# PIPELINE DEFINITION
# Name: verify-shards
# Description: Prove that every document and posting is in the shards exactly once, and report their balance.
# Inputs:
#    plan: system.Artifact
# Outputs:
#    Output: str
#    metrics: system.Metrics
#    report: system.HTML
#    result: system.Artifact
components:
  comp-verify-shards:
    executorLabel: exec-verify-shards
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
deploymentSpec:
  executors:
    exec-verify-shards:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - verify_shards
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef verify_shards(\n    plan: Input[Artifact], result: Output[Artifact],\
          \ metrics: Output[Metrics], report: Output[HTML]\n) -> str:\n    \"\"\"\
          Prove that every document and posting is in the shards exactly once, and\
          \ report their balance.\"\"\"\n    parameters = dict(locals())\n    from\
          \ tensormill.components import runtime\n\n    return runtime.merge(\"verify\"\
          , plan, parameters, work_first=True)\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
pipelineInfo:
  name: verify-shards
root:
  dag:
    outputs:
      artifacts:
        metrics:
          artifactSelectors:
          - outputArtifactKey: metrics
            producerSubtask: verify-shards
        report:
          artifactSelectors:
          - outputArtifactKey: report
            producerSubtask: verify-shards
        result:
          artifactSelectors:
          - outputArtifactKey: result
            producerSubtask: verify-shards
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: verify-shards
    tasks:
      verify-shards:
        cachingOptions: {}
        componentRef:
          name: comp-verify-shards
        inputs:
          artifacts:
            plan:
              componentInputArtifact: plan
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: verify-shards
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
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
