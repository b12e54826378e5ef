---
$schema: /access/role-1.yml
labels: {}
name: payments-migration
description: Access for the database migration, now over
expirationDate: '2026-06-30'
permissions: []
access:
- cluster:
    $ref: /clusters/prod-eu.yml
  group: dedicated-admins
