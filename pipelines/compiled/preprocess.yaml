# PIPELINE DEFINITION
# Name: preprocess
# Description: Validate and prepare latents, speech features and a COIL index. Each branch runs if its URI is given.
# Inputs:
#    accelerator_type: str [Default: 'nvidia.com/gpu']
#    index_uri: str [Default: '']
#    key: str [Default: '']
#    latents_layout: str [Default: 'auto']
#    latents_uri: str [Default: '']
#    output_uri: str
#    seed: int [Default: 0.0]
#    shards: int [Default: 1.0]
#    speech_splits: str [Default: '']
#    speech_uri: str [Default: '']
#    subsample_rate: float [Default: 0.5]
#    use_gpu: bool [Default: True]
#    use_torch: bool [Default: False]
#    weights: str [Default: '']
#    workers: int [Default: 4.0]
components:
  comp-build-shard:
    executorLabel: exec-build-shard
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
  comp-check-parameters:
    executorLabel: exec-check-parameters
    inputDefinitions:
      parameters:
        index_uri:
          description: COIL's split00, split01 and so on. Empty skips this branch.
          parameterType: STRING
        key:
          description: 'Latents: which entry to read. By default, vae_output or the
            only array.'
          parameterType: STRING
        latents_layout:
          description: 'Latents: auto, tensors, or classes for <split>/<class>/<file>.'
          parameterType: STRING
        latents_uri:
          description: Roots of class folders or tensor files, comma-separated. Empty
            skips this branch.
          parameterType: STRING
        output_uri:
          description: 'Folder for the outputs: a gs:// URI, or a path on a volume
            that all pods share.'
          parameterType: STRING
        seed:
          description: 'Latents: seeds the mixture''s order.'
          parameterType: NUMBER_INTEGER
        shards:
          description: 'Index: how many shards to build, at most one for each split.'
          parameterType: NUMBER_INTEGER
        speech_splits:
          description: 'Speech: splits to pool. By default, all.'
          parameterType: STRING
        speech_uri:
          description: Speech features in fairseq's layout. Empty skips this branch.
          parameterType: STRING
        subsample_rate:
          description: 'Speech: the share of the frames to keep.'
          parameterType: NUMBER_DOUBLE
        use_torch:
          description: 'Index: write COIL''s .pt files, which its own retrievers need.'
          parameterType: BOOLEAN
        weights:
          description: 'Latents: each root''s share of the mixture, such as 3,1. By
            default, equal.'
          parameterType: STRING
        workers:
          description: How many pods share the work. It changes no result.
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      parameters:
        index_shards:
          parameterType: STRING
        index_validation:
          parameterType: STRING
        latents_mixture:
          parameterType: STRING
        latents_packed:
          parameterType: STRING
        latents_statistics:
          parameterType: STRING
        latents_validation:
          parameterType: STRING
        speech_pooled:
          parameterType: STRING
        speech_statistics:
          parameterType: STRING
        speech_validation:
          parameterType: STRING
  comp-choose-features:
    executorLabel: exec-choose-features
    inputDefinitions:
      parameters:
        validation_uri:
          description: The validation's output folder.
          parameterType: STRING
        weights:
          description: 'Latents: each root''s share of the mixture, such as 3,1. By
            default, equal.'
          parameterType: STRING
    outputDefinitions:
      parameters:
        axis:
          parameterType: NUMBER_INTEGER
        key:
          parameterType: STRING
        uri:
          parameterType: STRING
  comp-choose-splits:
    executorLabel: exec-choose-splits
    inputDefinitions:
      parameters:
        pooled_uri:
          description: The folder for the pooled features.
          parameterType: STRING
        speech_splits:
          description: 'Speech: splits to pool. By default, all.'
          parameterType: STRING
        speech_uri:
          description: Speech features in fairseq's layout. Empty skips this branch.
          parameterType: STRING
    outputDefinitions:
      parameters:
        features:
          parameterType: STRING
        names:
          parameterType: STRING
  comp-condition-2:
    dag:
      tasks:
        choose-features:
          cachingOptions: {}
          componentRef:
            name: comp-choose-features
          dependentTasks:
          - validation
          inputs:
            parameters:
              validation_uri:
                componentInputParameter: pipelinechannel--check-parameters-latents_validation
              weights:
                componentInputParameter: pipelinechannel--weights
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: choose-features
        condition-3:
          componentRef:
            name: comp-condition-3
          dependentTasks:
          - has-classes
          inputs:
            parameters:
              pipelinechannel--check-parameters-latents_mixture:
                componentInputParameter: pipelinechannel--check-parameters-latents_mixture
              pipelinechannel--check-parameters-latents_packed:
                componentInputParameter: pipelinechannel--check-parameters-latents_packed
              pipelinechannel--check-parameters-latents_validation:
                componentInputParameter: pipelinechannel--check-parameters-latents_validation
              pipelinechannel--has-classes-Output:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: has-classes
              pipelinechannel--has-latents-Output:
                componentInputParameter: pipelinechannel--has-latents-Output
              pipelinechannel--seed:
                componentInputParameter: pipelinechannel--seed
              pipelinechannel--weights:
                componentInputParameter: pipelinechannel--weights
              pipelinechannel--workers:
                componentInputParameter: pipelinechannel--workers
          taskInfo:
            name: class folders
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--has-classes-Output']
              == true
        has-classes:
          cachingOptions: {}
          componentRef:
            name: comp-has-classes
          dependentTasks:
          - statistics
          inputs:
            parameters:
              validation_uri:
                componentInputParameter: pipelinechannel--check-parameters-latents_validation
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: has-classes
        statistics:
          cachingOptions:
            enableCache: true
          componentRef:
            name: comp-statistics
          dependentTasks:
          - choose-features
          inputs:
            parameters:
              axis:
                taskOutputParameter:
                  outputParameterKey: axis
                  producerTask: choose-features
              input_uri:
                taskOutputParameter:
                  outputParameterKey: uri
                  producerTask: choose-features
              key:
                taskOutputParameter:
                  outputParameterKey: key
                  producerTask: choose-features
              output_uri:
                componentInputParameter: pipelinechannel--check-parameters-latents_statistics
              workers:
                componentInputParameter: pipelinechannel--workers
          taskInfo:
            name: statistics
        validation:
          cachingOptions:
            enableCache: true
          componentRef:
            name: comp-validation
          inputs:
            parameters:
              input_uri:
                componentInputParameter: pipelinechannel--latents_uri
              key:
                componentInputParameter: pipelinechannel--key
              layout:
                componentInputParameter: pipelinechannel--latents_layout
              output_uri:
                componentInputParameter: pipelinechannel--check-parameters-latents_validation
              workers:
                componentInputParameter: pipelinechannel--workers
          taskInfo:
            name: validation
    inputDefinitions:
      parameters:
        pipelinechannel--check-parameters-latents_mixture:
          parameterType: STRING
        pipelinechannel--check-parameters-latents_packed:
          parameterType: STRING
        pipelinechannel--check-parameters-latents_statistics:
          parameterType: STRING
        pipelinechannel--check-parameters-latents_validation:
          parameterType: STRING
        pipelinechannel--has-latents-Output:
          parameterType: BOOLEAN
        pipelinechannel--key:
          parameterType: STRING
        pipelinechannel--latents_layout:
          parameterType: STRING
        pipelinechannel--latents_uri:
          parameterType: STRING
        pipelinechannel--seed:
          parameterType: NUMBER_INTEGER
        pipelinechannel--weights:
          parameterType: STRING
        pipelinechannel--workers:
          parameterType: NUMBER_INTEGER
  comp-condition-2-2:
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
        pipelinechannel--plan-pooling-Output-loop-item:
          parameterType: STRING
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
  comp-condition-3:
    dag:
      tasks:
        for-loop-4:
          componentRef:
            name: comp-for-loop-4
          dependentTasks:
          - plan-root-packing
          inputs:
            artifacts:
              pipelinechannel--plan-root-packing-plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-root-packing
            parameters:
              pipelinechannel--has-classes-Output:
                componentInputParameter: pipelinechannel--has-classes-Output
              pipelinechannel--has-latents-Output:
                componentInputParameter: pipelinechannel--has-latents-Output
              pipelinechannel--plan-root-packing-Output:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: plan-root-packing
          parameterIterator:
            itemInput: pipelinechannel--plan-root-packing-Output-loop-item
            items:
              inputParameter: pipelinechannel--plan-root-packing-Output
          taskInfo:
            name: pack
        merge-root-packing:
          cachingOptions: {}
          componentRef:
            name: comp-merge-root-packing
          dependentTasks:
          - for-loop-4
          - plan-root-packing
          inputs:
            artifacts:
              plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-root-packing
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: merge-root-packing
        mix-roots:
          cachingOptions: {}
          componentRef:
            name: comp-mix-roots
          dependentTasks:
          - merge-root-packing
          inputs:
            parameters:
              output_uri:
                componentInputParameter: pipelinechannel--check-parameters-latents_mixture
              packed_uri:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: merge-root-packing
              seed:
                componentInputParameter: pipelinechannel--seed
              validation_uri:
                componentInputParameter: pipelinechannel--check-parameters-latents_validation
              weights:
                componentInputParameter: pipelinechannel--weights
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: mix-roots
        plan-root-packing:
          cachingOptions: {}
          componentRef:
            name: comp-plan-root-packing
          inputs:
            parameters:
              packed_uri:
                componentInputParameter: pipelinechannel--check-parameters-latents_packed
              validation_uri:
                componentInputParameter: pipelinechannel--check-parameters-latents_validation
              workers:
                componentInputParameter: pipelinechannel--workers
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: plan-root-packing
    inputDefinitions:
      parameters:
        pipelinechannel--check-parameters-latents_mixture:
          parameterType: STRING
        pipelinechannel--check-parameters-latents_packed:
          parameterType: STRING
        pipelinechannel--check-parameters-latents_validation:
          parameterType: STRING
        pipelinechannel--has-classes-Output:
          parameterType: BOOLEAN
        pipelinechannel--has-latents-Output:
          parameterType: BOOLEAN
        pipelinechannel--seed:
          parameterType: NUMBER_INTEGER
        pipelinechannel--weights:
          parameterType: STRING
        pipelinechannel--workers:
          parameterType: NUMBER_INTEGER
  comp-condition-3-2:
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
        pipelinechannel--plan-pooling-Output-loop-item:
          parameterType: STRING
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
  comp-condition-5:
    dag:
      tasks:
        choose-splits:
          cachingOptions: {}
          componentRef:
            name: comp-choose-splits
          dependentTasks:
          - validation-2
          inputs:
            parameters:
              pooled_uri:
                componentInputParameter: pipelinechannel--check-parameters-speech_pooled
              speech_splits:
                componentInputParameter: pipelinechannel--speech_splits
              speech_uri:
                componentInputParameter: pipelinechannel--speech_uri
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: choose-splits
        pooling:
          cachingOptions:
            enableCache: true
          componentRef:
            name: comp-pooling
          dependentTasks:
          - choose-splits
          inputs:
            parameters:
              accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              input_uri:
                componentInputParameter: pipelinechannel--speech_uri
              output_uri:
                componentInputParameter: pipelinechannel--check-parameters-speech_pooled
              split:
                taskOutputParameter:
                  outputParameterKey: names
                  producerTask: choose-splits
              subsample_rate:
                componentInputParameter: pipelinechannel--subsample_rate
              use_gpu:
                componentInputParameter: pipelinechannel--use_gpu
          taskInfo:
            name: pooling
        statistics-2:
          cachingOptions:
            enableCache: true
          componentRef:
            name: comp-statistics-2
          dependentTasks:
          - choose-splits
          - pooling
          inputs:
            parameters:
              input_uri:
                taskOutputParameter:
                  outputParameterKey: features
                  producerTask: choose-splits
              output_uri:
                componentInputParameter: pipelinechannel--check-parameters-speech_statistics
              workers:
                componentInputParameter: pipelinechannel--workers
          taskInfo:
            name: statistics-2
        validation-2:
          cachingOptions:
            enableCache: true
          componentRef:
            name: comp-validation-2
          inputs:
            parameters:
              input_uri:
                componentInputParameter: pipelinechannel--speech_uri
              layout:
                runtimeValue:
                  constant: fairseq
              output_uri:
                componentInputParameter: pipelinechannel--check-parameters-speech_validation
              split:
                componentInputParameter: pipelinechannel--speech_splits
              workers:
                componentInputParameter: pipelinechannel--workers
          taskInfo:
            name: validation-2
    inputDefinitions:
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--check-parameters-speech_pooled:
          parameterType: STRING
        pipelinechannel--check-parameters-speech_statistics:
          parameterType: STRING
        pipelinechannel--check-parameters-speech_validation:
          parameterType: STRING
        pipelinechannel--has-speech-Output:
          parameterType: BOOLEAN
        pipelinechannel--speech_splits:
          parameterType: STRING
        pipelinechannel--speech_uri:
          parameterType: STRING
        pipelinechannel--subsample_rate:
          parameterType: NUMBER_DOUBLE
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
        pipelinechannel--workers:
          parameterType: NUMBER_INTEGER
  comp-condition-6:
    dag:
      tasks:
        sharding:
          cachingOptions:
            enableCache: true
          componentRef:
            name: comp-sharding
          dependentTasks:
          - validation-3
          inputs:
            parameters:
              input_uri:
                componentInputParameter: pipelinechannel--index_uri
              output_uri:
                componentInputParameter: pipelinechannel--check-parameters-index_shards
              shards:
                componentInputParameter: pipelinechannel--shards
              use_torch:
                componentInputParameter: pipelinechannel--use_torch
              workers:
                componentInputParameter: pipelinechannel--workers
          taskInfo:
            name: sharding
        validation-3:
          cachingOptions:
            enableCache: true
          componentRef:
            name: comp-validation-3
          inputs:
            parameters:
              input_uri:
                componentInputParameter: pipelinechannel--index_uri
              layout:
                runtimeValue:
                  constant: coil
              output_uri:
                componentInputParameter: pipelinechannel--check-parameters-index_validation
              workers:
                componentInputParameter: pipelinechannel--workers
          taskInfo:
            name: validation-3
    inputDefinitions:
      parameters:
        pipelinechannel--check-parameters-index_shards:
          parameterType: STRING
        pipelinechannel--check-parameters-index_validation:
          parameterType: STRING
        pipelinechannel--has-index-Output:
          parameterType: BOOLEAN
        pipelinechannel--index_uri:
          parameterType: STRING
        pipelinechannel--shards:
          parameterType: NUMBER_INTEGER
        pipelinechannel--use_torch:
          parameterType: BOOLEAN
        pipelinechannel--workers:
          parameterType: NUMBER_INTEGER
  comp-count-values:
    executorLabel: exec-count-values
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
  comp-count-values-2:
    executorLabel: exec-count-values-2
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
  comp-exit-handler-1:
    dag:
      tasks:
        check-parameters:
          cachingOptions: {}
          componentRef:
            name: comp-check-parameters
          inputs:
            parameters:
              index_uri:
                componentInputParameter: pipelinechannel--index_uri
              key:
                componentInputParameter: pipelinechannel--key
              latents_layout:
                componentInputParameter: pipelinechannel--latents_layout
              latents_uri:
                componentInputParameter: pipelinechannel--latents_uri
              output_uri:
                componentInputParameter: pipelinechannel--output_uri
              seed:
                componentInputParameter: pipelinechannel--seed
              shards:
                componentInputParameter: pipelinechannel--shards
              speech_splits:
                componentInputParameter: pipelinechannel--speech_splits
              speech_uri:
                componentInputParameter: pipelinechannel--speech_uri
              subsample_rate:
                componentInputParameter: pipelinechannel--subsample_rate
              use_torch:
                componentInputParameter: pipelinechannel--use_torch
              weights:
                componentInputParameter: pipelinechannel--weights
              workers:
                componentInputParameter: pipelinechannel--workers
          taskInfo:
            name: check-parameters
        condition-2:
          componentRef:
            name: comp-condition-2
          dependentTasks:
          - check-parameters
          - has-latents
          inputs:
            parameters:
              pipelinechannel--check-parameters-latents_mixture:
                taskOutputParameter:
                  outputParameterKey: latents_mixture
                  producerTask: check-parameters
              pipelinechannel--check-parameters-latents_packed:
                taskOutputParameter:
                  outputParameterKey: latents_packed
                  producerTask: check-parameters
              pipelinechannel--check-parameters-latents_statistics:
                taskOutputParameter:
                  outputParameterKey: latents_statistics
                  producerTask: check-parameters
              pipelinechannel--check-parameters-latents_validation:
                taskOutputParameter:
                  outputParameterKey: latents_validation
                  producerTask: check-parameters
              pipelinechannel--has-latents-Output:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: has-latents
              pipelinechannel--key:
                componentInputParameter: pipelinechannel--key
              pipelinechannel--latents_layout:
                componentInputParameter: pipelinechannel--latents_layout
              pipelinechannel--latents_uri:
                componentInputParameter: pipelinechannel--latents_uri
              pipelinechannel--seed:
                componentInputParameter: pipelinechannel--seed
              pipelinechannel--weights:
                componentInputParameter: pipelinechannel--weights
              pipelinechannel--workers:
                componentInputParameter: pipelinechannel--workers
          taskInfo:
            name: latents
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--has-latents-Output']
              == true
        condition-5:
          componentRef:
            name: comp-condition-5
          dependentTasks:
          - check-parameters
          - has-speech
          inputs:
            parameters:
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              pipelinechannel--check-parameters-speech_pooled:
                taskOutputParameter:
                  outputParameterKey: speech_pooled
                  producerTask: check-parameters
              pipelinechannel--check-parameters-speech_statistics:
                taskOutputParameter:
                  outputParameterKey: speech_statistics
                  producerTask: check-parameters
              pipelinechannel--check-parameters-speech_validation:
                taskOutputParameter:
                  outputParameterKey: speech_validation
                  producerTask: check-parameters
              pipelinechannel--has-speech-Output:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: has-speech
              pipelinechannel--speech_splits:
                componentInputParameter: pipelinechannel--speech_splits
              pipelinechannel--speech_uri:
                componentInputParameter: pipelinechannel--speech_uri
              pipelinechannel--subsample_rate:
                componentInputParameter: pipelinechannel--subsample_rate
              pipelinechannel--use_gpu:
                componentInputParameter: pipelinechannel--use_gpu
              pipelinechannel--workers:
                componentInputParameter: pipelinechannel--workers
          taskInfo:
            name: speech
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--has-speech-Output']
              == true
        condition-6:
          componentRef:
            name: comp-condition-6
          dependentTasks:
          - check-parameters
          - has-index
          inputs:
            parameters:
              pipelinechannel--check-parameters-index_shards:
                taskOutputParameter:
                  outputParameterKey: index_shards
                  producerTask: check-parameters
              pipelinechannel--check-parameters-index_validation:
                taskOutputParameter:
                  outputParameterKey: index_validation
                  producerTask: check-parameters
              pipelinechannel--has-index-Output:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: has-index
              pipelinechannel--index_uri:
                componentInputParameter: pipelinechannel--index_uri
              pipelinechannel--shards:
                componentInputParameter: pipelinechannel--shards
              pipelinechannel--use_torch:
                componentInputParameter: pipelinechannel--use_torch
              pipelinechannel--workers:
                componentInputParameter: pipelinechannel--workers
          taskInfo:
            name: index
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--has-index-Output']
              == true
        has-index:
          cachingOptions: {}
          componentRef:
            name: comp-has-index
          dependentTasks:
          - check-parameters
          inputs:
            parameters:
              index_uri:
                componentInputParameter: pipelinechannel--index_uri
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: has-index
        has-latents:
          cachingOptions: {}
          componentRef:
            name: comp-has-latents
          dependentTasks:
          - check-parameters
          inputs:
            parameters:
              latents_uri:
                componentInputParameter: pipelinechannel--latents_uri
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: has-latents
        has-speech:
          cachingOptions: {}
          componentRef:
            name: comp-has-speech
          dependentTasks:
          - check-parameters
          inputs:
            parameters:
              speech_uri:
                componentInputParameter: pipelinechannel--speech_uri
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: has-speech
    inputDefinitions:
      parameters:
        pipelinechannel--accelerator_type:
          parameterType: STRING
        pipelinechannel--index_uri:
          parameterType: STRING
        pipelinechannel--key:
          parameterType: STRING
        pipelinechannel--latents_layout:
          parameterType: STRING
        pipelinechannel--latents_uri:
          parameterType: STRING
        pipelinechannel--output_uri:
          parameterType: STRING
        pipelinechannel--seed:
          parameterType: NUMBER_INTEGER
        pipelinechannel--shards:
          parameterType: NUMBER_INTEGER
        pipelinechannel--speech_splits:
          parameterType: STRING
        pipelinechannel--speech_uri:
          parameterType: STRING
        pipelinechannel--subsample_rate:
          parameterType: NUMBER_DOUBLE
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
        pipelinechannel--use_torch:
          parameterType: BOOLEAN
        pipelinechannel--weights:
          parameterType: STRING
        pipelinechannel--workers:
          parameterType: NUMBER_INTEGER
  comp-fill-histogram:
    executorLabel: exec-fill-histogram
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
  comp-fill-histogram-2:
    executorLabel: exec-fill-histogram-2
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
  comp-for-loop-1-2:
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
        pipelinechannel--plan-statistics-Output:
          parameterType: LIST
        pipelinechannel--plan-statistics-Output-loop-item:
          parameterType: STRING
  comp-for-loop-1-3:
    dag:
      tasks:
        validate-files:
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
            name: validate-files
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-validation-2-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-validation-2-Output:
          parameterType: LIST
        pipelinechannel--plan-validation-2-Output-loop-item:
          parameterType: STRING
  comp-for-loop-1-4:
    dag:
      tasks:
        condition-2:
          componentRef:
            name: comp-condition-2-2
          inputs:
            artifacts:
              pipelinechannel--plan-pooling-plan:
                componentInputArtifact: pipelinechannel--plan-pooling-plan
            parameters:
              pipelinechannel--accelerator_type:
                componentInputParameter: pipelinechannel--accelerator_type
              pipelinechannel--plan-pooling-Output-loop-item:
                componentInputParameter: pipelinechannel--plan-pooling-Output-loop-item
              pipelinechannel--use_gpu:
                componentInputParameter: pipelinechannel--use_gpu
          taskInfo:
            name: on a GPU
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--use_gpu'] == true
        condition-3:
          componentRef:
            name: comp-condition-3-2
          inputs:
            artifacts:
              pipelinechannel--plan-pooling-plan:
                componentInputArtifact: pipelinechannel--plan-pooling-plan
            parameters:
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
        pipelinechannel--plan-pooling-Output:
          parameterType: LIST
        pipelinechannel--plan-pooling-Output-loop-item:
          parameterType: STRING
        pipelinechannel--use_gpu:
          parameterType: BOOLEAN
  comp-for-loop-1-5:
    dag:
      tasks:
        count-values:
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
            name: count-values
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-statistics-2-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-statistics-2-Output:
          parameterType: LIST
        pipelinechannel--plan-statistics-2-Output-loop-item:
          parameterType: STRING
  comp-for-loop-1-6:
    dag:
      tasks:
        validate-files:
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
            name: validate-files
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-validation-3-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-validation-3-Output:
          parameterType: LIST
        pipelinechannel--plan-validation-3-Output-loop-item:
          parameterType: STRING
  comp-for-loop-1-7:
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
        pipelinechannel--plan-sharding-Output:
          parameterType: LIST
        pipelinechannel--plan-sharding-Output-loop-item:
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
            name: fill-histogram
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-statistics-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-statistics-Output:
          parameterType: LIST
        pipelinechannel--plan-statistics-Output-loop-item:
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
            name: fill-histogram
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-statistics-2-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-statistics-2-Output:
          parameterType: LIST
        pipelinechannel--plan-statistics-2-Output-loop-item:
          parameterType: STRING
  comp-for-loop-4:
    dag:
      tasks:
        pack-roots:
          cachingOptions: {}
          componentRef:
            name: comp-pack-roots
          inputs:
            artifacts:
              plan:
                componentInputArtifact: pipelinechannel--plan-root-packing-plan
            parameters:
              part:
                componentInputParameter: pipelinechannel--plan-root-packing-Output-loop-item
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: pack-roots
    inputDefinitions:
      artifacts:
        pipelinechannel--plan-root-packing-plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--has-classes-Output:
          parameterType: BOOLEAN
        pipelinechannel--has-latents-Output:
          parameterType: BOOLEAN
        pipelinechannel--plan-root-packing-Output:
          parameterType: LIST
        pipelinechannel--plan-root-packing-Output-loop-item:
          parameterType: STRING
  comp-has-classes:
    executorLabel: exec-has-classes
    inputDefinitions:
      parameters:
        validation_uri:
          description: The validation's output folder.
          parameterType: STRING
    outputDefinitions:
      parameters:
        Output:
          parameterType: BOOLEAN
  comp-has-index:
    executorLabel: exec-has-index
    inputDefinitions:
      parameters:
        index_uri:
          description: COIL's split00, split01 and so on. Empty skips this branch.
          parameterType: STRING
    outputDefinitions:
      parameters:
        Output:
          parameterType: BOOLEAN
  comp-has-latents:
    executorLabel: exec-has-latents
    inputDefinitions:
      parameters:
        latents_uri:
          description: Roots of class folders or tensor files, comma-separated. Empty
            skips this branch.
          parameterType: STRING
    outputDefinitions:
      parameters:
        Output:
          parameterType: BOOLEAN
  comp-has-speech:
    executorLabel: exec-has-speech
    inputDefinitions:
      parameters:
        speech_uri:
          description: Speech features in fairseq's layout. Empty skips this branch.
          parameterType: STRING
    outputDefinitions:
      parameters:
        Output:
          parameterType: BOOLEAN
  comp-merge-histogram:
    executorLabel: exec-merge-histogram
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
  comp-merge-histogram-2:
    executorLabel: exec-merge-histogram-2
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
  comp-merge-pooling:
    executorLabel: exec-merge-pooling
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
  comp-merge-statistics:
    executorLabel: exec-merge-statistics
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
  comp-merge-statistics-2:
    executorLabel: exec-merge-statistics-2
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
  comp-merge-validation-2:
    executorLabel: exec-merge-validation-2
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
  comp-merge-validation-3:
    executorLabel: exec-merge-validation-3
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
  comp-mix-roots:
    executorLabel: exec-mix-roots
    inputDefinitions:
      parameters:
        output_uri:
          description: 'Folder for the outputs: a gs:// URI, or a path on a volume
            that all pods share.'
          parameterType: STRING
        packed_uri:
          description: The folder for the packed roots.
          parameterType: STRING
        seed:
          description: 'Latents: seeds the mixture''s order.'
          parameterType: NUMBER_INTEGER
        validation_uri:
          description: The validation's output folder.
          parameterType: STRING
        weights:
          description: 'Latents: each root''s share of the mixture, such as 3,1. By
            default, equal.'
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
  comp-pack-roots:
    executorLabel: exec-pack-roots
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
  comp-plan-pooling:
    executorLabel: exec-plan-pooling
    inputDefinitions:
      parameters:
        accelerator_type:
          defaultValue: nvidia.com/gpu
          description: The Kubernetes resource name of the GPU.
          isOptional: true
          parameterType: STRING
        cluster_dir:
          defaultValue: ''
          description: Folder with SPLIT.src. Each run of equal ids is merged first.
          isOptional: true
          parameterType: STRING
        input_uri:
          description: Folder with each split's features and lengths, in fairseq's
            layout.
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
        reduce:
          defaultValue: mean
          description: 'How a window becomes one frame: mean or max.'
          isOptional: true
          parameterType: STRING
        remove_extra:
          defaultValue: false
          description: Drop an utterance's last, partial window instead of padding
            it.
          isOptional: true
          parameterType: BOOLEAN
        split:
          defaultValue: train
          description: Splits to pool, comma-separated.
          isOptional: true
          parameterType: STRING
        subsample_rate:
          defaultValue: 0.0
          description: Share of the frames to keep. 0 means 0.5, or all with a cluster
            folder.
          isOptional: true
          parameterType: NUMBER_DOUBLE
        unit_size:
          defaultValue: 1073741824.0
          description: Input bytes in one unit of work, which is the most that a killed
            worker loses.
          isOptional: true
          parameterType: NUMBER_INTEGER
        use_gpu:
          defaultValue: true
          description: Work on a GPU, one for each pod. If false, the work runs on
            CPU nodes.
          isOptional: true
          parameterType: BOOLEAN
        windows:
          defaultValue: uniform
          description: uniform, as fairseq does, or adaptive, which keeps time true
            at any rate.
          isOptional: true
          parameterType: STRING
        workers:
          defaultValue: 1.0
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
  comp-plan-sharding:
    executorLabel: exec-plan-sharding
    inputDefinitions:
      parameters:
        input_uri:
          description: Folder with COIL's split00, split01 and so on.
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
        shard_id:
          defaultValue: -1.0
          description: Build only this shard, counted from 0. -1 builds and verifies
            all.
          isOptional: true
          parameterType: NUMBER_INTEGER
        shards:
          description: How many shards the index has.
          parameterType: NUMBER_INTEGER
        unit_size:
          defaultValue: 33554432.0
          description: Bytes of postings gathered at a time. The unit of work is a
            shard.
          isOptional: true
          parameterType: NUMBER_INTEGER
        use_torch:
          defaultValue: false
          description: Write COIL's five .pt files, which its own retrievers need.
          isOptional: true
          parameterType: BOOLEAN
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
  comp-plan-statistics:
    executorLabel: exec-plan-statistics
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
        export:
          defaultValue: ''
          description: 'Other tools'' files to write as well: q01-q99, openpi or lerobot.'
          isOptional: true
          parameterType: STRING
        input_uri:
          description: Tensor files, or folders that are searched for them. Comma-separated.
          parameterType: STRING
        key:
          defaultValue: ''
          description: Which entry to read from files that hold a dict. By default,
            the only array.
          isOptional: true
          parameterType: STRING
        legacy_bins:
          defaultValue: false
          description: Bin as the original script did. Quantiles stay exact.
          isOptional: true
          parameterType: BOOLEAN
        name:
          defaultValue: ''
          description: The feature's name in exports. By default, the key.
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
          description: 'Folder for the outputs: a gs:// URI, or a path on a volume
            that all pods share.'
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
  comp-plan-statistics-2:
    executorLabel: exec-plan-statistics-2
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
        export:
          defaultValue: ''
          description: 'Other tools'' files to write as well: q01-q99, openpi or lerobot.'
          isOptional: true
          parameterType: STRING
        input_uri:
          description: Tensor files, or folders that are searched for them. Comma-separated.
          parameterType: STRING
        key:
          defaultValue: ''
          description: Which entry to read from files that hold a dict. By default,
            the only array.
          isOptional: true
          parameterType: STRING
        legacy_bins:
          defaultValue: false
          description: Bin as the original script did. Quantiles stay exact.
          isOptional: true
          parameterType: BOOLEAN
        name:
          defaultValue: ''
          description: The feature's name in exports. By default, the key.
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
          description: 'Folder for the outputs: a gs:// URI, or a path on a volume
            that all pods share.'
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
  comp-plan-validation-2:
    executorLabel: exec-plan-validation-2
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
  comp-plan-validation-3:
    executorLabel: exec-plan-validation-3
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
  comp-pool-on-cpu:
    executorLabel: exec-pool-on-cpu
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
  comp-pool-on-gpu:
    executorLabel: exec-pool-on-gpu
    inputDefinitions:
      artifacts:
        plan:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
          description: Where the plan and its work folder are.
      parameters:
        accelerator_type:
          description: The Kubernetes resource name of the GPU.
          parameterType: STRING
        part:
          description: Which share of the units this pod takes.
          parameterType: STRING
  comp-pooling:
    dag:
      outputs:
        parameters:
          Output:
            valueFromParameter:
              outputParameterKey: Output
              producerSubtask: merge-pooling
      tasks:
        for-loop-1:
          componentRef:
            name: comp-for-loop-1-4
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
                componentInputParameter: accelerator_type
              pipelinechannel--plan-pooling-Output:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: plan-pooling
              pipelinechannel--use_gpu:
                componentInputParameter: use_gpu
          parameterIterator:
            itemInput: pipelinechannel--plan-pooling-Output-loop-item
            items:
              inputParameter: pipelinechannel--plan-pooling-Output
          taskInfo:
            name: pool
        merge-pooling:
          cachingOptions: {}
          componentRef:
            name: comp-merge-pooling
          dependentTasks:
          - for-loop-1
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
        plan-pooling:
          cachingOptions: {}
          componentRef:
            name: comp-plan-pooling
          inputs:
            parameters:
              accelerator_type:
                componentInputParameter: accelerator_type
              cluster_dir:
                componentInputParameter: cluster_dir
              input_uri:
                componentInputParameter: input_uri
              no_report:
                componentInputParameter: no_report
              output_uri:
                componentInputParameter: output_uri
              reduce:
                componentInputParameter: reduce
              remove_extra:
                componentInputParameter: remove_extra
              split:
                componentInputParameter: split
              subsample_rate:
                componentInputParameter: subsample_rate
              unit_size:
                componentInputParameter: unit_size
              use_gpu:
                componentInputParameter: use_gpu
              windows:
                componentInputParameter: windows
              workers:
                componentInputParameter: workers
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: plan-pooling
    inputDefinitions:
      parameters:
        accelerator_type:
          defaultValue: nvidia.com/gpu
          description: The Kubernetes resource name of the GPU.
          isOptional: true
          parameterType: STRING
        cluster_dir:
          defaultValue: ''
          description: Folder with SPLIT.src. Each run of equal ids is merged first.
          isOptional: true
          parameterType: STRING
        input_uri:
          description: Folder with each split's features and lengths, in fairseq's
            layout.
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
        reduce:
          defaultValue: mean
          description: 'How a window becomes one frame: mean or max.'
          isOptional: true
          parameterType: STRING
        remove_extra:
          defaultValue: false
          description: Drop an utterance's last, partial window instead of padding
            it.
          isOptional: true
          parameterType: BOOLEAN
        split:
          defaultValue: train
          description: Splits to pool, comma-separated.
          isOptional: true
          parameterType: STRING
        subsample_rate:
          defaultValue: 0.0
          description: Share of the frames to keep. 0 means 0.5, or all with a cluster
            folder.
          isOptional: true
          parameterType: NUMBER_DOUBLE
        unit_size:
          defaultValue: 1073741824.0
          description: Input bytes in one unit of work, which is the most that a killed
            worker loses.
          isOptional: true
          parameterType: NUMBER_INTEGER
        use_gpu:
          defaultValue: true
          description: Work on a GPU, one for each pod. If false, the work runs on
            CPU nodes.
          isOptional: true
          parameterType: BOOLEAN
        windows:
          defaultValue: uniform
          description: uniform, as fairseq does, or adaptive, which keeps time true
            at any rate.
          isOptional: true
          parameterType: STRING
        workers:
          defaultValue: 1.0
          description: How many pods share the work. It changes no result.
          isOptional: true
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      parameters:
        Output:
          parameterType: STRING
  comp-sharding:
    dag:
      outputs:
        parameters:
          Output:
            valueFromParameter:
              outputParameterKey: Output
              producerSubtask: verify-shards
      tasks:
        for-loop-1:
          componentRef:
            name: comp-for-loop-1-7
          dependentTasks:
          - plan-sharding
          inputs:
            artifacts:
              pipelinechannel--plan-sharding-plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-sharding
            parameters:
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
        plan-sharding:
          cachingOptions: {}
          componentRef:
            name: comp-plan-sharding
          inputs:
            parameters:
              input_uri:
                componentInputParameter: input_uri
              no_report:
                componentInputParameter: no_report
              output_uri:
                componentInputParameter: output_uri
              shard_id:
                componentInputParameter: shard_id
              shards:
                componentInputParameter: shards
              unit_size:
                componentInputParameter: unit_size
              use_torch:
                componentInputParameter: use_torch
              workers:
                componentInputParameter: workers
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 31536000s
            maxRetryCount: 3
          taskInfo:
            name: plan-sharding
        verify-shards:
          cachingOptions: {}
          componentRef:
            name: comp-verify-shards
          dependentTasks:
          - for-loop-1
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
        input_uri:
          description: Folder with COIL's split00, split01 and so on.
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
        shard_id:
          defaultValue: -1.0
          description: Build only this shard, counted from 0. -1 builds and verifies
            all.
          isOptional: true
          parameterType: NUMBER_INTEGER
        shards:
          description: How many shards the index has.
          parameterType: NUMBER_INTEGER
        unit_size:
          defaultValue: 33554432.0
          description: Bytes of postings gathered at a time. The unit of work is a
            shard.
          isOptional: true
          parameterType: NUMBER_INTEGER
        use_torch:
          defaultValue: false
          description: Write COIL's five .pt files, which its own retrievers need.
          isOptional: true
          parameterType: BOOLEAN
        workers:
          defaultValue: 4.0
          description: How many pods share the work. It changes no result.
          isOptional: true
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      parameters:
        Output:
          parameterType: STRING
  comp-statistics:
    dag:
      outputs:
        parameters:
          Output:
            valueFromParameter:
              outputParameterKey: Output
              producerSubtask: merge-histogram
      tasks:
        for-loop-1:
          componentRef:
            name: comp-for-loop-1-2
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
          parameterIterator:
            itemInput: pipelinechannel--plan-statistics-Output-loop-item
            items:
              inputParameter: pipelinechannel--plan-statistics-Output
          taskInfo:
            name: pass one
        for-loop-2:
          componentRef:
            name: comp-for-loop-2
          dependentTasks:
          - merge-statistics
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
          parameterIterator:
            itemInput: pipelinechannel--plan-statistics-Output-loop-item
            items:
              inputParameter: pipelinechannel--plan-statistics-Output
          taskInfo:
            name: pass two
        merge-histogram:
          cachingOptions: {}
          componentRef:
            name: comp-merge-histogram
          dependentTasks:
          - for-loop-2
          - plan-statistics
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
          - for-loop-1
          - plan-statistics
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
            name: merge-statistics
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
              export:
                componentInputParameter: export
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
        export:
          defaultValue: ''
          description: 'Other tools'' files to write as well: q01-q99, openpi or lerobot.'
          isOptional: true
          parameterType: STRING
        input_uri:
          description: Tensor files, or folders that are searched for them. Comma-separated.
          parameterType: STRING
        key:
          defaultValue: ''
          description: Which entry to read from files that hold a dict. By default,
            the only array.
          isOptional: true
          parameterType: STRING
        legacy_bins:
          defaultValue: false
          description: Bin as the original script did. Quantiles stay exact.
          isOptional: true
          parameterType: BOOLEAN
        name:
          defaultValue: ''
          description: The feature's name in exports. By default, the key.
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
          description: 'Folder for the outputs: a gs:// URI, or a path on a volume
            that all pods share.'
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
          description: How many pods share the work. It changes no result.
          isOptional: true
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      parameters:
        Output:
          parameterType: STRING
  comp-statistics-2:
    dag:
      outputs:
        parameters:
          Output:
            valueFromParameter:
              outputParameterKey: Output
              producerSubtask: merge-histogram-2
      tasks:
        for-loop-1:
          componentRef:
            name: comp-for-loop-1-5
          dependentTasks:
          - plan-statistics-2
          inputs:
            artifacts:
              pipelinechannel--plan-statistics-2-plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-statistics-2
            parameters:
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
        for-loop-2:
          componentRef:
            name: comp-for-loop-2-2
          dependentTasks:
          - merge-statistics
          - plan-statistics-2
          inputs:
            artifacts:
              pipelinechannel--plan-statistics-2-plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-statistics-2
            parameters:
              pipelinechannel--plan-statistics-2-Output:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: plan-statistics-2
          parameterIterator:
            itemInput: pipelinechannel--plan-statistics-2-Output-loop-item
            items:
              inputParameter: pipelinechannel--plan-statistics-2-Output
          taskInfo:
            name: pass two
        merge-histogram-2:
          cachingOptions: {}
          componentRef:
            name: comp-merge-histogram-2
          dependentTasks:
          - for-loop-2
          - plan-statistics-2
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
        merge-statistics:
          cachingOptions: {}
          componentRef:
            name: comp-merge-statistics-2
          dependentTasks:
          - for-loop-1
          - plan-statistics-2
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
            name: merge-statistics
        plan-statistics-2:
          cachingOptions: {}
          componentRef:
            name: comp-plan-statistics-2
          inputs:
            parameters:
              axis:
                componentInputParameter: axis
              bins:
                componentInputParameter: bins
              export:
                componentInputParameter: export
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
            name: plan-statistics-2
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
        export:
          defaultValue: ''
          description: 'Other tools'' files to write as well: q01-q99, openpi or lerobot.'
          isOptional: true
          parameterType: STRING
        input_uri:
          description: Tensor files, or folders that are searched for them. Comma-separated.
          parameterType: STRING
        key:
          defaultValue: ''
          description: Which entry to read from files that hold a dict. By default,
            the only array.
          isOptional: true
          parameterType: STRING
        legacy_bins:
          defaultValue: false
          description: Bin as the original script did. Quantiles stay exact.
          isOptional: true
          parameterType: BOOLEAN
        name:
          defaultValue: ''
          description: The feature's name in exports. By default, the key.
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
          description: 'Folder for the outputs: a gs:// URI, or a path on a volume
            that all pods share.'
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
          description: How many pods share the work. It changes no result.
          isOptional: true
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      parameters:
        Output:
          parameterType: STRING
  comp-summarize:
    executorLabel: exec-summarize
    inputDefinitions:
      parameters:
        index_uri:
          description: COIL's split00, split01 and so on. Empty skips this branch.
          parameterType: STRING
        key:
          description: 'Latents: which entry to read. By default, vae_output or the
            only array.'
          parameterType: STRING
        latents_layout:
          description: 'Latents: auto, tensors, or classes for <split>/<class>/<file>.'
          parameterType: STRING
        latents_uri:
          description: Roots of class folders or tensor files, comma-separated. Empty
            skips this branch.
          parameterType: STRING
        output_uri:
          description: 'Folder for the outputs: a gs:// URI, or a path on a volume
            that all pods share.'
          parameterType: STRING
        seed:
          description: 'Latents: seeds the mixture''s order.'
          parameterType: NUMBER_INTEGER
        shards:
          description: 'Index: how many shards to build, at most one for each split.'
          parameterType: NUMBER_INTEGER
        speech_splits:
          description: 'Speech: splits to pool. By default, all.'
          parameterType: STRING
        speech_uri:
          description: Speech features in fairseq's layout. Empty skips this branch.
          parameterType: STRING
        subsample_rate:
          description: 'Speech: the share of the frames to keep.'
          parameterType: NUMBER_DOUBLE
        use_torch:
          description: 'Index: write COIL''s .pt files, which its own retrievers need.'
          parameterType: BOOLEAN
        weights:
          description: 'Latents: each root''s share of the mixture, such as 3,1. By
            default, equal.'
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
          description: Where the plan and its work folder are.
      parameters:
        part:
          description: Which share of the units this pod takes.
          parameterType: STRING
  comp-validate-files-2:
    executorLabel: exec-validate-files-2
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
  comp-validate-files-3:
    executorLabel: exec-validate-files-3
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
  comp-validation:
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
      parameters:
        Output:
          parameterType: STRING
  comp-validation-2:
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
            name: comp-for-loop-1-3
          dependentTasks:
          - plan-validation-2
          inputs:
            artifacts:
              pipelinechannel--plan-validation-2-plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-validation-2
            parameters:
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
        merge-validation-2:
          cachingOptions: {}
          componentRef:
            name: comp-merge-validation-2
          dependentTasks:
          - for-loop-1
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
        plan-validation-2:
          cachingOptions: {}
          componentRef:
            name: comp-plan-validation-2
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
            name: plan-validation-2
        validation-gate:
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
            name: validation-gate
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
      parameters:
        Output:
          parameterType: STRING
  comp-validation-3:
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
            name: comp-for-loop-1-6
          dependentTasks:
          - plan-validation-3
          inputs:
            artifacts:
              pipelinechannel--plan-validation-3-plan:
                taskOutputArtifact:
                  outputArtifactKey: plan
                  producerTask: plan-validation-3
            parameters:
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
        merge-validation-3:
          cachingOptions: {}
          componentRef:
            name: comp-merge-validation-3
          dependentTasks:
          - for-loop-1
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
        plan-validation-3:
          cachingOptions: {}
          componentRef:
            name: comp-plan-validation-3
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
            name: plan-validation-3
        validation-gate:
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
            name: validation-gate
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
      parameters:
        Output:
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
  comp-validation-gate-2:
    executorLabel: exec-validation-gate-2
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
  comp-validation-gate-3:
    executorLabel: exec-validation-gate-3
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
        image: tensormill:0.1.0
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
          \  workers: int,\n) -> NamedTuple(\n    \"Folders\",\n    latents_validation=str,\n\
          \    latents_statistics=str,\n    latents_packed=str,\n    latents_mixture=str,\n\
          \    speech_validation=str,\n    speech_pooled=str,\n    speech_statistics=str,\n\
          \    index_validation=str,\n    index_shards=str,\n):\n    \"\"\"Check the\
          \ parameters, and name each step's output folder.\"\"\"\n    from tensormill.components.preprocess\
          \ import routes\n\n    return tuple(routes.folders({\"output_uri\": output_uri,\
          \ \"latents_uri\": latents_uri, \"speech_uri\": speech_uri, \"index_uri\"\
          : index_uri, \"latents_layout\": latents_layout, \"key\": key, \"weights\"\
          : weights, \"seed\": seed, \"speech_splits\": speech_splits, \"subsample_rate\"\
          : subsample_rate, \"shards\": shards, \"use_torch\": use_torch, \"workers\"\
          : workers}))\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-choose-features:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - choose_features
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef choose_features(validation_uri: str, weights: str) -> NamedTuple(\"\
          Features\", uri=str, key=str, axis=int):\n    \"\"\"Choose what the statistics\
          \ cover: for class folders, the channels of the train split.\"\"\"\n   \
          \ from tensormill.components.preprocess import routes\n\n    return routes.latent_statistics(validation_uri,\
          \ weights)\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-choose-splits:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - choose_splits
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef choose_splits(speech_uri: str, pooled_uri: str, speech_splits:\
          \ str) -> NamedTuple(\n    \"Splits\", names=str, features=str\n):\n   \
          \ \"\"\"Choose the splits to pool, and the pooled features that the statistics\
          \ cover.\"\"\"\n    from tensormill.components.preprocess import routes\n\
          \n    return routes.speech_splits(speech_uri, pooled_uri, speech_splits)\n\
          \n"
        image: tensormill:0.1.0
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
          \ \"\"\"Pass one: take the counts, extremes and moments of one part of the\
          \ input.\"\"\"\n    from tensormill.components import runtime\n\n    runtime.work(\"\
          count\", plan, part)\n\n"
        image: tensormill:0.1.0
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
          \ \"\"\"Pass one: take the counts, extremes and moments of one part of the\
          \ input.\"\"\"\n    from tensormill.components import runtime\n\n    runtime.work(\"\
          count\", plan, part)\n\n"
        image: tensormill:0.1.0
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
        image: tensormill:0.1.0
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
        image: tensormill:0.1.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
    exec-has-classes:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - has_classes
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef has_classes(validation_uri: str) -> bool:\n    \"\"\"Say whether\
          \ the latents are class folders, which are also packed and mixed.\"\"\"\n\
          \    from tensormill.components.preprocess import routes\n\n    return routes.has_classes(validation_uri)\n\
          \n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-has-index:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - has_index
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef has_index(index_uri: str) -> bool:\n    \"\"\"Say whether the\
          \ index branch runs.\"\"\"\n    return bool(index_uri.strip())\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-has-latents:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - has_latents
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef has_latents(latents_uri: str) -> bool:\n    \"\"\"Say whether\
          \ the latents branch runs.\"\"\"\n    return bool(latents_uri.replace(\"\
          ,\", \"\").strip())\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-has-speech:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - has_speech
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef has_speech(speech_uri: str) -> bool:\n    \"\"\"Say whether the\
          \ speech branch runs.\"\"\"\n    return bool(speech_uri.strip())\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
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
          \ metrics: Output[Metrics], report: Output[HTML]) -> str:\n    \"\"\"Merge\
          \ pass two into the exact quantiles, and publish the statistics and their\
          \ report.\"\"\"\n    from tensormill.components import runtime\n\n    return\
          \ runtime.merge(\"histogram\", plan, {\"result\": result, \"metrics\": metrics,\
          \ \"report\": report})\n\n"
        image: tensormill:0.1.0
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
          \ metrics: Output[Metrics], report: Output[HTML]) -> str:\n    \"\"\"Merge\
          \ pass two into the exact quantiles, and publish the statistics and their\
          \ report.\"\"\"\n    from tensormill.components import runtime\n\n    return\
          \ runtime.merge(\"histogram\", plan, {\"result\": result, \"metrics\": metrics,\
          \ \"report\": report})\n\n"
        image: tensormill:0.1.0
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
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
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
          Publish each root's shards with their targets and names.\"\"\"\n    from\
          \ tensormill.components import runtime\n\n    return runtime.merge(\"pack\"\
          , plan, {\"result\": result, \"metrics\": metrics, \"report\": report})\n\
          \n"
        image: tensormill:0.1.0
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
          \ *\n\ndef merge_statistics(plan: Input[Artifact]) -> str:\n    \"\"\"Merge\
          \ pass one, and find out where each quantile lies.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    return runtime.merge(\"count\", plan)\n\n"
        image: tensormill:0.1.0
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
          \ *\n\ndef merge_statistics(plan: Input[Artifact]) -> str:\n    \"\"\"Merge\
          \ pass one, and find out where each quantile lies.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    return runtime.merge(\"count\", plan)\n\n"
        image: tensormill:0.1.0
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
        image: tensormill:0.1.0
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
        image: tensormill:0.1.0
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
        image: tensormill:0.1.0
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
          \ *\n\ndef mix_roots(\n    validation_uri: str,\n    packed_uri: str,\n\
          \    output_uri: str,\n    weights: str,\n    seed: int,\n    result: Output[Artifact],\n\
          \    metrics: Output[Metrics],\n    report: Output[HTML],\n) -> str:\n \
          \   \"\"\"Record the mixture of the packed roots.\"\"\"\n    from tensormill.components.preprocess\
          \ import routes\n\n    artifacts = {\"result\": result, \"metrics\": metrics,\
          \ \"report\": report}\n    uris = {\"validation_uri\": validation_uri, \"\
          packed_uri\": packed_uri, \"output_uri\": output_uri}\n    return routes.mix({**uris,\
          \ \"weights\": weights, \"seed\": seed, **artifacts})\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
    exec-pack-roots:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pack_roots
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pack_roots(plan: Input[Artifact], part: str) -> None:\n    \"\
          \"\"Pack this pod's shards.\"\"\"\n    from tensormill.components import\
          \ runtime\n\n    runtime.work(\"pack\", plan, part)\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 2.0
          cpuRequest: 2.0
          memoryRequest: 3.221225472
          resourceCpuLimit: '2'
          resourceCpuRequest: '2'
          resourceMemoryRequest: 3Gi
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
          \ *\n\ndef plan_pooling(\n    input_uri: str,\n    output_uri: str,\n  \
          \  plan: Output[Artifact],\n    split: str = \"train\",\n    subsample_rate:\
          \ float = 0.0,\n    remove_extra: bool = False,\n    windows: str = \"uniform\"\
          ,\n    cluster_dir: str = \"\",\n    reduce: str = \"mean\",\n    use_gpu:\
          \ bool = True,\n    accelerator_type: str = \"nvidia.com/gpu\",\n    unit_size:\
          \ int = 1073741824,\n    no_report: bool = False,\n    workers: int = 1,\n\
          ) -> list[str]:\n    \"\"\"Check the lengths and sidecars, and divide the\
          \ utterances among the workers.\"\"\"\n    from tensormill.components import\
          \ runtime\n\n    return runtime.plan(\"pooling\", {\"input_uri\": input_uri,\
          \ \"output_uri\": output_uri, \"split\": split, \"subsample_rate\": subsample_rate,\
          \ \"remove_extra\": remove_extra, \"windows\": windows, \"cluster_dir\"\
          : cluster_dir, \"reduce\": reduce, \"use_gpu\": use_gpu, \"accelerator_type\"\
          : accelerator_type, \"unit_size\": unit_size, \"no_report\": no_report,\
          \ \"workers\": workers, \"plan\": plan})\n\n"
        image: tensormill:0.1.0
        resources:
          cpuLimit: 1.0
          cpuRequest: 1.0
          memoryRequest: 1.610612736
          resourceCpuLimit: '1'
          resourceCpuRequest: '1'
          resourceMemoryRequest: 1536Mi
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
          \ *\n\ndef plan_sharding(\n    input_uri: str,\n    output_uri: str,\n \
          \   shards: int,\n    plan: Output[Artifact],\n    shard_id: int = -1,\n\
          \    use_torch: bool = False,\n    unit_size: int = 33554432,\n    no_report:\
          \ bool = False,\n    workers: int = 4,\n) -> list[str]:\n    \"\"\"Check\
          \ the splits, and assign them to shards.\"\"\"\n    from tensormill.components\
          \ import runtime\n\n    return runtime.plan(\"sharding\", {\"input_uri\"\
          : input_uri, \"output_uri\": output_uri, \"shards\": shards, \"shard_id\"\
          : shard_id, \"use_torch\": use_torch, \"unit_size\": unit_size, \"no_report\"\
          : no_report, \"workers\": workers, \"plan\": plan})\n\n"
        image: tensormill:0.1.0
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
          \ *\n\ndef plan_statistics(\n    input_uri: str,\n    output_uri: str,\n\
          \    plan: Output[Artifact],\n    key: str = \"\",\n    pattern: str = \"\
          \",\n    axis: int = -1,\n    quantiles: str = \"0.01,0.5,0.99\",\n    bins:\
          \ int = 4096,\n    legacy_bins: bool = False,\n    on_bad: str = \"fail\"\
          ,\n    export: str = \"\",\n    name: str = \"\",\n    unit_size: int =\
          \ 2147483648,\n    no_report: bool = False,\n    workers: int = 4,\n) ->\
          \ list[str]:\n    \"\"\"List the tensor files, and divide them among the\
          \ workers.\"\"\"\n    from tensormill.components import runtime\n\n    return\
          \ runtime.plan(\"statistics\", {\"input_uri\": input_uri, \"output_uri\"\
          : output_uri, \"key\": key, \"pattern\": pattern, \"axis\": axis, \"quantiles\"\
          : quantiles, \"bins\": bins, \"legacy_bins\": legacy_bins, \"on_bad\": on_bad,\
          \ \"export\": export, \"name\": name, \"unit_size\": unit_size, \"no_report\"\
          : no_report, \"workers\": workers, \"plan\": plan})\n\n"
        image: tensormill:0.1.0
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
          \ *\n\ndef plan_statistics(\n    input_uri: str,\n    output_uri: str,\n\
          \    plan: Output[Artifact],\n    key: str = \"\",\n    pattern: str = \"\
          \",\n    axis: int = -1,\n    quantiles: str = \"0.01,0.5,0.99\",\n    bins:\
          \ int = 4096,\n    legacy_bins: bool = False,\n    on_bad: str = \"fail\"\
          ,\n    export: str = \"\",\n    name: str = \"\",\n    unit_size: int =\
          \ 2147483648,\n    no_report: bool = False,\n    workers: int = 4,\n) ->\
          \ list[str]:\n    \"\"\"List the tensor files, and divide them among the\
          \ workers.\"\"\"\n    from tensormill.components import runtime\n\n    return\
          \ runtime.plan(\"statistics\", {\"input_uri\": input_uri, \"output_uri\"\
          : output_uri, \"key\": key, \"pattern\": pattern, \"axis\": axis, \"quantiles\"\
          : quantiles, \"bins\": bins, \"legacy_bins\": legacy_bins, \"on_bad\": on_bad,\
          \ \"export\": export, \"name\": name, \"unit_size\": unit_size, \"no_report\"\
          : no_report, \"workers\": workers, \"plan\": plan})\n\n"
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
        image: tensormill:0.1.0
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
        image: tensormill:0.1.0-cuda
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
          \ subsample_rate: float,\n    shards: int,\n    use_torch: bool,\n    result:\
          \ Output[Artifact],\n    metrics: Output[Metrics],\n    report: Output[HTML],\n\
          ) -> None:\n    \"\"\"Sum up every branch on one page, after failures too.\"\
          \"\"\n    from tensormill.components.preprocess import summary\n\n    summary.summarize({\"\
          output_uri\": output_uri, \"latents_uri\": latents_uri, \"speech_uri\":\
          \ speech_uri, \"index_uri\": index_uri, \"latents_layout\": latents_layout,\
          \ \"key\": key, \"weights\": weights, \"seed\": seed, \"speech_splits\"\
          : speech_splits, \"subsample_rate\": subsample_rate, \"shards\": shards,\
          \ \"use_torch\": use_torch, \"result\": result, \"metrics\": metrics, \"\
          report\": report})\n\n"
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
        image: tensormill:0.1.0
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
        image: tensormill:0.1.0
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
        image: tensormill:0.1.0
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
        image: tensormill:0.1.0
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
      exit-handler-1:
        componentRef:
          name: comp-exit-handler-1
        inputs:
          parameters:
            pipelinechannel--accelerator_type:
              componentInputParameter: accelerator_type
            pipelinechannel--index_uri:
              componentInputParameter: index_uri
            pipelinechannel--key:
              componentInputParameter: key
            pipelinechannel--latents_layout:
              componentInputParameter: latents_layout
            pipelinechannel--latents_uri:
              componentInputParameter: latents_uri
            pipelinechannel--output_uri:
              componentInputParameter: output_uri
            pipelinechannel--seed:
              componentInputParameter: seed
            pipelinechannel--shards:
              componentInputParameter: shards
            pipelinechannel--speech_splits:
              componentInputParameter: speech_splits
            pipelinechannel--speech_uri:
              componentInputParameter: speech_uri
            pipelinechannel--subsample_rate:
              componentInputParameter: subsample_rate
            pipelinechannel--use_gpu:
              componentInputParameter: use_gpu
            pipelinechannel--use_torch:
              componentInputParameter: use_torch
            pipelinechannel--weights:
              componentInputParameter: weights
            pipelinechannel--workers:
              componentInputParameter: workers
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
            index_uri:
              componentInputParameter: index_uri
            key:
              componentInputParameter: key
            latents_layout:
              componentInputParameter: latents_layout
            latents_uri:
              componentInputParameter: latents_uri
            output_uri:
              componentInputParameter: output_uri
            seed:
              componentInputParameter: seed
            shards:
              componentInputParameter: shards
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
      index_uri:
        defaultValue: ''
        description: COIL's split00, split01 and so on. Empty skips this branch.
        isOptional: true
        parameterType: STRING
      key:
        defaultValue: ''
        description: 'Latents: which entry to read. By default, vae_output or the
          only array.'
        isOptional: true
        parameterType: STRING
      latents_layout:
        defaultValue: auto
        description: 'Latents: auto, tensors, or classes for <split>/<class>/<file>.'
        isOptional: true
        parameterType: STRING
      latents_uri:
        defaultValue: ''
        description: Roots of class folders or tensor files, comma-separated. Empty
          skips this branch.
        isOptional: true
        parameterType: STRING
      output_uri:
        description: 'Folder for the outputs: a gs:// URI, or a path on a volume that
          all pods share.'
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
        description: 'Speech: the share of the frames to keep.'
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
        description: How many pods share each step other than pooling. It changes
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
        exec-choose-features:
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
        exec-choose-splits:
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
        exec-has-classes:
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
        exec-has-index:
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
        exec-has-latents:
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
        exec-has-speech:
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
        exec-merge-root-packing:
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
        exec-pack-roots:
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
        exec-plan-root-packing:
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
