$schema: /openshift/cluster-1.yml
name: prod
ocm: {$ref: /org.yml}
labels: {team.owner: shop, team.tier: gold}
