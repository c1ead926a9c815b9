apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - rbac.yaml
  - server.yaml

# Name the image that you built and pushed.
images:
  - name: cronbridge
    newName: registry.example.com/cronbridge
    newTag: "1"

# The timers run the same image as the server.
replacements:
  - source:
      kind: Deployment
      fieldPath: spec.template.spec.containers.[name=cronbridge].image
    targets:
      - select:
          kind: Deployment
        fieldPaths:
          - spec.template.spec.containers.[name=cronbridge].env.[name=CRONBRIDGE_KUBERNETES_IMAGE].value
