---
$schema: /openshift/cluster-1.yml
labels: {}
name: prod-eu
description: Shop and payments for Europe
serverUrl: https://api.prod-eu.example.com:6443
consoleUrl: https://console-openshift-console.apps.prod-eu.example.com
prometheusUrl: https://prometheus.prod-eu.example.com
alertmanagerUrl: https://alertmanager.prod-eu.example.com
elbFQDN: elb.apps.prod-eu.example.com
internal: false

auth:
- service: oidc
  name: sso

ocm:
  $ref: /ocm/orchard.yml

managedGroups:
- dedicated-admins
- cluster-admins

spec:
  product: osd
  id: 2orchard000000000000000000000001
  provider: aws
  region: eu-west-1
  channel: stable
  version: 4.17.12
  initial_version: 4.16.20
  multi_az: true
  private: false
  storage: 100
  load_balancers: 0

network:
  vpc: 10.20.0.0/16
  service: 172.30.0.0/16
  pod: 10.128.0.0/14

machinePools:
- id: worker
  instance_type: m6i.2xlarge
  autoscale:
    min_replicas: 6
    max_replicas: 18
- id: payments
  instance_type: m6i.xlarge
  replicas: 3
  labels:
    workload: payments
  taints:
  - key: workload
    value: payments
    effect: NoSchedule

addons:
- $ref: /ocm/addons/log-forwarder.yml
