# One relay on one UDP port. This file has not been run on a cluster by the project's tests.
#
# Build the image from the Dockerfile, push it to your registry and name it below. Then:
#
#   kubectl create secret generic throng \
#     --from-literal=THRONG_CELL_SECRET="$(openssl rand -hex 32)" \
#     --from-literal=THRONG_ADMIN_TOKEN="$(openssl rand -hex 32)"
#   kubectl apply -f kubernetes.yaml
#
# Your cell attaches to tcp://throng-cell:4002 with the same THRONG_CELL_SECRET.
apiVersion: v1
kind: ConfigMap
metadata:
  name: throng
data:
  throng.toml: |
    [redirect]
    enabled = false # a Service cannot forward a range of ports

    [cell]
    listen = [":4002"]
    stall_limit = "15s" # detach a cell that has hung, so that its replacement can attach

    [admin]
    listen = ":4003"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: throng
spec:
  # A cell attaches to one relay, so a second replica would have no world.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels: {app: throng}
  template:
    metadata:
      labels: {app: throng}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # SIGTERM drains. Keep this above drain.timeout.
      terminationGracePeriodSeconds: 30
      containers:
        - name: throng
          image: registry.example.com/throng:latest
          args: [run, --config, /etc/throng/throng.toml]
          envFrom:
            - secretRef: {name: throng}
          ports:
            - {name: welcome, containerPort: 4001, protocol: UDP}
            - {name: cell, containerPort: 4002, protocol: TCP}
            - {name: admin, containerPort: 4003, protocol: TCP}
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
          # Not /readyz, which fails while the cell restarts: the Service would cut off the players that cell.grace
          # keeps, and the next cell too.
          readinessProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 2
          resources:
            # No CPU limit: throttling would stall ticks.
            requests: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: config, mountPath: /etc/throng, readOnly: true}
      volumes:
        - name: config
          configMap: {name: throng}
---
apiVersion: v1
kind: Service
metadata:
  name: throng-players
spec:
  type: LoadBalancer
  # Keeps players' own addresses, which players.max_per_address counts.
  externalTrafficPolicy: Local
  selector: {app: throng}
  ports:
    - {name: welcome, port: 4001, protocol: UDP}
---
apiVersion: v1
kind: Service
metadata:
  name: throng-cell
spec:
  selector: {app: throng}
  ports:
    - {name: cell, port: 4002, protocol: TCP}
    - {name: admin, port: 4003, protocol: TCP}
