---
$schema: /access/role-1.yml
labels: {}
name: sre-lead
description: May do anything in production
permissions: []
access:
- cluster:
    $ref: /clusters/prod-eu.yml
  group: cluster-admins
- cluster:
    $ref: /clusters/prod-us.yml
  group: cluster-admins
