apiVersion: v1
kind: ServiceAccount
metadata:
  name: cronbridge
  namespace: cronbridge
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cronbridge
  namespace: cronbridge
rules:
  # Timers are never edited, so there is no update or patch.
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [create, get, list, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cronbridge
  namespace: cronbridge
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cronbridge
subjects:
  - kind: ServiceAccount
    name: cronbridge
    namespace: cronbridge
