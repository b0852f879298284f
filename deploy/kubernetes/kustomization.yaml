apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - statefulset.yaml
  - hub.yaml
  - services.yaml
  - disruption-budget.yaml
images:
  - name: deskgym
    newName: ghcr.io/me/deskgym
    newTag: latest
replicas:
  - name: deskgym
    count: 2
