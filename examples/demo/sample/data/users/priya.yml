---
$schema: /access/user-1.yml
labels: {}
name: Priya Nair
org_username: priya
github_username: priya-example
roles:
- $ref: /roles/shop-developer.yml
- $ref: /roles/payments-migration.yml
