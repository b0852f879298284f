apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: deskgym
spec:
  serviceName: deskgym-replicas
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: deskgym
  template:
    metadata:
      labels:
        app.kubernetes.io/name: deskgym
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8000"
    spec:
      # The links of a Service named deskgym would set DESKGYM_PORT to a URL.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # DESKGYM_DRAIN_S, then 10 s for the last calls and the log, and a margin.
      terminationGracePeriodSeconds: 630
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: deskgym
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
            # With one secret, every replica draws the same instance for a group.
            - name: DESKGYM_SECRET
              valueFrom:
                secretKeyRef:
                  name: deskgym
                  key: secret
            # Trainers bring it to any replica, and a replica brings it to the hub.
            - name: DESKGYM_TOKEN
              valueFrom:
                secretKeyRef:
                  name: deskgym
                  key: token
            # The hub gets every episode, and chooses levels and weights for all replicas.
            - name: DESKGYM_REPORT_TO
              value: http://deskgym-hub:8000
            - name: DESKGYM_DATA_DIR
              value: /var/lib/deskgym/data
            - name: DESKGYM_DRAIN_S
              value: "600"
            - name: DESKGYM_LOG_FORMAT
              value: json
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # The memory limit sets how many calls run at once. A CPU limit would only stall them.
          resources:
            requests:
              cpu: "4"
              memory: 16Gi
            limits:
              memory: 16Gi
          startupProbe:
            httpGet:
              path: /health
              port: http
            periodSeconds: 2
            failureThreshold: 300
          # Both are patient: a busy replica is not a broken one, and a restart loses its episodes.
          readinessProbe:
            httpGet:
              path: /ready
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
            storage: 50Gi
