$schema: /openshift/cluster-1.yml
name: staging
ocm: {$ref: /org.yml}
labels: {team.owner: shop, service: web}
