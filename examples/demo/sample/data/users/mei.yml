---
$schema: /access/user-1.yml
labels: {}
name: Mei Tanabe
org_username: mei
github_username: mei-example
roles:
- $ref: /roles/sre.yml
