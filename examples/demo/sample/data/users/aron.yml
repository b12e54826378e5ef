---
$schema: /access/user-1.yml
labels: {}
name: Aron Weisz
org_username: aron
github_username: aron-example
roles:
- $ref: /roles/shop-developer.yml
