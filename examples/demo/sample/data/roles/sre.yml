---
$schema: /access/role-1.yml
labels: {}
name: sre
description: Runs the fleet
permissions: []
access:
- cluster:
    $ref: /clusters/prod-eu.yml
  group: dedicated-admins
- cluster:
    $ref: /clusters/prod-us.yml
  group: dedicated-admins
- cluster:
    $ref: /clusters/staging.yml
  group: dedicated-admins
- cluster:
    $ref: /clusters/tooling.yml
  group: dedicated-admins
