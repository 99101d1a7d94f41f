# The account that tensormill's pods run as, and all that Argo needs it to be allowed.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tensormill
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tensormill
rules:
  - apiGroups: [argoproj.io]
    resources: [workflowtaskresults]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tensormill
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: tensormill
subjects:
  - kind: ServiceAccount
    name: tensormill
