---
$schema: /openshift/cluster-1.yml
labels: {}
name: tooling
description: Builds and dashboards
serverUrl: https://api.tooling.example.com:6443
consoleUrl: https://console-openshift-console.apps.tooling.example.com
prometheusUrl: https://prometheus.tooling.example.com
alertmanagerUrl: https://alertmanager.tooling.example.com
elbFQDN: elb.apps.tooling.example.com
internal: false

auth:
- service: oidc
  name: sso

ocm:
  $ref: /ocm/orchard.yml

managedGroups:
- dedicated-admins

spec:
  product: osd
  id: 2orchard000000000000000000000004
  provider: aws
  region: eu-central-1
  channel: stable
  version: 4.17.12
  initial_version: 4.16.20
  multi_az: true
  private: false
  storage: 100
  load_balancers: 0

network:
  vpc: 10.23.0.0/16
  service: 172.30.0.0/16
  pod: 10.128.0.0/14

machinePools:
- id: worker
  instance_type: m6i.xlarge
  replicas: 3
- id: builds
  instance_type: c6i.4xlarge
  replicas: 3
