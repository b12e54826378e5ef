---
$schema: /access/user-1.yml
labels: {}
name: Inês Calado
org_username: ines
github_username: ines-example
roles:
- $ref: /roles/sre.yml
- $ref: /roles/sre-lead.yml
