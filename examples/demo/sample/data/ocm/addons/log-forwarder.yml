---
$schema: /openshift/cluster-addon-1.yml
labels: {}
name: log-forwarder
description: Sends application logs to the central store
parameters:
- id: retention-days
  value: '14'
