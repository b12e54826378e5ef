---
$schema: /access/role-1.yml
labels: {}
name: shop-developer
description: Debugs the shop before a release
permissions: []
access:
- cluster:
    $ref: /clusters/staging.yml
  group: dedicated-admins
