# ocm-groups in three shards, each with a replica that works and one that stands by.
#
#   kubectl create secret generic qontract-reconcile-toml --from-file=config.toml
#   kubectl apply -f ocm-groups.yaml
#
# Set the image first. It starts as a dry run: change DRY_RUN once the log shows what you expect.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    name: ocm-groups

- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata:
    name: ocm-groups-leases
  rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create] # cannot be limited by name
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, update]
    resourceNames:
    - qontract-reconcile-ocm-groups-0-3
    - qontract-reconcile-ocm-groups-1-3
    - qontract-reconcile-ocm-groups-2-3

- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    name: ocm-groups-leases
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ocm-groups-leases}
  subjects:
  - {kind: ServiceAccount, name: ocm-groups}

- apiVersion: v1
  kind: Service
  metadata:
    name: ocm-groups-metrics
    labels: {app: ocm-groups}
  spec:
    clusterIP: None
    selector: {app: ocm-groups}
    ports:
    - {name: http, port: 9090}

- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: ocm-groups-0
  spec:
    replicas: 2
    selector:
      matchLabels: &shard0 {app: ocm-groups, shard: "0"}
    template:
      metadata:
        labels: *shard0
      spec: &pod
        serviceAccountName: ocm-groups
        # Longer than --grace-seconds (20), after which the lease is released.
        terminationGracePeriodSeconds: 60
        securityContext:
          runAsNonRoot: true
          seccompProfile: {type: RuntimeDefault}
        containers:
        - name: int
          image: registry.example.com/sre/reconcile:latest
          env:
          - {name: INTEGRATION_NAME, value: ocm-groups}
          - {name: DRY_RUN, value: --dry-run}
          - {name: SLEEP_DURATION_SECS, value: "300"}
          - {name: STUCK_AFTER_SECS, value: "1800"}
          - {name: LEADER_ELECTION, value: "true"}
          - {name: SHARDS, value: "3"}
          - name: SHARD_ID
            valueFrom:
              fieldRef: {fieldPath: "metadata.labels['shard']"}
          ports:
          - {name: http, containerPort: 9090}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
          - {name: config, mountPath: /config, readOnly: true}
        volumes:
        - name: config
          secret: {secretName: qontract-reconcile-toml}

- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: ocm-groups-1
  spec:
    replicas: 2
    selector:
      matchLabels: &shard1 {app: ocm-groups, shard: "1"}
    template:
      metadata:
        labels: *shard1
      spec: *pod

- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: ocm-groups-2
  spec:
    replicas: 2
    selector:
      matchLabels: &shard2 {app: ocm-groups, shard: "2"}
    template:
      metadata:
        labels: *shard2
      spec: *pod
