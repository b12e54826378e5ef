$schema: /openshift/openshift-cluster-manager-1.yml
name: orchard
orgId: org-1
environment: {$ref: /ocm.yml}
