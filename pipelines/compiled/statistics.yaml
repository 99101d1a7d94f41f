# PIPELINE DEFINITION
# Name: statistics
# Description: Compute exact per-dimension statistics, quantiles and histograms of tensor files.
# Inputs:
#    axis: int [Default: -1.0]
#    bins: int [Default: 4096.0]
#    exclude: str [Default: '']
#    export: str [Default: '']
#    fan_out: str [Default: 'auto']
#    flatten: bool [Default: False]
#    gaussian: str [Default: '']
#    input_uri: str
#    key: str [Default: '']
#    legacy_bins: bool [Default: False]
#    name: str [Default: '']
#    no_report: bool [Default: False]
#    on_bad: str [Default: 'fail']
#    output_uri: str [Default: '']
#    pattern: str [Default: '']
#    quantiles: str [Default: '0.01,0.5,0.99']
#    unit_size: int [Default: 2147483648.0]
#    workers: int [Default: 4.0]
# Outputs:
#    Output: str
components:
  comp-add-counts:
    executorLabel: exec-add-counts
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
        statistics-in-one-pod:
          cachingOptions: {}
          componentRef:
            name: comp-statistics-in-one-pod
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-statistics-plan
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: statistics-in-one-pod
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-statistics-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-statistics-Output:
          parameterType: BOOLEAN
  comp-condition-2:
    dag:
      tasks:
        for-loop-3:
          componentRef:
            name: comp-for-loop-3
          inputs:
            artifacts:
              pipelinechannel--plan-statistics-plan:
                componentInputArtifact: pipelinechannel--plan-statistics-plan
            parameters:
              pipelinechannel--plan-statistics-Output:
                componentInputParameter: pipelinechannel--plan-statistics-Output
              pipelinechannel--plan-statistics-parts:
                componentInputParameter: pipelinechannel--plan-statistics-parts
          parameterIterator:
            itemInput: pipelinechannel--plan-statistics-parts-loop-item
            items:
              inputParameter: pipelinechannel--plan-statistics-parts
          taskInfo:
            name: pass one
        merge-histogram:
          cachingOptions: {}
          componentRef:
            name: comp-merge-histogram
          dependentTasks:
          - rest-of-statistics
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-statistics-plan
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: merge-histogram
        merge-statistics:
          cachingOptions: {}
          componentRef:
            name: comp-merge-statistics
          dependentTasks:
          - for-loop-3
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-statistics-plan
            parameters:
              parts:
                componentInputParameter: pipelinechannel--plan-statistics-parts
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: merge-statistics
        rest-of-statistics:
          cachingOptions:
            enableCache: true
          componentRef:
            name: comp-rest-of-statistics
          dependentTasks:
          - merge-statistics
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-statistics-plan
            parameters:
              histogram_parts:
                taskOutputParameter:
                  outputParameterKey: histogram_parts
                  producerTask: merge-statistics
              quantiles_parts:
                taskOutputParameter:
                  outputParameterKey: quantiles_parts
                  producerTask: merge-statistics
              totals_parts:
                taskOutputParameter:
                  outputParameterKey: totals_parts
                  producerTask: merge-statistics
          taskInfo:
            name: rest-of-statistics
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-statistics-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-statistics-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-statistics-parts:
          parameterType: LIST
  comp-count-values:
    executorLabel: exec-count-values
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        part:
          parameterType: STRING
  comp-fill-histogram:
    executorLabel: exec-fill-histogram
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        part:
          parameterType: STRING
  comp-for-loop-1:
    dag:
      tasks:
        add-counts:
          cachingOptions: {}
          componentRef:
            name: comp-add-counts
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan
            parameters:
              part:
                componentInputParameter: pipelinechannel--totals_parts-loop-item
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: add-counts
    inputDefinitions:
      artifacts:
        pipelinechannel--plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--totals_parts:
          parameterType: LIST
        pipelinechannel--totals_parts-loop-item:
          parameterType: STRING
  comp-for-loop-2:
    dag:
      tasks:
        fill-histogram:
          cachingOptions: {}
          componentRef:
            name: comp-fill-histogram
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan
            parameters:
              part:
                componentInputParameter: pipelinechannel--histogram_parts-loop-item
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: fill-histogram
    inputDefinitions:
      artifacts:
        pipelinechannel--plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--histogram_parts:
          parameterType: LIST
        pipelinechannel--histogram_parts-loop-item:
          parameterType: STRING
  comp-for-loop-3:
    dag:
      tasks:
        count-values:
          cachingOptions: {}
          componentRef:
            name: comp-count-values
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-statistics-plan
            parameters:
              part:
                componentInputParameter: pipelinechannel--plan-statistics-parts-loop-item
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: count-values
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-statistics-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-statistics-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-statistics-parts:
          parameterType: LIST
        pipelinechannel--plan-statistics-parts-loop-item:
          parameterType: STRING
  comp-for-loop-3-2:
    dag:
      tasks:
        pick-quantiles:
          cachingOptions: {}
          componentRef:
            name: comp-pick-quantiles
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan
            parameters:
              part:
                componentInputParameter: pipelinechannel--quantiles_parts-loop-item
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: pick-quantiles
    inputDefinitions:
      artifacts:
        pipelinechannel--plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--quantiles_parts:
          parameterType: LIST
        pipelinechannel--quantiles_parts-loop-item:
          parameterType: STRING
  comp-merge-histogram:
    executorLabel: exec-merge-histogram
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
  comp-merge-statistics:
    executorLabel: exec-merge-statistics
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        parts:
          parameterType: LIST
    outputDefinitions:
      parameters:
        histogram_parts:
          parameterType: LIST
        quantiles_parts:
          parameterType: LIST
        totals_parts:
          parameterType: LIST
  comp-pick-quantiles:
    executorLabel: exec-pick-quantiles
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        part:
          parameterType: STRING
  comp-plan-statistics:
    executorLabel: exec-plan-statistics
    inputDefinitions:
      artifacts:
        input_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          isOptional: true
      parameters:
        axis:
          defaultValue: -1.0
          isOptional: true
          parameterType: NUMBER_INTEGER
        bins:
          defaultValue: 4096.0
          isOptional: true
          parameterType: NUMBER_INTEGER
        exclude:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        export:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        fan_out:
          defaultValue: auto
          isOptional: true
          parameterType: STRING
        flatten:
          defaultValue: false
          isOptional: true
          parameterType: BOOLEAN
        gaussian:
          defaultValue: ''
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
        legacy_bins:
          defaultValue: false
          isOptional: true
          parameterType: BOOLEAN
        name:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        no_report:
          defaultValue: false
          isOptional: true
          parameterType: BOOLEAN
        on_bad:
          defaultValue: fail
          isOptional: true
          parameterType: STRING
        output_uri:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        pattern:
          defaultValue: ''
          isOptional: true
          parameterType: STRING
        quantiles:
          defaultValue: 0.01,0.5,0.99
          isOptional: true
          parameterType: STRING
        unit_size:
          defaultValue: 2147483648.0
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
  comp-rest-of-statistics:
    dag:
      tasks:
        for-loop-1:
          componentRef:
            name: comp-for-loop-1
          inputs:
            artifacts:
              pipelinechannel--plan:
                componentInputArtifact: plan
            parameters:
              pipelinechannel--totals_parts:
                componentInputParameter: totals_parts
          parameterIterator:
            itemInput: pipelinechannel--totals_parts-loop-item
            items:
              inputParameter: pipelinechannel--totals_parts
          taskInfo:
            name: totals
        for-loop-2:
          componentRef:
            name: comp-for-loop-2
          dependentTasks:
          - for-loop-1
          inputs:
            artifacts:
              pipelinechannel--plan:
                componentInputArtifact: plan
            parameters:
              pipelinechannel--histogram_parts:
                componentInputParameter: histogram_parts
          parameterIterator:
            itemInput: pipelinechannel--histogram_parts-loop-item
            items:
              inputParameter: pipelinechannel--histogram_parts
          taskInfo:
            name: pass two
        for-loop-3:
          componentRef:
            name: comp-for-loop-3-2
          dependentTasks:
          - for-loop-2
          inputs:
            artifacts:
              pipelinechannel--plan:
                componentInputArtifact: plan
            parameters:
              pipelinechannel--quantiles_parts:
                componentInputParameter: quantiles_parts
          parameterIterator:
            itemInput: pipelinechannel--quantiles_parts-loop-item
            items:
              inputParameter: pipelinechannel--quantiles_parts
          taskInfo:
            name: quantiles
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        histogram_parts:
          parameterType: LIST
        quantiles_parts:
          parameterType: LIST
        totals_parts:
          parameterType: LIST
  comp-statistics-in-one-pod:
    executorLabel: exec-statistics-in-one-pod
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
    exec-add-counts:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - add_counts
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef add_counts(plan: Input[Artifact], part: str) -> None:\n    \"\
          \"\"Add up pass one for some of the dimensions.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    runtime.work(\"totals\", plan, part)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-count-values:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - count_values
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef count_values(plan: Input[Artifact], part: str) -> None:\n   \
          \ \"\"\"Pass one: count the values of one part of the input.\"\"\"\n   \
          \ from tensormill.components import runtime\n\n    runtime.work(\"count\"\
          , plan, part)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-fill-histogram:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - fill_histogram
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef fill_histogram(plan: Input[Artifact], part: str) -> None:\n \
          \   \"\"\"Pass two: fill the histograms, and collect the values around each\
          \ quantile.\"\"\"\n    from tensormill.components import runtime\n\n   \
          \ runtime.work(\"histogram\", plan, part)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-merge-histogram:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - merge_histogram
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef merge_histogram(plan: Input[Artifact], result: Output[Artifact],\
          \ metrics: Output[Metrics], report: Output[HTML]) -> str:\n    \"\"\"Publish\
          \ the statistics, their state and their report.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    return runtime.merge(\"histogram\", plan, {\"result\"\
          : result, \"metrics\": metrics, \"report\": report})\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-merge-statistics:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - merge_statistics
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef merge_statistics(plan: Input[Artifact], parts: list[str]) ->\
          \ NamedTuple(\"Parts\", totals_parts=list[str], histogram_parts=list[str],\
          \ quantiles_parts=list[str]):\n    \"\"\"Check pass one, and decide what\
          \ is left to do.\"\"\"\n    from tensormill.components import runtime\n\n\
          \    return runtime.route(\"count\", plan, parts)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-pick-quantiles:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pick_quantiles
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pick_quantiles(plan: Input[Artifact], part: str) -> None:\n \
          \   \"\"\"Add up pass two for some of the dimensions.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    runtime.work(\"quantiles\", plan, part)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-plan-statistics:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - plan_statistics
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef plan_statistics(\n    plan: Output[Artifact],\n    input_uri:\
          \ str = \"\",\n    input_dataset: Input[Dataset] = None,\n    output_uri:\
          \ str = \"\",\n    key: str = \"\",\n    pattern: str = \"\",\n    exclude:\
          \ str = \"\",\n    axis: int = -1,\n    flatten: bool = False,\n    gaussian:\
          \ str = \"\",\n    quantiles: str = \"0.01,0.5,0.99\",\n    bins: int =\
          \ 4096,\n    legacy_bins: bool = False,\n    on_bad: str = \"fail\",\n \
          \   export: str = \"\",\n    name: str = \"\",\n    unit_size: int = 2147483648,\n\
          \    no_report: bool = False,\n    workers: int = 4,\n    fan_out: str =\
          \ \"auto\",\n) -> NamedTuple(\"Route\", Output=bool, parts=list[str], needs_gpu=bool,\
          \ uri=str):\n    \"\"\"List the tensor files, and divide them among the\
          \ workers.\"\"\"\n    from tensormill.components import runtime\n\n    return\
          \ tuple(runtime.plan_route(\"statistics\", {\"input_uri\": input_uri, \"\
          input_dataset\": input_dataset, \"output_uri\": output_uri, \"key\": key,\
          \ \"pattern\": pattern, \"exclude\": exclude, \"axis\": axis, \"flatten\"\
          : flatten, \"gaussian\": gaussian, \"quantiles\": quantiles, \"bins\": bins,\
          \ \"legacy_bins\": legacy_bins, \"on_bad\": on_bad, \"export\": export,\
          \ \"name\": name, \"unit_size\": unit_size, \"no_report\": no_report, \"\
          workers\": workers, \"fan_out\": fan_out, \"plan\": plan}))\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-statistics-in-one-pod:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - statistics_in_one_pod
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef statistics_in_one_pod(plan: Input[Artifact], result: Output[Artifact],\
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
  description: Compute exact per-dimension statistics, quantiles and histograms of
    tensor files.
  name: statistics
root:
  dag:
    outputs:
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: uri
            producerSubtask: plan-statistics
    tasks:
      condition-1:
        componentRef:
          name: comp-condition-1
        dependentTasks:
        - plan-statistics
        inputs:
          artifacts:
            pipelinechannel--plan-statistics-plan:
              taskOutputArtifact:
                outputArtifactKey: plan
                producerTask: plan-statistics
          parameters:
            pipelinechannel--plan-statistics-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: plan-statistics
        taskInfo:
          name: in one pod
        triggerPolicy:
          condition: inputs.parameter_values['pipelinechannel--plan-statistics-Output']
            == false
      condition-2:
        componentRef:
          name: comp-condition-2
        dependentTasks:
        - plan-statistics
        inputs:
          artifacts:
            pipelinechannel--plan-statistics-plan:
              taskOutputArtifact:
                outputArtifactKey: plan
                producerTask: plan-statistics
          parameters:
            pipelinechannel--plan-statistics-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: plan-statistics
            pipelinechannel--plan-statistics-parts:
              taskOutputParameter:
                outputParameterKey: parts
                producerTask: plan-statistics
        taskInfo:
          name: spread
        triggerPolicy:
          condition: inputs.parameter_values['pipelinechannel--plan-statistics-Output']
            == true
      plan-statistics:
        cachingOptions: {}
        componentRef:
          name: comp-plan-statistics
        inputs:
          parameters:
            axis:
              componentInputParameter: axis
            bins:
              componentInputParameter: bins
            exclude:
              componentInputParameter: exclude
            export:
              componentInputParameter: export
            fan_out:
              componentInputParameter: fan_out
            flatten:
              componentInputParameter: flatten
            gaussian:
              componentInputParameter: gaussian
            input_uri:
              componentInputParameter: input_uri
            key:
              componentInputParameter: key
            legacy_bins:
              componentInputParameter: legacy_bins
            name:
              componentInputParameter: name
            no_report:
              componentInputParameter: no_report
            on_bad:
              componentInputParameter: on_bad
            output_uri:
              componentInputParameter: output_uri
            pattern:
              componentInputParameter: pattern
            quantiles:
              componentInputParameter: quantiles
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
          name: plan-statistics
  inputDefinitions:
    parameters:
      axis:
        defaultValue: -1.0
        description: The feature axis. 0 gives per-channel figures for [C, H, W].
        isOptional: true
        parameterType: NUMBER_INTEGER
      bins:
        defaultValue: 4096.0
        description: Histogram bins in each dimension.
        isOptional: true
        parameterType: NUMBER_INTEGER
      exclude:
        defaultValue: ''
        description: Globs of files or folders to leave out.
        isOptional: true
        parameterType: STRING
      export:
        defaultValue: ''
        description: 'Other tools'' files to write as well: q01-q99, openpi or lerobot.'
        isOptional: true
        parameterType: STRING
      fan_out:
        defaultValue: auto
        description: 'Whether to spread the work over pods: auto (by its size), always
          or never. It changes no result.'
        isOptional: true
        parameterType: STRING
      flatten:
        defaultValue: false
        description: Put every value in one dimension, as for pitch.
        isOptional: true
        parameterType: BOOLEAN
      gaussian:
        defaultValue: ''
        description: The axis holds means, and then logvar or std. Adds the figures
          of sampled latents.
        isOptional: true
        parameterType: STRING
      input_uri:
        description: Tensor files, or folders that are searched for them. Comma-separated.
        parameterType: STRING
      key:
        defaultValue: ''
        description: A field to read, or a glob of fields. Each key is one feature.
          By default, the only array.
        isOptional: true
        parameterType: STRING
      legacy_bins:
        defaultValue: false
        description: Bin as the original script did. Quantiles stay exact.
        isOptional: true
        parameterType: BOOLEAN
      name:
        defaultValue: ''
        description: The n-th name renames the n-th key, in exports and stats.json.
        isOptional: true
        parameterType: STRING
      no_report:
        defaultValue: false
        description: Leave out the HTML report.
        isOptional: true
        parameterType: BOOLEAN
      on_bad:
        defaultValue: fail
        description: 'At a bad file: fail, or skip it and list it.'
        isOptional: true
        parameterType: STRING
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
      quantiles:
        defaultValue: 0.01,0.5,0.99
        description: Quantiles to compute, comma-separated.
        isOptional: true
        parameterType: STRING
      unit_size:
        defaultValue: 2147483648.0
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
        exec-add-counts:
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
        exec-count-values:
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
        exec-fill-histogram:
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
        exec-merge-histogram:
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
        exec-merge-statistics:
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
        exec-pick-quantiles:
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
        exec-plan-statistics:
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
        exec-statistics-in-one-pod:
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
