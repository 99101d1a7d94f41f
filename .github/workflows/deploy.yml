# Builds and pushes the images, compiles against their digests, and submits a run.
# It signs in to Google without a key, and needs these repository variables:
#   WORKLOAD_IDENTITY_PROVIDER, SERVICE_ACCOUNT   for Workload Identity Federation
#   IMAGE_REPOSITORY                              the image's name in Artifact Registry, without a tag
#   KFP_HOST, KFP_NAMESPACE, KFP_AUDIENCE         the server, your profile, and the audience of its ID tokens
#   CUDA                                          12, if your GPU nodes need that image
#   CLUSTER_YAML                                  the cluster file's text, if any. The log shows it: keep secrets out.
name: deploy

on:
  workflow_dispatch:
    inputs:
      pipeline:
        description: The pipeline to run
        type: choice
        default: preprocess
        options: [preprocess, prepare_latents, prepare_speech, prepare_index, prepare_robot, speech_units, encoding, kmeans, pca, statistics, drift, pooling, sharding, validation, packing]
      parameters:
        description: 'Its parameters as JSON, such as {"latents_uri": "gs://b/in", "output_uri": "gs://b/out"}'
        required: true

permissions:
  contents: read
  id-token: write

jobs:
  deploy:
    runs-on: ubuntu-latest
    env:
      REPOSITORY: ${{ vars.IMAGE_REPOSITORY }}
      PIPELINE: ${{ inputs.pipeline }}
      CUDA: ${{ vars.CUDA || '13' }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install and build
        run: |
          sudo rm -rf /usr/share/dotnet /usr/local/lib/android  # The CUDA image needs the room.
          pip install --no-deps --requirement requirements/cpu.txt .
          make image image-cuda ENGINE=docker CUDA="$CUDA"
      - id: registry
        uses: google-github-actions/auth@v3
        with:
          workload_identity_provider: ${{ vars.WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.SERVICE_ACCOUNT }}
          token_format: access_token
      - name: Push the images
        env:
          ACCESS_TOKEN: ${{ steps.registry.outputs.access_token }}
        run: |
          docker login --username oauth2accesstoken --password-stdin "${REPOSITORY%%/*}" <<< "$ACCESS_TOKEN"
          version=$(tensormill --version | cut -d' ' -f2)
          push() {
            docker tag "tensormill:$version$2" "$REPOSITORY:$GITHUB_SHA$2"
            docker push "$REPOSITORY:$GITHUB_SHA$2"
            # The registry is asked, because the engine's own list of digests can start with the local name.
            manifest=$(docker buildx imagetools inspect --format '{{json .Manifest}}' "$REPOSITORY:$GITHUB_SHA$2")
            digest=$(jq --exit-status --raw-output .digest <<< "$manifest")
            echo "$1=$REPOSITORY@$digest" >> "$GITHUB_ENV"
          }
          push IMAGE ""
          push GPU_IMAGE -cuda
      - name: Compile
        env:
          CLUSTER: ${{ vars.CLUSTER_YAML }}
        run: |
          printf '%s\n' "$CLUSTER" > cluster.yaml
          tensormill compile "$PIPELINE" --out pipeline.yaml --cluster cluster.yaml --image "$IMAGE" --gpu-image "$GPU_IMAGE"
      - uses: actions/upload-artifact@v7
        with:
          name: pipeline
          path: pipeline.yaml
      - id: kubeflow
        uses: google-github-actions/auth@v3
        with:
          workload_identity_provider: ${{ vars.WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.SERVICE_ACCOUNT }}
          token_format: id_token
          id_token_audience: ${{ vars.KFP_AUDIENCE }}
          id_token_include_email: true
      # Without --wait, since a run can outlast this short-lived token.
      - name: Submit
        env:
          TENSORMILL_TOKEN: ${{ steps.kubeflow.outputs.id_token }}
          KFP_HOST: ${{ vars.KFP_HOST }}
          KFP_NAMESPACE: ${{ vars.KFP_NAMESPACE }}
          PARAMETERS: ${{ inputs.parameters }}
        run: |
          printf '%s\n' "$PARAMETERS" > parameters.json
          tensormill submit "$PIPELINE" --host "$KFP_HOST" --namespace "$KFP_NAMESPACE" --params parameters.json \
            --cluster cluster.yaml --image "$IMAGE" --gpu-image "$GPU_IMAGE" >> "$GITHUB_STEP_SUMMARY"
