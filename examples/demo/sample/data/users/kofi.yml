---
$schema: /access/user-1.yml
labels: {}
name: Kofi Addo
org_username: kofi
github_username: kofi-example
roles:
- $ref: /roles/sre.yml
