---
$schema: /openshift/openshift-cluster-manager-environment-1.yml
labels: {}
name: production
description: OpenShift Cluster Manager
url: https://ocm.example.com
accessTokenUrl: https://sso.example.com/token
accessTokenClientId: orchard-reconciler
accessTokenClientSecret:
  path: ocm/production
  field: client_secret
