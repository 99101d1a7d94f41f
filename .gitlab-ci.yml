# Builds and pushes the images, and runs a pipeline on Kubeflow. Start it with "Run pipeline" in GitLab.
#
# It needs GitLab 17.11 or later, and these variables in the project's CI/CD settings:
#   KFP_HOST, KFP_NAMESPACE   the server, and your profile on it
#   TENSORMILL_TOKEN          a bearer token (masked)
#   CLUSTER_FILE              the cluster file (of type File), with a pull_secret for this project's registry

spec:
  inputs: # Each has a default, or every push would fail for the lack of it.
    pipeline:
      description: The pipeline to run
      default: preprocess
      options: [preprocess, prepare_latents, prepare_speech, prepare_index, prepare_robot, speech_units, encoding, kmeans, pca, statistics, drift, pooling, sharding, validation, packing]
    parameters:
      description: 'Its parameters as JSON, such as {"latents_uri": "s3://b/in", "output_uri": "s3://b/out"}'
      default: "{}"
    cuda:
      description: The CUDA version of the GPU image
      default: "13"
      options: ["12", "13"]
---
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "web"

# The inputs reach the scripts as variables, so that no shell reads them as code.
variables:
  PIPELINE: $[[ inputs.pipeline ]]
  PARAMETERS:
    value: $[[ inputs.parameters ]]
    expand: false
  CUDA: $[[ inputs.cuda ]]

images:
  stage: build
  image: docker:29
  services: [docker:29-dind]
  variables:
    DOCKER_TLS_CERTDIR: /certs
  script:
    - apk add --no-cache jq make
    - make image image-cuda ENGINE=docker CUDA="$CUDA"
    - printenv CI_REGISTRY_PASSWORD | docker login --username "$CI_REGISTRY_USER" --password-stdin "$CI_REGISTRY"
    - |
      version=$(cut -d'"' -f2 src/tensormill/_version.py)
      push() {
        name="$CI_REGISTRY_IMAGE:$CI_COMMIT_SHA$2"
        docker tag "tensormill:$version$2" "$name"
        docker push "$name"
        manifest=$(docker buildx imagetools inspect --format '{{json .Manifest}}' "$name")
        digest=$(echo "$manifest" | jq --exit-status --raw-output .digest)
        echo "$1=$CI_REGISTRY_IMAGE@$digest" >> images.env
      }
      push IMAGE ""
      push GPU_IMAGE -cuda
  artifacts:
    reports:
      dotenv: images.env

submit:
  stage: deploy
  image: python:3.11-slim-bookworm
  needs: [images]
  timeout: 12h
  script:
    - pip install --no-deps --requirement requirements/cpu.txt .
    - printenv PARAMETERS > parameters.json
    - >-
      tensormill submit "$PIPELINE" --host "$KFP_HOST" --namespace "$KFP_NAMESPACE" --params parameters.json
      --cluster "$CLUSTER_FILE" --image "$IMAGE" --gpu-image "$GPU_IMAGE" --wait --retries 1
