# For trainers: each WebSocket goes to some ready replica.
apiVersion: v1
kind: Service
metadata:
  name: deskgym
spec:
  selector:
    app.kubernetes.io/name: deskgym
  ports:
    - name: http
      port: 8000
      targetPort: http
---
# Names each replica, as deskgym-0.deskgym-replicas, also while it drains.
apiVersion: v1
kind: Service
metadata:
  name: deskgym-replicas
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: deskgym
  ports:
    - name: http
      port: 8000
      targetPort: http
---
# For the dashboard, the log's routes and the replicas.
apiVersion: v1
kind: Service
metadata:
  name: deskgym-hub
spec:
  selector:
    app.kubernetes.io/name: deskgym-hub
  ports:
    - name: http
      port: 8000
      targetPort: http
