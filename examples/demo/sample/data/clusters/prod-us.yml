---
$schema: /openshift/cluster-1.yml
labels: {}
name: prod-us
description: Shop and payments for the Americas
serverUrl: https://api.prod-us.example.com:6443
consoleUrl: https://console-openshift-console.apps.prod-us.example.com
prometheusUrl: https://prometheus.prod-us.example.com
alertmanagerUrl: https://alertmanager.prod-us.example.com
elbFQDN: elb.apps.prod-us.example.com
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
  id: 2orchard000000000000000000000002
  provider: aws
  region: us-east-2
  channel: stable
  version: 4.17.12
  initial_version: 4.16.20
  multi_az: true
  private: false
  storage: 100
  load_balancers: 0

network:
  vpc: 10.21.0.0/16
  service: 172.30.0.0/16
  pod: 10.128.0.0/14

machinePools:
- id: worker
  instance_type: m6i.2xlarge
  autoscale:
    min_replicas: 6
    max_replicas: 24

addons:
- $ref: /ocm/addons/log-forwarder.yml
