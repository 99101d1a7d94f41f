image: registry.example.com/team/tensormill:0.1.0
gpu_image: registry.example.com/team/tensormill:0.1.0-cuda
pvc: datasets:/data
credentials_secret: gcs-key
credentials_key: account.json
pull_secret: registry-login
node_selector: {pool: batch}
gpu_node_selector: {accelerator: l4}
tolerations:
  - {key: spot, operator: Exists, effect: NoSchedule}
resources: {cpu: 3, memory: 6Gi}
gpu_resources: {cpu: 500m, memory: 12Gi}
parallelism: 16
