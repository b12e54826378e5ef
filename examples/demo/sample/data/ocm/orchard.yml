---
$schema: /openshift/openshift-cluster-manager-1.yml
labels: {}
name: orchard
description: The organization that owns the fleet
orgId: 2OrchardOrganization00000001
environment:
  $ref: /ocm/production.yml
