# What the account needs besides under Kubeflow Pipelines, whose driver and launcher look up the artifact store.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tensormill-kubeflow
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kfp-launcher]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [mlpipeline-minio-artifact]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tensormill-kubeflow
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: tensormill-kubeflow
subjects:
  - kind: ServiceAccount
    name: tensormill
