# The server that the replicas report to. Its label differs from theirs, so their Services and budget leave it out.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: deskgym-hub
spec:
  serviceName: deskgym-hub
  # Two would each have a part of the episodes, and choose different levels.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: deskgym-hub
  template:
    metadata:
      labels:
        app.kubernetes.io/name: deskgym-hub
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8000"
    spec:
      # The links of a Service named deskgym would set DESKGYM_PORT to a URL.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # It does not drain, as new groups of -Lauto and weights wait until it is back.
      terminationGracePeriodSeconds: 30
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: deskgym
          image: deskgym
          ports:
            - name: http
              containerPort: 8000
          env:
            - name: DESKGYM_SECRET
              valueFrom:
                secretKeyRef:
                  name: deskgym
                  key: secret
            - name: DESKGYM_TOKEN
              valueFrom:
                secretKeyRef:
                  name: deskgym
                  key: token
            - name: DESKGYM_DATA_DIR
              value: /var/lib/deskgym/data
            - name: DESKGYM_LOG_FORMAT
              value: json
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # It runs code only for the playground.
          resources:
            requests:
              cpu: "2"
              memory: 4Gi
            limits:
              memory: 4Gi
          startupProbe:
            httpGet:
              path: /health
              port: http
            periodSeconds: 2
            failureThreshold: 300
          # Not /ready: a hub whose node cannot run tasks with code still does its work.
          readinessProbe:
            httpGet:
              path: /health
              port: http
            periodSeconds: 5
            timeoutSeconds: 30
          livenessProbe:
            httpGet:
              path: /health
              port: http
            periodSeconds: 30
            timeoutSeconds: 30
            failureThreshold: 6
          volumeMounts:
            - name: log
              mountPath: /var/lib/deskgym
            - name: workspaces
              mountPath: /tmp
      volumes:
        - name: workspaces
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: log
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 100Gi
