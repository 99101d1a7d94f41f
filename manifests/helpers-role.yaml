# What a step's pod needs to spread a large pass over helper pods. Without it, each step runs in one pod.
# Whoever may create a Job may run any pod in this namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tensormill-helpers
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tensormill-helpers
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: tensormill-helpers
subjects:
  - kind: ServiceAccount
    name: tensormill
