# PIPELINE DEFINITION
# Name: merge-root-packing
# Description: Publish each root's shards with their targets and names.
# Inputs:
#    plan: system.Artifact
# Outputs:
#    Output: str
#    metrics: system.Metrics
#    report: system.HTML
#    result: system.Artifact
components:
  comp-merge-root-packing:
    executorLabel: exec-merge-root-packing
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
    exec-merge-root-packing:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - merge_root_packing
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef merge_root_packing(\n    plan: Input[Artifact], result: Output[Artifact],\
          \ metrics: Output[Metrics], report: Output[HTML]\n) -> str:\n    \"\"\"\
          Publish each root's shards with their targets and names.\"\"\"\n    parameters\
          \ = dict(locals())\n    from tensormill.components import runtime\n\n  \
          \  return runtime.merge(\"pack\", plan, parameters)\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
pipelineInfo:
  name: merge-root-packing
root:
  dag:
    outputs:
      artifacts:
        metrics:
          artifactSelectors:
          - outputArtifactKey: metrics
            producerSubtask: merge-root-packing
        report:
          artifactSelectors:
          - outputArtifactKey: report
            producerSubtask: merge-root-packing
        result:
          artifactSelectors:
          - outputArtifactKey: result
            producerSubtask: merge-root-packing
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: merge-root-packing
    tasks:
      merge-root-packing:
        cachingOptions: {}
        componentRef:
          name: comp-merge-root-packing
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
          name: merge-root-packing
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
