# Whoever can create CronJobs can run Pods with this namespace's Secrets, so
# cronbridge gets a namespace of its own.
apiVersion: v1
kind: Namespace
metadata:
  name: cronbridge
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
