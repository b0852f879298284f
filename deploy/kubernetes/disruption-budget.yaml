apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: deskgym
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: deskgym
