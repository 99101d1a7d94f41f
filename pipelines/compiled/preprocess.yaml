# PIPELINE DEFINITION
# Name: preprocess
# Description: Validate and prepare latents, speech features and a COIL index. Each branch runs if its URI is given.
# Inputs:
#    accelerator_type: str [Default: 'nvidia.com/gpu']
#    baseline_max_distance: float [Default: 0.2]
#    baseline_uri: str [Default: '']
#    fan_out: str [Default: 'auto']
#    index_uri: str [Default: '']
#    key: str [Default: '']
#    latents_axis: str [Default: '']
#    latents_batched: bool [Default: False]
#    latents_bucket_by: str [Default: '']
#    latents_exclude: str [Default: '']
#    latents_export: str [Default: '']
#    latents_fields: str [Default: '']
#    latents_flatten: bool [Default: False]
#    latents_gaussian: str [Default: '']
#    latents_labels: str [Default: '']
#    latents_layout: str [Default: 'auto']
#    latents_name: str [Default: '']
#    latents_pack: str [Default: 'auto']
#    latents_pattern: str [Default: '']
#    latents_schema: str [Default: '']
#    latents_shape: str [Default: '']
#    latents_uri: str [Default: '']
#    output_uri: str [Default: '']
#    seed: int [Default: 0.0]
#    shards: int [Default: 1.0]
#    speech_cluster_dir: str [Default: '']
#    speech_splits: str [Default: '']
#    speech_uri: str [Default: '']
#    subsample_rate: float [Default: 0.5]
#    use_gpu: bool [Default: True]
#    use_torch: bool [Default: False]
#    weights: str [Default: '']
#    workers: int [Default: 4.0]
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
  comp-add-counts-2:
    executorLabel: exec-add-counts-2
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        part:
          parameterType: STRING
  comp-build-shard:
    executorLabel: exec-build-shard
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        part:
          parameterType: STRING
  comp-check-parameters:
    executorLabel: exec-check-parameters
    inputDefinitions:
      parameters:
        baseline_max_distance:
          parameterType: NUMBER_DOUBLE
        baseline_uri:
          parameterType: STRING
        fan_out:
          parameterType: STRING
        index_uri:
          parameterType: STRING
        key:
          parameterType: STRING
        latents_axis:
          parameterType: STRING
        latents_batched:
          parameterType: BOOLEAN
        latents_bucket_by:
          parameterType: STRING
        latents_exclude:
          parameterType: STRING
        latents_export:
          parameterType: STRING
        latents_fields:
          parameterType: STRING
        latents_flatten:
          parameterType: BOOLEAN
        latents_gaussian:
          parameterType: STRING
        latents_labels:
          parameterType: STRING
        latents_layout:
          parameterType: STRING
        latents_name:
          parameterType: STRING
        latents_pack:
          parameterType: STRING
        latents_pattern:
          parameterType: STRING
        latents_schema:
          parameterType: STRING
        latents_shape:
          parameterType: STRING
        latents_uri:
          parameterType: STRING
        output_uri:
          parameterType: STRING
        seed:
          parameterType: NUMBER_INTEGER
        shards:
          parameterType: NUMBER_INTEGER
        speech_cluster_dir:
          parameterType: STRING
        speech_splits:
          parameterType: STRING
        speech_uri:
          parameterType: STRING
        subsample_rate:
          parameterType: NUMBER_DOUBLE
        use_gpu:
          parameterType: BOOLEAN
        use_torch:
          parameterType: BOOLEAN
        weights:
          parameterType: STRING
        workers:
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      artifacts:
        output_dataset:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        index_in_one_pod:
          parameterType: BOOLEAN
        index_spread:
          parameterType: BOOLEAN
        latents_comparisons:
          parameterType: LIST
        latents_in_one_pod:
          parameterType: BOOLEAN
        latents_spread:
          parameterType: BOOLEAN
        run:
          parameterType: STRING
        speech_comparisons:
          parameterType: LIST
        speech_in_one_pod:
          parameterType: BOOLEAN
        speech_on_one_gpu:
          parameterType: BOOLEAN
        speech_spread:
          parameterType: BOOLEAN
  comp-compare-with-baseline:
    executorLabel: exec-compare-with-baseline
    inputDefinitions:
      parameters:
        branch:
          parameterType: STRING
        run:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        metrics:
          artifactType:
            schemaTitle: system.Metrics
            schemaVersion: 0.0.1
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
        report:
          artifactType:
            schemaTitle: system.HTML
            schemaVersion: 0.0.1
  comp-compare-with-baseline-2:
    executorLabel: exec-compare-with-baseline-2
    inputDefinitions:
      parameters:
        branch:
          parameterType: STRING
        run:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        metrics:
          artifactType:
            schemaTitle: system.Metrics
            schemaVersion: 0.0.1
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
        report:
          artifactType:
            schemaTitle: system.HTML
            schemaVersion: 0.0.1
  comp-condition-10:
    dag:
      tasks:
        prepare-speech-on-gpu:
          cachingOptions: {}
          componentRef:
            name: comp-prepare-speech-on-gpu
          dependentTasks:
          - validate-speech
          inputs:
            parameters:
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--accelerator_type'']}}'
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              run:
                componentInputParameter: pipelinechannel--check-parameters-run
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: prepare-speech-on-gpu
        validate-speech:
          cachingOptions: {}
          componentRef:
            name: comp-validate-speech
          inputs:
            parameters:
              run:
                componentInputParameter: pipelinechannel--check-parameters-run
          taskInfo:
            name: validate-speech
    inputDefinitions:
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--check-parameters-run:
          parameterType: STRING
        pipelinechannel--check-parameters-speech_on_one_gpu:
          parameterType: BOOLEAN
  comp-condition-11:
    dag:
      tasks:
        for-loop-12:
          componentRef:
            name: comp-for-loop-12
          dependentTasks:
          - plan-validation-2
          inputs:
            artifacts:
              pipelinechannel--plan-validation-2-plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-validation-2
            parameters:
              pipelinechannel--check-parameters-speech_spread:
                componentInputParameter: pipelinechannel--check-parameters-speech_spread
              pipelinechannel--plan-validation-2-Output:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: plan-validation-2
          parameterIterator:
            itemInput: pipelinechannel--plan-validation-2-Output-loop-item
            items:
              inputParameter: pipelinechannel--plan-validation-2-Output
          taskInfo:
            name: validate
        for-loop-13:
          componentRef:
            name: comp-for-loop-13
          dependentTasks:
          - plan-pooling
          inputs:
            artifacts:
              pipelinechannel--plan-pooling-plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-pooling
            parameters:
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              pipelinechannel--check-parameters-speech_spread:
                componentInputParameter: pipelinechannel--check-parameters-speech_spread
              pipelinechannel--plan-pooling-Output:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: plan-pooling
              pipelinechannel--use_gpu:
                componentInputParameter: pipelinechannel--use_gpu
          parameterIterator:
            itemInput: pipelinechannel--plan-pooling-Output-loop-item
            items:
              inputParameter: pipelinechannel--plan-pooling-Output
          taskInfo:
            name: pool
        for-loop-16:
          componentRef:
            name: comp-for-loop-16
          dependentTasks:
          - plan-statistics-2
          inputs:
            artifacts:
              pipelinechannel--plan-statistics-2-plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-statistics-2
            parameters:
              pipelinechannel--check-parameters-speech_spread:
                componentInputParameter: pipelinechannel--check-parameters-speech_spread
              pipelinechannel--plan-statistics-2-Output:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: plan-statistics-2
          parameterIterator:
            itemInput: pipelinechannel--plan-statistics-2-Output-loop-item
            items:
              inputParameter: pipelinechannel--plan-statistics-2-Output
          taskInfo:
            name: pass one
        for-loop-17:
          componentRef:
            name: comp-for-loop-17
          dependentTasks:
          - merge-histogram-2
          inputs:
            parameters:
              pipelinechannel--check-parameters-run:
                componentInputParameter: pipelinechannel--check-parameters-run
              pipelinechannel--check-parameters-speech_comparisons:
                componentInputParameter: pipelinechannel--check-parameters-speech_comparisons
              pipelinechannel--check-parameters-speech_spread:
                componentInputParameter: pipelinechannel--check-parameters-speech_spread
          parameterIterator:
            itemInput: pipelinechannel--check-parameters-speech_comparisons-loop-item
            items:
              inputParameter: pipelinechannel--check-parameters-speech_comparisons
          taskInfo:
            name: drift
        merge-histogram-2:
          cachingOptions: {}
          componentRef:
            name: comp-merge-histogram-2
          dependentTasks:
          - plan-statistics-2
          - rest-of-statistics-2
          inputs:
            artifacts:
              plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-statistics-2
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: merge-histogram-2
        merge-pooling:
          cachingOptions: {}
          componentRef:
            name: comp-merge-pooling
          dependentTasks:
          - for-loop-13
          - plan-pooling
          inputs:
            artifacts:
              plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-pooling
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: merge-pooling
        merge-statistics-2:
          cachingOptions: {}
          componentRef:
            name: comp-merge-statistics-2
          dependentTasks:
          - for-loop-16
          - plan-statistics-2
          inputs:
            artifacts:
              plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-statistics-2
            parameters:
              parts:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: plan-statistics-2
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: merge-statistics-2
        merge-validation-2:
          cachingOptions: {}
          componentRef:
            name: comp-merge-validation-2
          dependentTasks:
          - for-loop-12
          - plan-validation-2
          inputs:
            artifacts:
              plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-validation-2
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: merge-validation-2
        plan-pooling:
          cachingOptions: {}
          componentRef:
            name: comp-plan-pooling
          dependentTasks:
          - validation-gate-2
          inputs:
            parameters:
              run:
                componentInputParameter: pipelinechannel--check-parameters-run
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: plan-pooling
        plan-statistics-2:
          cachingOptions: {}
          componentRef:
            name: comp-plan-statistics-2
          dependentTasks:
          - merge-pooling
          inputs:
            parameters:
              branch:
                runtimeValue:
                  constant: speech
              run:
                componentInputParameter: pipelinechannel--check-parameters-run
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: plan-statistics-2
        plan-validation-2:
          cachingOptions: {}
          componentRef:
            name: comp-plan-validation-2
          inputs:
            parameters:
              branch:
                runtimeValue:
                  constant: speech
              run:
                componentInputParameter: pipelinechannel--check-parameters-run
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: plan-validation-2
        rest-of-statistics-2:
          cachingOptions:
            enableCache: true
          componentRef:
            name: comp-rest-of-statistics-2
          dependentTasks:
          - merge-statistics-2
          - plan-statistics-2
          inputs:
            artifacts:
              plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-statistics-2
            parameters:
              histogram_parts:
                taskOutputParameter:
                  outputParameterKey: histogram_parts
                  producerTask: merge-statistics-2
              quantiles_parts:
                taskOutputParameter:
                  outputParameterKey: quantiles_parts
                  producerTask: merge-statistics-2
              totals_parts:
                taskOutputParameter:
                  outputParameterKey: totals_parts
                  producerTask: merge-statistics-2
          taskInfo:
            name: rest-of-statistics-2
        validation-gate-2:
          cachingOptions: {}
          componentRef:
            name: comp-validation-gate-2
          dependentTasks:
          - merge-validation-2
          - plan-validation-2
          inputs:
            artifacts:
              plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-validation-2
          taskInfo:
            name: validation-gate-2
    inputDefinitions:
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--check-parameters-run:
          parameterType: STRING
        pipelinechannel--check-parameters-speech_comparisons:
          parameterType: LIST
        pipelinechannel--check-parameters-speech_spread:
          parameterType: BOOLEAN
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
  comp-condition-14:
    dag:
      tasks:
        pool-on-gpu:
          cachingOptions: {}
          componentRef:
            name: comp-pool-on-gpu
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-pooling-plan
            parameters:
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--accelerator_type'']}}'
              part:
                componentInputParameter: pipelinechannel--plan-pooling-Output-loop-item
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: pool-on-gpu
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-pooling-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--check-parameters-speech_spread:
          parameterType: BOOLEAN
        pipelinechannel--plan-pooling-Output-loop-item:
          parameterType: STRING
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
  comp-condition-15:
    dag:
      tasks:
        pool-on-cpu:
          cachingOptions: {}
          componentRef:
            name: comp-pool-on-cpu
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-pooling-plan
            parameters:
              part:
                componentInputParameter: pipelinechannel--plan-pooling-Output-loop-item
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: pool-on-cpu
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-pooling-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--check-parameters-speech_spread:
          parameterType: BOOLEAN
        pipelinechannel--plan-pooling-Output-loop-item:
          parameterType: STRING
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
  comp-condition-18:
    dag:
      tasks:
        prepare-index:
          cachingOptions: {}
          componentRef:
            name: comp-prepare-index
          inputs:
            parameters:
              run:
                componentInputParameter: pipelinechannel--check-parameters-run
          taskInfo:
            name: prepare-index
    inputDefinitions:
      parameters:
        pipelinechannel--check-parameters-index_in_one_pod:
          parameterType: BOOLEAN
        pipelinechannel--check-parameters-run:
          parameterType: STRING
  comp-condition-19:
    dag:
      tasks:
        for-loop-20:
          componentRef:
            name: comp-for-loop-20
          dependentTasks:
          - plan-validation-3
          inputs:
            artifacts:
              pipelinechannel--plan-validation-3-plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-validation-3
            parameters:
              pipelinechannel--check-parameters-index_spread:
                componentInputParameter: pipelinechannel--check-parameters-index_spread
              pipelinechannel--plan-validation-3-Output:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: plan-validation-3
          parameterIterator:
            itemInput: pipelinechannel--plan-validation-3-Output-loop-item
            items:
              inputParameter: pipelinechannel--plan-validation-3-Output
          taskInfo:
            name: validate
        for-loop-21:
          componentRef:
            name: comp-for-loop-21
          dependentTasks:
          - plan-sharding
          inputs:
            artifacts:
              pipelinechannel--plan-sharding-plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-sharding
            parameters:
              pipelinechannel--check-parameters-index_spread:
                componentInputParameter: pipelinechannel--check-parameters-index_spread
              pipelinechannel--plan-sharding-Output:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: plan-sharding
          parameterIterator:
            itemInput: pipelinechannel--plan-sharding-Output-loop-item
            items:
              inputParameter: pipelinechannel--plan-sharding-Output
          taskInfo:
            name: build
        merge-validation-3:
          cachingOptions: {}
          componentRef:
            name: comp-merge-validation-3
          dependentTasks:
          - for-loop-20
          - plan-validation-3
          inputs:
            artifacts:
              plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-validation-3
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: merge-validation-3
        plan-sharding:
          cachingOptions: {}
          componentRef:
            name: comp-plan-sharding
          dependentTasks:
          - validation-gate-3
          inputs:
            parameters:
              run:
                componentInputParameter: pipelinechannel--check-parameters-run
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: plan-sharding
        plan-validation-3:
          cachingOptions: {}
          componentRef:
            name: comp-plan-validation-3
          inputs:
            parameters:
              branch:
                runtimeValue:
                  constant: index
              run:
                componentInputParameter: pipelinechannel--check-parameters-run
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: plan-validation-3
        validation-gate-3:
          cachingOptions: {}
          componentRef:
            name: comp-validation-gate-3
          dependentTasks:
          - merge-validation-3
          - plan-validation-3
          inputs:
            artifacts:
              plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-validation-3
          taskInfo:
            name: validation-gate-3
        verify-shards:
          cachingOptions: {}
          componentRef:
            name: comp-verify-shards
          dependentTasks:
          - for-loop-21
          - plan-sharding
          inputs:
            artifacts:
              plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-sharding
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: verify-shards
    inputDefinitions:
      parameters:
        pipelinechannel--check-parameters-index_spread:
          parameterType: BOOLEAN
        pipelinechannel--check-parameters-run:
          parameterType: STRING
  comp-condition-2:
    dag:
      tasks:
        prepare-latents:
          cachingOptions: {}
          componentRef:
            name: comp-prepare-latents
          inputs:
            parameters:
              run:
                componentInputParameter: pipelinechannel--check-parameters-run
          taskInfo:
            name: prepare-latents
    inputDefinitions:
      parameters:
        pipelinechannel--check-parameters-latents_in_one_pod:
          parameterType: BOOLEAN
        pipelinechannel--check-parameters-run:
          parameterType: STRING
  comp-condition-3:
    dag:
      tasks:
        condition-7:
          componentRef:
            name: comp-condition-7
          dependentTasks:
          - plan-packing
          inputs:
            artifacts:
              pipelinechannel--plan-packing-plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-packing
            parameters:
              pipelinechannel--check-parameters-latents_spread:
                componentInputParameter: pipelinechannel--check-parameters-latents_spread
              pipelinechannel--check-parameters-run:
                componentInputParameter: pipelinechannel--check-parameters-run
              pipelinechannel--plan-packing-Output:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: plan-packing
              pipelinechannel--plan-packing-parts:
                taskOutputParameter:
                  outputParameterKey: parts
                  producerTask: plan-packing
          taskInfo:
            name: packing
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--plan-packing-Output']
              == true
        for-loop-4:
          componentRef:
            name: comp-for-loop-4
          dependentTasks:
          - plan-validation
          inputs:
            artifacts:
              pipelinechannel--plan-validation-plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-validation
            parameters:
              pipelinechannel--check-parameters-latents_spread:
                componentInputParameter: pipelinechannel--check-parameters-latents_spread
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
        for-loop-5:
          componentRef:
            name: comp-for-loop-5
          dependentTasks:
          - plan-statistics
          inputs:
            artifacts:
              pipelinechannel--plan-statistics-plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-statistics
            parameters:
              pipelinechannel--check-parameters-latents_spread:
                componentInputParameter: pipelinechannel--check-parameters-latents_spread
              pipelinechannel--plan-statistics-Output:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: plan-statistics
          parameterIterator:
            itemInput: pipelinechannel--plan-statistics-Output-loop-item
            items:
              inputParameter: pipelinechannel--plan-statistics-Output
          taskInfo:
            name: pass one
        for-loop-6:
          componentRef:
            name: comp-for-loop-6
          dependentTasks:
          - merge-histogram
          inputs:
            parameters:
              pipelinechannel--check-parameters-latents_comparisons:
                componentInputParameter: pipelinechannel--check-parameters-latents_comparisons
              pipelinechannel--check-parameters-latents_spread:
                componentInputParameter: pipelinechannel--check-parameters-latents_spread
              pipelinechannel--check-parameters-run:
                componentInputParameter: pipelinechannel--check-parameters-run
          parameterIterator:
            itemInput: pipelinechannel--check-parameters-latents_comparisons-loop-item
            items:
              inputParameter: pipelinechannel--check-parameters-latents_comparisons
          taskInfo:
            name: drift
        merge-histogram:
          cachingOptions: {}
          componentRef:
            name: comp-merge-histogram
          dependentTasks:
          - plan-statistics
          - rest-of-statistics
          inputs:
            artifacts:
              plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-statistics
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
          - for-loop-5
          - plan-statistics
          inputs:
            artifacts:
              plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-statistics
            parameters:
              parts:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: plan-statistics
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: merge-statistics
        merge-validation:
          cachingOptions: {}
          componentRef:
            name: comp-merge-validation
          dependentTasks:
          - for-loop-4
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
        plan-packing:
          cachingOptions: {}
          componentRef:
            name: comp-plan-packing
          dependentTasks:
          - for-loop-6
          - merge-histogram
          inputs:
            parameters:
              run:
                componentInputParameter: pipelinechannel--check-parameters-run
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: plan-packing
        plan-statistics:
          cachingOptions: {}
          componentRef:
            name: comp-plan-statistics
          dependentTasks:
          - validation-gate
          inputs:
            parameters:
              branch:
                runtimeValue:
                  constant: latents
              run:
                componentInputParameter: pipelinechannel--check-parameters-run
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: plan-statistics
        plan-validation:
          cachingOptions: {}
          componentRef:
            name: comp-plan-validation
          inputs:
            parameters:
              branch:
                runtimeValue:
                  constant: latents
              run:
                componentInputParameter: pipelinechannel--check-parameters-run
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: plan-validation
        rest-of-statistics:
          cachingOptions:
            enableCache: true
          componentRef:
            name: comp-rest-of-statistics
          dependentTasks:
          - merge-statistics
          - plan-statistics
          inputs:
            artifacts:
              plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-statistics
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
        pipelinechannel--check-parameters-latents_comparisons:
          parameterType: LIST
        pipelinechannel--check-parameters-latents_spread:
          parameterType: BOOLEAN
        pipelinechannel--check-parameters-run:
          parameterType: STRING
  comp-condition-7:
    dag:
      tasks:
        for-loop-8:
          componentRef:
            name: comp-for-loop-8
          inputs:
            artifacts:
              pipelinechannel--plan-packing-plan:
                componentInputArtifact: pipelinechannel--plan-packing-plan
            parameters:
              pipelinechannel--check-parameters-latents_spread:
                componentInputParameter: pipelinechannel--check-parameters-latents_spread
              pipelinechannel--plan-packing-Output:
                componentInputParameter: pipelinechannel--plan-packing-Output
              pipelinechannel--plan-packing-parts:
                componentInputParameter: pipelinechannel--plan-packing-parts
          parameterIterator:
            itemInput: pipelinechannel--plan-packing-parts-loop-item
            items:
              inputParameter: pipelinechannel--plan-packing-parts
          taskInfo:
            name: pack
        merge-packing:
          cachingOptions: {}
          componentRef:
            name: comp-merge-packing
          dependentTasks:
          - for-loop-8
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-packing-plan
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: merge-packing
        mix-roots:
          cachingOptions: {}
          componentRef:
            name: comp-mix-roots
          dependentTasks:
          - merge-packing
          inputs:
            parameters:
              run:
                componentInputParameter: pipelinechannel--check-parameters-run
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: mix-roots
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-packing-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--check-parameters-latents_spread:
          parameterType: BOOLEAN
        pipelinechannel--check-parameters-run:
          parameterType: STRING
        pipelinechannel--plan-packing-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-packing-parts:
          parameterType: LIST
  comp-condition-9:
    dag:
      tasks:
        prepare-speech:
          cachingOptions: {}
          componentRef:
            name: comp-prepare-speech
          inputs:
            parameters:
              run:
                componentInputParameter: pipelinechannel--check-parameters-run
          taskInfo:
            name: prepare-speech
    inputDefinitions:
      parameters:
        pipelinechannel--check-parameters-run:
          parameterType: STRING
        pipelinechannel--check-parameters-speech_in_one_pod:
          parameterType: BOOLEAN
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
  comp-count-values-2:
    executorLabel: exec-count-values-2
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        part:
          parameterType: STRING
  comp-drift-gate:
    executorLabel: exec-drift-gate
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
  comp-drift-gate-2:
    executorLabel: exec-drift-gate-2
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
  comp-exit-handler-1:
    dag:
      tasks:
        condition-10:
          componentRef:
            name: comp-condition-10
          inputs:
            parameters:
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              pipelinechannel--check-parameters-run:
                componentInputParameter: pipelinechannel--check-parameters-run
              pipelinechannel--check-parameters-speech_on_one_gpu:
                componentInputParameter: pipelinechannel--check-parameters-speech_on_one_gpu
          taskInfo:
            name: speech, on a GPU
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--check-parameters-speech_on_one_gpu']
              == true
        condition-11:
          componentRef:
            name: comp-condition-11
          inputs:
            parameters:
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              pipelinechannel--check-parameters-run:
                componentInputParameter: pipelinechannel--check-parameters-run
              pipelinechannel--check-parameters-speech_comparisons:
                componentInputParameter: pipelinechannel--check-parameters-speech_comparisons
              pipelinechannel--check-parameters-speech_spread:
                componentInputParameter: pipelinechannel--check-parameters-speech_spread
              pipelinechannel--use_gpu:
                componentInputParameter: pipelinechannel--use_gpu
          taskInfo:
            name: speech, spread
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--check-parameters-speech_spread']
              == true
        condition-18:
          componentRef:
            name: comp-condition-18
          inputs:
            parameters:
              pipelinechannel--check-parameters-index_in_one_pod:
                componentInputParameter: pipelinechannel--check-parameters-index_in_one_pod
              pipelinechannel--check-parameters-run:
                componentInputParameter: pipelinechannel--check-parameters-run
          taskInfo:
            name: index
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--check-parameters-index_in_one_pod']
              == true
        condition-19:
          componentRef:
            name: comp-condition-19
          inputs:
            parameters:
              pipelinechannel--check-parameters-index_spread:
                componentInputParameter: pipelinechannel--check-parameters-index_spread
              pipelinechannel--check-parameters-run:
                componentInputParameter: pipelinechannel--check-parameters-run
          taskInfo:
            name: index, spread
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--check-parameters-index_spread']
              == true
        condition-2:
          componentRef:
            name: comp-condition-2
          inputs:
            parameters:
              pipelinechannel--check-parameters-latents_in_one_pod:
                componentInputParameter: pipelinechannel--check-parameters-latents_in_one_pod
              pipelinechannel--check-parameters-run:
                componentInputParameter: pipelinechannel--check-parameters-run
          taskInfo:
            name: latents
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--check-parameters-latents_in_one_pod']
              == true
        condition-3:
          componentRef:
            name: comp-condition-3
          inputs:
            parameters:
              pipelinechannel--check-parameters-latents_comparisons:
                componentInputParameter: pipelinechannel--check-parameters-latents_comparisons
              pipelinechannel--check-parameters-latents_spread:
                componentInputParameter: pipelinechannel--check-parameters-latents_spread
              pipelinechannel--check-parameters-run:
                componentInputParameter: pipelinechannel--check-parameters-run
          taskInfo:
            name: latents, spread
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--check-parameters-latents_spread']
              == true
        condition-9:
          componentRef:
            name: comp-condition-9
          inputs:
            parameters:
              pipelinechannel--check-parameters-run:
                componentInputParameter: pipelinechannel--check-parameters-run
              pipelinechannel--check-parameters-speech_in_one_pod:
                componentInputParameter: pipelinechannel--check-parameters-speech_in_one_pod
          taskInfo:
            name: speech
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--check-parameters-speech_in_one_pod']
              == true
    inputDefinitions:
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--check-parameters-index_in_one_pod:
          parameterType: BOOLEAN
        pipelinechannel--check-parameters-index_spread:
          parameterType: BOOLEAN
        pipelinechannel--check-parameters-latents_comparisons:
          parameterType: LIST
        pipelinechannel--check-parameters-latents_in_one_pod:
          parameterType: BOOLEAN
        pipelinechannel--check-parameters-latents_spread:
          parameterType: BOOLEAN
        pipelinechannel--check-parameters-run:
          parameterType: STRING
        pipelinechannel--check-parameters-speech_comparisons:
          parameterType: LIST
        pipelinechannel--check-parameters-speech_in_one_pod:
          parameterType: BOOLEAN
        pipelinechannel--check-parameters-speech_on_one_gpu:
          parameterType: BOOLEAN
        pipelinechannel--check-parameters-speech_spread:
          parameterType: BOOLEAN
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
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
  comp-fill-histogram-2:
    executorLabel: exec-fill-histogram-2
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
  comp-for-loop-1-2:
    dag:
      tasks:
        add-counts:
          cachingOptions: {}
          componentRef:
            name: comp-add-counts-2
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
  comp-for-loop-12:
    dag:
      tasks:
        validate-files-2:
          cachingOptions: {}
          componentRef:
            name: comp-validate-files-2
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-validation-2-plan
            parameters:
              part:
                componentInputParameter: pipelinechannel--plan-validation-2-Output-loop-item
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: validate-files-2
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-validation-2-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--check-parameters-speech_spread:
          parameterType: BOOLEAN
        pipelinechannel--plan-validation-2-Output:
          parameterType: LIST
        pipelinechannel--plan-validation-2-Output-loop-item:
          parameterType: STRING
  comp-for-loop-13:
    dag:
      tasks:
        condition-14:
          componentRef:
            name: comp-condition-14
          inputs:
            artifacts:
              pipelinechannel--plan-pooling-plan:
                componentInputArtifact: pipelinechannel--plan-pooling-plan
            parameters:
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              pipelinechannel--check-parameters-speech_spread:
                componentInputParameter: pipelinechannel--check-parameters-speech_spread
              pipelinechannel--plan-pooling-Output-loop-item:
                componentInputParameter: pipelinechannel--plan-pooling-Output-loop-item
              pipelinechannel--use_gpu:
                componentInputParameter: pipelinechannel--use_gpu
          taskInfo:
            name: on a GPU
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--use_gpu'] == true
        condition-15:
          componentRef:
            name: comp-condition-15
          inputs:
            artifacts:
              pipelinechannel--plan-pooling-plan:
                componentInputArtifact: pipelinechannel--plan-pooling-plan
            parameters:
              pipelinechannel--check-parameters-speech_spread:
                componentInputParameter: pipelinechannel--check-parameters-speech_spread
              pipelinechannel--plan-pooling-Output-loop-item:
                componentInputParameter: pipelinechannel--plan-pooling-Output-loop-item
              pipelinechannel--use_gpu:
                componentInputParameter: pipelinechannel--use_gpu
          taskInfo:
            name: on the CPU
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--use_gpu'] == false
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-pooling-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--check-parameters-speech_spread:
          parameterType: BOOLEAN
        pipelinechannel--plan-pooling-Output:
          parameterType: LIST
        pipelinechannel--plan-pooling-Output-loop-item:
          parameterType: STRING
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
  comp-for-loop-16:
    dag:
      tasks:
        count-values-2:
          cachingOptions: {}
          componentRef:
            name: comp-count-values-2
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-statistics-2-plan
            parameters:
              part:
                componentInputParameter: pipelinechannel--plan-statistics-2-Output-loop-item
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: count-values-2
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-statistics-2-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--check-parameters-speech_spread:
          parameterType: BOOLEAN
        pipelinechannel--plan-statistics-2-Output:
          parameterType: LIST
        pipelinechannel--plan-statistics-2-Output-loop-item:
          parameterType: STRING
  comp-for-loop-17:
    dag:
      tasks:
        compare-with-baseline-2:
          cachingOptions: {}
          componentRef:
            name: comp-compare-with-baseline-2
          inputs:
            parameters:
              branch:
                componentInputParameter: pipelinechannel--check-parameters-speech_comparisons-loop-item
              run:
                componentInputParameter: pipelinechannel--check-parameters-run
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: compare-with-baseline-2
        drift-gate-2:
          cachingOptions: {}
          componentRef:
            name: comp-drift-gate-2
          dependentTasks:
          - compare-with-baseline-2
          inputs:
            artifacts:
              plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: compare-with-baseline-2
          taskInfo:
            name: drift-gate-2
    inputDefinitions:
      parameters:
        pipelinechannel--check-parameters-run:
          parameterType: STRING
        pipelinechannel--check-parameters-speech_comparisons:
          parameterType: LIST
        pipelinechannel--check-parameters-speech_comparisons-loop-item:
          parameterType: STRING
        pipelinechannel--check-parameters-speech_spread:
          parameterType: BOOLEAN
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
  comp-for-loop-2-2:
    dag:
      tasks:
        fill-histogram:
          cachingOptions: {}
          componentRef:
            name: comp-fill-histogram-2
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
  comp-for-loop-20:
    dag:
      tasks:
        validate-files-3:
          cachingOptions: {}
          componentRef:
            name: comp-validate-files-3
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-validation-3-plan
            parameters:
              part:
                componentInputParameter: pipelinechannel--plan-validation-3-Output-loop-item
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: validate-files-3
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-validation-3-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--check-parameters-index_spread:
          parameterType: BOOLEAN
        pipelinechannel--plan-validation-3-Output:
          parameterType: LIST
        pipelinechannel--plan-validation-3-Output-loop-item:
          parameterType: STRING
  comp-for-loop-21:
    dag:
      tasks:
        build-shard:
          cachingOptions: {}
          componentRef:
            name: comp-build-shard
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-sharding-plan
            parameters:
              part:
                componentInputParameter: pipelinechannel--plan-sharding-Output-loop-item
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: build-shard
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-sharding-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--check-parameters-index_spread:
          parameterType: BOOLEAN
        pipelinechannel--plan-sharding-Output:
          parameterType: LIST
        pipelinechannel--plan-sharding-Output-loop-item:
          parameterType: STRING
  comp-for-loop-3:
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
  comp-for-loop-3-2:
    dag:
      tasks:
        pick-quantiles:
          cachingOptions: {}
          componentRef:
            name: comp-pick-quantiles-2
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
  comp-for-loop-4:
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
        pipelinechannel--check-parameters-latents_spread:
          parameterType: BOOLEAN
        pipelinechannel--plan-validation-Output:
          parameterType: LIST
        pipelinechannel--plan-validation-Output-loop-item:
          parameterType: STRING
  comp-for-loop-5:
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
                componentInputParameter: pipelinechannel--plan-statistics-Output-loop-item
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
        pipelinechannel--check-parameters-latents_spread:
          parameterType: BOOLEAN
        pipelinechannel--plan-statistics-Output:
          parameterType: LIST
        pipelinechannel--plan-statistics-Output-loop-item:
          parameterType: STRING
  comp-for-loop-6:
    dag:
      tasks:
        compare-with-baseline:
          cachingOptions: {}
          componentRef:
            name: comp-compare-with-baseline
          inputs:
            parameters:
              branch:
                componentInputParameter: pipelinechannel--check-parameters-latents_comparisons-loop-item
              run:
                componentInputParameter: pipelinechannel--check-parameters-run
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: compare-with-baseline
        drift-gate:
          cachingOptions: {}
          componentRef:
            name: comp-drift-gate
          dependentTasks:
          - compare-with-baseline
          inputs:
            artifacts:
              plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: compare-with-baseline
          taskInfo:
            name: drift-gate
    inputDefinitions:
      parameters:
        pipelinechannel--check-parameters-latents_comparisons:
          parameterType: LIST
        pipelinechannel--check-parameters-latents_comparisons-loop-item:
          parameterType: STRING
        pipelinechannel--check-parameters-latents_spread:
          parameterType: BOOLEAN
        pipelinechannel--check-parameters-run:
          parameterType: STRING
  comp-for-loop-8:
    dag:
      tasks:
        pack-shards:
          cachingOptions: {}
          componentRef:
            name: comp-pack-shards
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-packing-plan
            parameters:
              part:
                componentInputParameter: pipelinechannel--plan-packing-parts-loop-item
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: pack-shards
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-packing-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--check-parameters-latents_spread:
          parameterType: BOOLEAN
        pipelinechannel--plan-packing-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-packing-parts:
          parameterType: LIST
        pipelinechannel--plan-packing-parts-loop-item:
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
  comp-merge-histogram-2:
    executorLabel: exec-merge-histogram-2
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
  comp-merge-packing:
    executorLabel: exec-merge-packing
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
  comp-merge-pooling:
    executorLabel: exec-merge-pooling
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
  comp-merge-statistics-2:
    executorLabel: exec-merge-statistics-2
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
  comp-merge-validation-2:
    executorLabel: exec-merge-validation-2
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
  comp-merge-validation-3:
    executorLabel: exec-merge-validation-3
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
  comp-mix-roots:
    executorLabel: exec-mix-roots
    inputDefinitions:
      parameters:
        run:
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
  comp-pack-shards:
    executorLabel: exec-pack-shards
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        part:
          parameterType: STRING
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
  comp-pick-quantiles-2:
    executorLabel: exec-pick-quantiles-2
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        part:
          parameterType: STRING
  comp-plan-packing:
    executorLabel: exec-plan-packing
    inputDefinitions:
      parameters:
        run:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: BOOLEAN
        parts:
          parameterType: LIST
  comp-plan-pooling:
    executorLabel: exec-plan-pooling
    inputDefinitions:
      parameters:
        run:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: LIST
  comp-plan-sharding:
    executorLabel: exec-plan-sharding
    inputDefinitions:
      parameters:
        run:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: LIST
  comp-plan-statistics:
    executorLabel: exec-plan-statistics
    inputDefinitions:
      parameters:
        branch:
          parameterType: STRING
        run:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: LIST
  comp-plan-statistics-2:
    executorLabel: exec-plan-statistics-2
    inputDefinitions:
      parameters:
        branch:
          parameterType: STRING
        run:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: LIST
  comp-plan-validation:
    executorLabel: exec-plan-validation
    inputDefinitions:
      parameters:
        branch:
          parameterType: STRING
        run:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: LIST
  comp-plan-validation-2:
    executorLabel: exec-plan-validation-2
    inputDefinitions:
      parameters:
        branch:
          parameterType: STRING
        run:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: LIST
  comp-plan-validation-3:
    executorLabel: exec-plan-validation-3
    inputDefinitions:
      parameters:
        branch:
          parameterType: STRING
        run:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: LIST
  comp-pool-on-cpu:
    executorLabel: exec-pool-on-cpu
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        part:
          parameterType: STRING
  comp-pool-on-gpu:
    executorLabel: exec-pool-on-gpu
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        accelerator_type:
          parameterType: STRING
        part:
          parameterType: STRING
  comp-prepare-index:
    executorLabel: exec-prepare-index
    inputDefinitions:
      parameters:
        run:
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
  comp-prepare-latents:
    executorLabel: exec-prepare-latents
    inputDefinitions:
      parameters:
        run:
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
  comp-prepare-speech:
    executorLabel: exec-prepare-speech
    inputDefinitions:
      parameters:
        run:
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
  comp-prepare-speech-on-gpu:
    executorLabel: exec-prepare-speech-on-gpu
    inputDefinitions:
      parameters:
        accelerator_type:
          parameterType: STRING
        run:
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
            name: comp-for-loop-3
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
  comp-rest-of-statistics-2:
    dag:
      tasks:
        for-loop-1:
          componentRef:
            name: comp-for-loop-1-2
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
            name: comp-for-loop-2-2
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
  comp-summarize:
    executorLabel: exec-summarize
    inputDefinitions:
      parameters:
        baseline_max_distance:
          parameterType: NUMBER_DOUBLE
        baseline_uri:
          parameterType: STRING
        index_uri:
          parameterType: STRING
        key:
          parameterType: STRING
        latents_axis:
          parameterType: STRING
        latents_batched:
          parameterType: BOOLEAN
        latents_bucket_by:
          parameterType: STRING
        latents_exclude:
          parameterType: STRING
        latents_export:
          parameterType: STRING
        latents_fields:
          parameterType: STRING
        latents_flatten:
          parameterType: BOOLEAN
        latents_gaussian:
          parameterType: STRING
        latents_labels:
          parameterType: STRING
        latents_layout:
          parameterType: STRING
        latents_name:
          parameterType: STRING
        latents_pack:
          parameterType: STRING
        latents_pattern:
          parameterType: STRING
        latents_schema:
          parameterType: STRING
        latents_shape:
          parameterType: STRING
        latents_uri:
          parameterType: STRING
        output_uri:
          parameterType: STRING
        seed:
          parameterType: NUMBER_INTEGER
        shards:
          parameterType: NUMBER_INTEGER
        speech_cluster_dir:
          parameterType: STRING
        speech_splits:
          parameterType: STRING
        speech_uri:
          parameterType: STRING
        subsample_rate:
          parameterType: NUMBER_DOUBLE
        use_torch:
          parameterType: BOOLEAN
        weights:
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
  comp-validate-files-2:
    executorLabel: exec-validate-files-2
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        part:
          parameterType: STRING
  comp-validate-files-3:
    executorLabel: exec-validate-files-3
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        part:
          parameterType: STRING
  comp-validate-speech:
    executorLabel: exec-validate-speech
    inputDefinitions:
      parameters:
        run:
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
  comp-validation-gate-2:
    executorLabel: exec-validation-gate-2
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
  comp-validation-gate-3:
    executorLabel: exec-validation-gate-3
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
  comp-verify-shards:
    executorLabel: exec-verify-shards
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
    exec-add-counts-2:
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
    exec-build-shard:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - build_shard
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef build_shard(plan: Input[Artifact], part: str) -> None:\n    \"\
          \"\"Build and publish this pod's shards.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    runtime.work(\"build\", plan, part)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-check-parameters:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - check_parameters
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef check_parameters(\n    output_uri: str,\n    latents_uri: str,\n\
          \    speech_uri: str,\n    index_uri: str,\n    latents_layout: str,\n \
          \   key: str,\n    weights: str,\n    seed: int,\n    speech_splits: str,\n\
          \    subsample_rate: float,\n    shards: int,\n    use_torch: bool,\n  \
          \  latents_pattern: str,\n    latents_exclude: str,\n    latents_shape:\
          \ str,\n    latents_schema: str,\n    latents_axis: str,\n    latents_flatten:\
          \ bool,\n    latents_gaussian: str,\n    latents_export: str,\n    latents_name:\
          \ str,\n    latents_pack: str,\n    latents_fields: str,\n    latents_labels:\
          \ str,\n    latents_batched: bool,\n    latents_bucket_by: str,\n    speech_cluster_dir:\
          \ str,\n    baseline_uri: str,\n    baseline_max_distance: float,\n    use_gpu:\
          \ bool,\n    workers: int,\n    fan_out: str,\n    output_dataset: Output[Dataset],\n\
          ) -> NamedTuple(\n    \"Routes\",\n    run=str,\n    latents_in_one_pod=bool,\n\
          \    latents_spread=bool,\n    speech_in_one_pod=bool,\n    speech_on_one_gpu=bool,\n\
          \    speech_spread=bool,\n    index_in_one_pod=bool,\n    index_spread=bool,\n\
          \    latents_comparisons=list[str],\n    speech_comparisons=list[str],\n\
          ):\n    \"\"\"Check the parameters, prepare the output folder, and measure\
          \ each branch's work.\"\"\"\n    from tensormill.components.preprocess import\
          \ tasks\n\n    return tasks.start({\"output_uri\": output_uri, \"latents_uri\"\
          : latents_uri, \"speech_uri\": speech_uri, \"index_uri\": index_uri, \"\
          latents_layout\": latents_layout, \"key\": key, \"weights\": weights, \"\
          seed\": seed, \"speech_splits\": speech_splits, \"subsample_rate\": subsample_rate,\
          \ \"shards\": shards, \"use_torch\": use_torch, \"latents_pattern\": latents_pattern,\
          \ \"latents_exclude\": latents_exclude, \"latents_shape\": latents_shape,\
          \ \"latents_schema\": latents_schema, \"latents_axis\": latents_axis, \"\
          latents_flatten\": latents_flatten, \"latents_gaussian\": latents_gaussian,\
          \ \"latents_export\": latents_export, \"latents_name\": latents_name, \"\
          latents_pack\": latents_pack, \"latents_fields\": latents_fields, \"latents_labels\"\
          : latents_labels, \"latents_batched\": latents_batched, \"latents_bucket_by\"\
          : latents_bucket_by, \"speech_cluster_dir\": speech_cluster_dir, \"baseline_uri\"\
          : baseline_uri, \"baseline_max_distance\": baseline_max_distance, \"use_gpu\"\
          : use_gpu, \"workers\": workers, \"fan_out\": fan_out}, output_dataset)\n\
          \n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-compare-with-baseline:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - compare_with_baseline
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef compare_with_baseline(\n    run: str, branch: str, plan: Output[Artifact],\
          \ metrics: Output[Metrics], report: Output[HTML]\n) -> None:\n    \"\"\"\
          Measure how far each dimension has drifted. The next task is the gate.\"\
          \"\"\n    from tensormill.components.preprocess import tasks\n\n    tasks.compare(run,\
          \ branch, plan, metrics, report)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-compare-with-baseline-2:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - compare_with_baseline
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef compare_with_baseline(\n    run: str, branch: str, plan: Output[Artifact],\
          \ metrics: Output[Metrics], report: Output[HTML]\n) -> None:\n    \"\"\"\
          Measure how far each dimension has drifted. The next task is the gate.\"\
          \"\"\n    from tensormill.components.preprocess import tasks\n\n    tasks.compare(run,\
          \ branch, plan, metrics, report)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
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
    exec-count-values-2:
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
    exec-drift-gate:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - drift_gate
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef drift_gate(plan: Input[Artifact]) -> str:\n    \"\"\"Fail if\
          \ the data has drifted. The report is on the task before this one.\"\"\"\
          \n    from tensormill.components import runtime\n\n    return runtime.gate(plan)\n\
          \n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-drift-gate-2:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - drift_gate
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef drift_gate(plan: Input[Artifact]) -> str:\n    \"\"\"Fail if\
          \ the data has drifted. The report is on the task before this one.\"\"\"\
          \n    from tensormill.components import runtime\n\n    return runtime.gate(plan)\n\
          \n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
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
    exec-fill-histogram-2:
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
    exec-merge-histogram-2:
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
    exec-merge-packing:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - merge_packing
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef merge_packing(plan: Input[Artifact], result: Output[Artifact],\
          \ metrics: Output[Metrics], report: Output[HTML]) -> str:\n    \"\"\"Publish\
          \ the shards with their targets and names.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    return runtime.merge(\"pack\", plan, {\"result\"\
          : result, \"metrics\": metrics, \"report\": report})\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-merge-pooling:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - merge_pooling
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef merge_pooling(plan: Input[Artifact], result: Output[Artifact],\
          \ metrics: Output[Metrics], report: Output[HTML]) -> str:\n    \"\"\"Join\
          \ the pooled parts, copy the sidecars, and publish them with a report.\"\
          \"\"\n    from tensormill.components import runtime\n\n    return runtime.merge(\"\
          pool\", plan, {\"result\": result, \"metrics\": metrics, \"report\": report})\n\
          \n"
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
    exec-merge-statistics-2:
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
    exec-merge-validation-2:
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
    exec-merge-validation-3:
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
    exec-mix-roots:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - mix_roots
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef mix_roots(run: str, result: Output[Artifact], metrics: Output[Metrics],\
          \ report: Output[HTML]) -> None:\n    \"\"\"Record the mixture of the packed\
          \ roots.\"\"\"\n    from tensormill.components.preprocess import tasks\n\
          \n    tasks.mix(run, {\"result\": result, \"metrics\": metrics, \"report\"\
          : report})\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-pack-shards:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pack_shards
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pack_shards(plan: Input[Artifact], part: str) -> None:\n    \"\
          \"\"Pack this pod's shards.\"\"\"\n    from tensormill.components import\
          \ runtime\n\n    runtime.work(\"pack\", plan, part)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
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
    exec-pick-quantiles-2:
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
    exec-plan-packing:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - plan_packing
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef plan_packing(run: str, plan: Output[Artifact]) -> NamedTuple(\"\
          Packing\", Output=bool, parts=list[str]):\n    \"\"\"Divide every root into\
          \ shards, if the latents are to be packed.\"\"\"\n    from tensormill.components.preprocess\
          \ import tasks\n\n    return tasks.plan_if_needed(run, \"latents/packed\"\
          , plan)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-plan-pooling:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - plan_pooling
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef plan_pooling(run: str, plan: Output[Artifact]) -> list[str]:\n\
          \    \"\"\"Choose the splits to pool, and cut them into runs of utterances.\"\
          \"\"\n    from tensormill.components.preprocess import tasks\n\n    return\
          \ tasks.plan(run, \"speech/pooled\", plan)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-plan-sharding:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - plan_sharding
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef plan_sharding(run: str, plan: Output[Artifact]) -> list[str]:\n\
          \    \"\"\"Check the splits, and assign them to shards.\"\"\"\n    from\
          \ tensormill.components.preprocess import tasks\n\n    return tasks.plan(run,\
          \ \"index/shards\", plan)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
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
          \ *\n\ndef plan_statistics(run: str, branch: str, plan: Output[Artifact])\
          \ -> list[str]:\n    \"\"\"Choose what the statistics cover, and divide\
          \ it among the workers.\"\"\"\n    from tensormill.components.preprocess\
          \ import tasks\n\n    return tasks.plan(run, f\"{branch}/statistics\", plan)\n\
          \n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-plan-statistics-2:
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
          \ *\n\ndef plan_statistics(run: str, branch: str, plan: Output[Artifact])\
          \ -> list[str]:\n    \"\"\"Choose what the statistics cover, and divide\
          \ it among the workers.\"\"\"\n    from tensormill.components.preprocess\
          \ import tasks\n\n    return tasks.plan(run, f\"{branch}/statistics\", plan)\n\
          \n"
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
          \ *\n\ndef plan_validation(run: str, branch: str, plan: Output[Artifact])\
          \ -> list[str]:\n    \"\"\"List a branch's files, and divide them among\
          \ the workers.\"\"\"\n    from tensormill.components.preprocess import tasks\n\
          \n    return tasks.plan(run, f\"{branch}/validation\", plan)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-plan-validation-2:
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
          \ *\n\ndef plan_validation(run: str, branch: str, plan: Output[Artifact])\
          \ -> list[str]:\n    \"\"\"List a branch's files, and divide them among\
          \ the workers.\"\"\"\n    from tensormill.components.preprocess import tasks\n\
          \n    return tasks.plan(run, f\"{branch}/validation\", plan)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-plan-validation-3:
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
          \ *\n\ndef plan_validation(run: str, branch: str, plan: Output[Artifact])\
          \ -> list[str]:\n    \"\"\"List a branch's files, and divide them among\
          \ the workers.\"\"\"\n    from tensormill.components.preprocess import tasks\n\
          \n    return tasks.plan(run, f\"{branch}/validation\", plan)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-pool-on-cpu:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pool_on_cpu
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pool_on_cpu(plan: Input[Artifact], part: str) -> None:\n    \"\
          \"\"Pool one part of the utterances on the CPU.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    runtime.work(\"pool\", plan, part)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-pool-on-gpu:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pool_on_gpu
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pool_on_gpu(plan: Input[Artifact], part: str, accelerator_type:\
          \ str) -> None:\n    \"\"\"Pool one part of the utterances on a GPU.\"\"\
          \"\n    from tensormill.components import runtime\n\n    runtime.work(\"\
          pool\", plan, part, most_workers=1)\n\n"
        image: tensormill:0.2.0-cuda
        resources:
          accelerator:
            count: '1'
            resourceCount: '1'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--accelerator_type'']}}'
          cpuLimit: 4.0
          cpuRequest: 4.0
          memoryRequest: 8.589934592
          resourceCpuLimit: '4'
          resourceCpuRequest: '4'
          resourceMemoryRequest: 8Gi
    exec-prepare-index:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - prepare_index
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef prepare_index(run: str, metrics: Output[Metrics], report: Output[HTML])\
          \ -> None:\n    \"\"\"Validate the splits, and build and verify the shards.\"\
          \"\"\n    from tensormill.components.preprocess import tasks\n\n    tasks.in_one_pod(run,\
          \ \"index\", metrics, report)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-prepare-latents:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - prepare_latents
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef prepare_latents(run: str, metrics: Output[Metrics], report: Output[HTML])\
          \ -> None:\n    \"\"\"Validate the latents, take their statistics, and pack\
          \ and mix them.\"\"\"\n    from tensormill.components.preprocess import\
          \ tasks\n\n    tasks.in_one_pod(run, \"latents\", metrics, report)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-prepare-speech:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - prepare_speech
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef prepare_speech(run: str, metrics: Output[Metrics], report: Output[HTML])\
          \ -> None:\n    \"\"\"Validate and pool the speech features, and take their\
          \ statistics.\"\"\"\n    from tensormill.components.preprocess import tasks\n\
          \n    tasks.in_one_pod(run, \"speech\", metrics, report)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-prepare-speech-on-gpu:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - prepare_speech_on_gpu
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef prepare_speech_on_gpu(run: str, accelerator_type: str, metrics:\
          \ Output[Metrics], report: Output[HTML]) -> None:\n    \"\"\"Pool the validated\
          \ speech features on a GPU, and take their statistics.\"\"\"\n    from tensormill.components.preprocess\
          \ import tasks\n\n    tasks.in_one_pod(run, \"speech\", metrics, report)\n\
          \n"
        image: tensormill:0.2.0-cuda
        resources:
          accelerator:
            count: '1'
            resourceCount: '1'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--accelerator_type'']}}'
          cpuLimit: 4.0
          cpuRequest: 4.0
          memoryRequest: 8.589934592
          resourceCpuLimit: '4'
          resourceCpuRequest: '4'
          resourceMemoryRequest: 8Gi
    exec-summarize:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - summarize
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef summarize(\n    output_uri: str,\n    latents_uri: str,\n   \
          \ speech_uri: str,\n    index_uri: str,\n    latents_layout: str,\n    key:\
          \ str,\n    weights: str,\n    seed: int,\n    speech_splits: str,\n   \
          \ subsample_rate: float,\n    shards: int,\n    use_torch: bool,\n    latents_pattern:\
          \ str,\n    latents_exclude: str,\n    latents_shape: str,\n    latents_schema:\
          \ str,\n    latents_axis: str,\n    latents_flatten: bool,\n    latents_gaussian:\
          \ str,\n    latents_export: str,\n    latents_name: str,\n    latents_pack:\
          \ str,\n    latents_fields: str,\n    latents_labels: str,\n    latents_batched:\
          \ bool,\n    latents_bucket_by: str,\n    speech_cluster_dir: str,\n   \
          \ baseline_uri: str,\n    baseline_max_distance: float,\n    result: Output[Artifact],\n\
          \    metrics: Output[Metrics],\n    report: Output[HTML],\n) -> None:\n\
          \    \"\"\"Sum up every branch on one page, after failures too.\"\"\"\n\
          \    from tensormill.components.preprocess import tasks\n\n    tasks.summarize({\"\
          output_uri\": output_uri, \"latents_uri\": latents_uri, \"speech_uri\":\
          \ speech_uri, \"index_uri\": index_uri, \"latents_layout\": latents_layout,\
          \ \"key\": key, \"weights\": weights, \"seed\": seed, \"speech_splits\"\
          : speech_splits, \"subsample_rate\": subsample_rate, \"shards\": shards,\
          \ \"use_torch\": use_torch, \"latents_pattern\": latents_pattern, \"latents_exclude\"\
          : latents_exclude, \"latents_shape\": latents_shape, \"latents_schema\"\
          : latents_schema, \"latents_axis\": latents_axis, \"latents_flatten\": latents_flatten,\
          \ \"latents_gaussian\": latents_gaussian, \"latents_export\": latents_export,\
          \ \"latents_name\": latents_name, \"latents_pack\": latents_pack, \"latents_fields\"\
          : latents_fields, \"latents_labels\": latents_labels, \"latents_batched\"\
          : latents_batched, \"latents_bucket_by\": latents_bucket_by, \"speech_cluster_dir\"\
          : speech_cluster_dir, \"baseline_uri\": baseline_uri, \"baseline_max_distance\"\
          : baseline_max_distance, \"result\": result, \"metrics\": metrics, \"report\"\
          : report})\n\n"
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
    exec-validate-files-2:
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
    exec-validate-files-3:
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
    exec-validate-speech:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - validate_speech
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef validate_speech(run: str, metrics: Output[Metrics], report: Output[HTML])\
          \ -> None:\n    \"\"\"Validate the speech features, so that bad data waits\
          \ for no GPU.\"\"\"\n    from tensormill.components.preprocess import tasks\n\
          \n    tasks.in_one_pod(run, \"speech\", metrics, report, only=\"validation\"\
          )\n\n"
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
    exec-validation-gate-2:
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
    exec-validation-gate-3:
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
          \ *\n\ndef verify_shards(plan: Input[Artifact], result: Output[Artifact],\
          \ metrics: Output[Metrics], report: Output[HTML]) -> str:\n    \"\"\"Prove\
          \ that every document and posting is in the shards exactly once, and report\
          \ their balance.\"\"\"\n    from tensormill.components import runtime\n\n\
          \    return runtime.merge(\"verify\", plan, {\"result\": result, \"metrics\"\
          : metrics, \"report\": report}, work_first=True)\n\n"
        image: tensormill:0.2.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
pipelineInfo:
  description: Validate and prepare latents, speech features and a COIL index. Each
    branch runs if its URI is given.
  name: preprocess
root:
  dag:
    tasks:
      check-parameters:
        cachingOptions: {}
        componentRef:
          name: comp-check-parameters
        inputs:
          parameters:
            baseline_max_distance:
              componentInputParameter: baseline_max_distance
            baseline_uri:
              componentInputParameter: baseline_uri
            fan_out:
              componentInputParameter: fan_out
            index_uri:
              componentInputParameter: index_uri
            key:
              componentInputParameter: key
            latents_axis:
              componentInputParameter: latents_axis
            latents_batched:
              componentInputParameter: latents_batched
            latents_bucket_by:
              componentInputParameter: latents_bucket_by
            latents_exclude:
              componentInputParameter: latents_exclude
            latents_export:
              componentInputParameter: latents_export
            latents_fields:
              componentInputParameter: latents_fields
            latents_flatten:
              componentInputParameter: latents_flatten
            latents_gaussian:
              componentInputParameter: latents_gaussian
            latents_labels:
              componentInputParameter: latents_labels
            latents_layout:
              componentInputParameter: latents_layout
            latents_name:
              componentInputParameter: latents_name
            latents_pack:
              componentInputParameter: latents_pack
            latents_pattern:
              componentInputParameter: latents_pattern
            latents_schema:
              componentInputParameter: latents_schema
            latents_shape:
              componentInputParameter: latents_shape
            latents_uri:
              componentInputParameter: latents_uri
            output_uri:
              componentInputParameter: output_uri
            seed:
              componentInputParameter: seed
            shards:
              componentInputParameter: shards
            speech_cluster_dir:
              componentInputParameter: speech_cluster_dir
            speech_splits:
              componentInputParameter: speech_splits
            speech_uri:
              componentInputParameter: speech_uri
            subsample_rate:
              componentInputParameter: subsample_rate
            use_gpu:
              componentInputParameter: use_gpu
            use_torch:
              componentInputParameter: use_torch
            weights:
              componentInputParameter: weights
            workers:
              componentInputParameter: workers
        taskInfo:
          name: check-parameters
      exit-handler-1:
        componentRef:
          name: comp-exit-handler-1
        dependentTasks:
        - check-parameters
        inputs:
          parameters:
            pipelinechannel--accelerator_type:
              componentInputParameter: accelerator_type
            pipelinechannel--check-parameters-index_in_one_pod:
              taskOutputParameter:
                outputParameterKey: index_in_one_pod
                producerTask: check-parameters
            pipelinechannel--check-parameters-index_spread:
              taskOutputParameter:
                outputParameterKey: index_spread
                producerTask: check-parameters
            pipelinechannel--check-parameters-latents_comparisons:
              taskOutputParameter:
                outputParameterKey: latents_comparisons
                producerTask: check-parameters
            pipelinechannel--check-parameters-latents_in_one_pod:
              taskOutputParameter:
                outputParameterKey: latents_in_one_pod
                producerTask: check-parameters
            pipelinechannel--check-parameters-latents_spread:
              taskOutputParameter:
                outputParameterKey: latents_spread
                producerTask: check-parameters
            pipelinechannel--check-parameters-run:
              taskOutputParameter:
                outputParameterKey: run
                producerTask: check-parameters
            pipelinechannel--check-parameters-speech_comparisons:
              taskOutputParameter:
                outputParameterKey: speech_comparisons
                producerTask: check-parameters
            pipelinechannel--check-parameters-speech_in_one_pod:
              taskOutputParameter:
                outputParameterKey: speech_in_one_pod
                producerTask: check-parameters
            pipelinechannel--check-parameters-speech_on_one_gpu:
              taskOutputParameter:
                outputParameterKey: speech_on_one_gpu
                producerTask: check-parameters
            pipelinechannel--check-parameters-speech_spread:
              taskOutputParameter:
                outputParameterKey: speech_spread
                producerTask: check-parameters
            pipelinechannel--use_gpu:
              componentInputParameter: use_gpu
        taskInfo:
          name: branches
      summarize:
        cachingOptions: {}
        componentRef:
          name: comp-summarize
        dependentTasks:
        - exit-handler-1
        inputs:
          parameters:
            baseline_max_distance:
              componentInputParameter: baseline_max_distance
            baseline_uri:
              componentInputParameter: baseline_uri
            index_uri:
              componentInputParameter: index_uri
            key:
              componentInputParameter: key
            latents_axis:
              componentInputParameter: latents_axis
            latents_batched:
              componentInputParameter: latents_batched
            latents_bucket_by:
              componentInputParameter: latents_bucket_by
            latents_exclude:
              componentInputParameter: latents_exclude
            latents_export:
              componentInputParameter: latents_export
            latents_fields:
              componentInputParameter: latents_fields
            latents_flatten:
              componentInputParameter: latents_flatten
            latents_gaussian:
              componentInputParameter: latents_gaussian
            latents_labels:
              componentInputParameter: latents_labels
            latents_layout:
              componentInputParameter: latents_layout
            latents_name:
              componentInputParameter: latents_name
            latents_pack:
              componentInputParameter: latents_pack
            latents_pattern:
              componentInputParameter: latents_pattern
            latents_schema:
              componentInputParameter: latents_schema
            latents_shape:
              componentInputParameter: latents_shape
            latents_uri:
              componentInputParameter: latents_uri
            output_uri:
              componentInputParameter: output_uri
            seed:
              componentInputParameter: seed
            shards:
              componentInputParameter: shards
            speech_cluster_dir:
              componentInputParameter: speech_cluster_dir
            speech_splits:
              componentInputParameter: speech_splits
            speech_uri:
              componentInputParameter: speech_uri
            subsample_rate:
              componentInputParameter: subsample_rate
            use_torch:
              componentInputParameter: use_torch
            weights:
              componentInputParameter: weights
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 31536000s
          maxRetryCount: 3
        taskInfo:
          name: summarize
        triggerPolicy:
          strategy: ALL_UPSTREAM_TASKS_COMPLETED
  inputDefinitions:
    parameters:
      accelerator_type:
        defaultValue: nvidia.com/gpu
        description: 'Speech: the Kubernetes resource name of the GPU.'
        isOptional: true
        parameterType: STRING
      baseline_max_distance:
        defaultValue: 0.2
        description: The Kolmogorov-Smirnov distance that a dimension may have, from
          0 to below 1.
        isOptional: true
        parameterType: NUMBER_DOUBLE
      baseline_uri:
        defaultValue: ''
        description: An earlier run's output. The run stops if the data drifted.
        isOptional: true
        parameterType: STRING
      fan_out:
        defaultValue: auto
        description: 'Whether to spread the work over pods: auto (by its size), always
          or never. It changes no result.'
        isOptional: true
        parameterType: STRING
      index_uri:
        defaultValue: ''
        description: COIL's split00, split01 and so on. Empty skips this branch.
        isOptional: true
        parameterType: STRING
      key:
        defaultValue: ''
        description: 'Latents: the fields to take statistics of. By default, the main
          array.'
        isOptional: true
        parameterType: STRING
      latents_axis:
        defaultValue: ''
        description: The feature axis. By default, it is found from the shapes.
        isOptional: true
        parameterType: STRING
      latents_batched:
        defaultValue: false
        description: Each file's first axis counts samples.
        isOptional: true
        parameterType: BOOLEAN
      latents_bucket_by:
        defaultValue: ''
        description: The field that has one shape in each batch, or none. By default,
          it is found.
        isOptional: true
        parameterType: STRING
      latents_exclude:
        defaultValue: ''
        description: Globs of files or folders to leave out.
        isOptional: true
        parameterType: STRING
      latents_export:
        defaultValue: ''
        description: 'Other tools'' files to write: q01-q99, openpi or lerobot.'
        isOptional: true
        parameterType: STRING
      latents_fields:
        defaultValue: ''
        description: The fields to pack. By default, all, or the key in class folders.
        isOptional: true
        parameterType: STRING
      latents_flatten:
        defaultValue: false
        description: Put every value in one dimension.
        isOptional: true
        parameterType: BOOLEAN
      latents_gaussian:
        defaultValue: ''
        description: logvar or std, if the feature axis holds means and then spreads.
        isOptional: true
        parameterType: STRING
      latents_labels:
        defaultValue: ''
        description: 'Where the labels are: a field, a folder or a file.'
        isOptional: true
        parameterType: STRING
      latents_layout:
        defaultValue: auto
        description: 'Latents: auto, tensors, or classes for a folder of files for
          each class.'
        isOptional: true
        parameterType: STRING
      latents_name:
        defaultValue: ''
        description: A name for each key.
        isOptional: true
        parameterType: STRING
      latents_pack:
        defaultValue: auto
        description: 'Whether to pack and mix the roots: auto (if they hold samples),
          always or never.'
        isOptional: true
        parameterType: STRING
      latents_pattern:
        defaultValue: ''
        description: A glob that picks the files.
        isOptional: true
        parameterType: STRING
      latents_schema:
        defaultValue: ''
        description: A schema.json to enforce.
        isOptional: true
        parameterType: STRING
      latents_shape:
        defaultValue: ''
        description: The main array's shape, such as 4,-1,-1, with -1 for any length.
        isOptional: true
        parameterType: STRING
      latents_uri:
        defaultValue: ''
        description: Roots of latents, episodes or other tensor files, comma-separated.
          Empty skips this branch.
        isOptional: true
        parameterType: STRING
      output_uri:
        defaultValue: ''
        description: 'Folder for the outputs: a gs://, s3:// or minio:// URI, or a
          path on a volume that all pods share. If empty, a new folder under the run''s
          pipeline root.'
        isOptional: true
        parameterType: STRING
      seed:
        defaultValue: 0.0
        description: 'Latents: seeds the mixture''s order.'
        isOptional: true
        parameterType: NUMBER_INTEGER
      shards:
        defaultValue: 1.0
        description: 'Index: how many shards to build, at most one for each split.'
        isOptional: true
        parameterType: NUMBER_INTEGER
      speech_cluster_dir:
        defaultValue: ''
        description: Cluster ids, to merge each run of frames before pooling.
        isOptional: true
        parameterType: STRING
      speech_splits:
        defaultValue: ''
        description: 'Speech: splits to pool. By default, all.'
        isOptional: true
        parameterType: STRING
      speech_uri:
        defaultValue: ''
        description: Speech features in fairseq's layout. Empty skips this branch.
        isOptional: true
        parameterType: STRING
      subsample_rate:
        defaultValue: 0.5
        description: 'Speech: the share of the frames to keep. 0 with a cluster folder
          only merges.'
        isOptional: true
        parameterType: NUMBER_DOUBLE
      use_gpu:
        defaultValue: true
        description: 'Speech: pool on one GPU. If false, pooling runs on a CPU node.'
        isOptional: true
        parameterType: BOOLEAN
      use_torch:
        defaultValue: false
        description: 'Index: write COIL''s .pt files, which its own retrievers need.'
        isOptional: true
        parameterType: BOOLEAN
      weights:
        defaultValue: ''
        description: 'Latents: each root''s share of the mixture, such as 3,1. By
          default, equal.'
        isOptional: true
        parameterType: STRING
      workers:
        defaultValue: 4.0
        description: The most pods that share each step other than pooling. It changes
          no result.
        isOptional: true
        parameterType: NUMBER_INTEGER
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
        exec-add-counts-2:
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
        exec-build-shard:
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
        exec-check-parameters:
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
        exec-compare-with-baseline:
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
        exec-compare-with-baseline-2:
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
        exec-count-values-2:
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
        exec-drift-gate:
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
        exec-drift-gate-2:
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
        exec-fill-histogram-2:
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
        exec-merge-histogram-2:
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
        exec-merge-packing:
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
        exec-merge-pooling:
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
        exec-merge-statistics-2:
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
        exec-merge-validation-2:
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
        exec-merge-validation-3:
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
        exec-mix-roots:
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
        exec-pack-shards:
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
        exec-pick-quantiles-2:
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
        exec-plan-packing:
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
        exec-plan-pooling:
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
        exec-plan-sharding:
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
        exec-plan-statistics-2:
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
        exec-plan-validation-2:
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
        exec-plan-validation-3:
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
        exec-pool-on-cpu:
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
        exec-pool-on-gpu:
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
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
        exec-prepare-index:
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
        exec-prepare-latents:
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
        exec-prepare-speech:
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
        exec-prepare-speech-on-gpu:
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
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
        exec-summarize:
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
        exec-validate-files-2:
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
        exec-validate-files-3:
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
        exec-validate-speech:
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
        exec-validation-gate-2:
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
        exec-validation-gate-3:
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
        exec-verify-shards:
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
