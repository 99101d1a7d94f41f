# Builds and pushes the images, and runs a pipeline on Kubeflow. Start it with "Run pipeline" in GitLab.
#
# It needs these CI/CD variables:
#   KFP_HOST, KFP_NAMESPACE   the server, and your profile on it
#   TENSORMILL_TOKEN          a bearer token (masked)
#   CLUSTER_FILE              the cluster file (of type File), with a pull_secret for this project's registry

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "web"

variables:
  PIPELINE:
    description: The pipeline to run
    value: preprocess
    options: [preprocess, statistics, pooling, sharding, validation, packing]
  PARAMETERS:
    description: 'Its parameters as JSON, such as {"latents_uri": "s3://b/in", "output_uri": "s3://b/out"}'
    expand: false
  CUDA:
    description: The CUDA version of the GPU image
    value: "13"
    options: ["12", "13"]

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
