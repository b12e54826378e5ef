package fleetgen

const settings = `---
$schema: /app-interface/app-interface-settings-1.yml
labels: {}
name: fleet
description: Settings of the generated fleet
repoUrl: https://git.example.com/sre/app-interface
vault: false
kubeBinary: oc
saasDeployJobTemplate: saas-deploy
hashLength: 7
`

const environment = `---
$schema: /openshift/openshift-cluster-manager-environment-1.yml
labels: {}
name: production
description: The OCM of the generated fleet
url: %[1]s
accessTokenClientId: reconciler
accessTokenUrl: %[1]s/token
accessTokenClientSecret:
  path: ocm/production
  field: client_secret
`

const organization = `---
$schema: /openshift/openshift-cluster-manager-1.yml
labels: {}
name: fleet
description: The organization of the generated fleet
orgId: %s
environment:
  $ref: /ocm/production.yml
`

const addon = `---
$schema: /openshift/cluster-addon-1.yml
labels: {}
name: logging
description: Forwards logs
parameters:
- id: retention-days
  value: '14'
`

const cluster = `---
$schema: /openshift/cluster-1.yml

labels:
  service: fleet

name: %[1]s
description: Generated cluster %[1]s
serverUrl: https://api.%[1]s.example.com:6443
consoleUrl: https://console-openshift-console.apps.%[1]s.example.com
prometheusUrl: https://prometheus.%[1]s.example.com
alertmanagerUrl: https://alertmanager.%[1]s.example.com
elbFQDN: elb.apps.%[1]s.example.com
internal: false

auth:
- service: oidc
  name: sso

ocm:
  $ref: /ocm/fleet.yml

managedGroups:
- dedicated-admins
- cluster-admins

spec:
  product: osd
  id: %[2]s
  provider: aws
  region: us-east-1
  channel: stable
  version: 4.17.9
  initial_version: 4.16.20
  multi_az: true
  private: false
  storage: 100
  load_balancers: 0

network:
  vpc: 10.0.0.0/16
  service: 172.30.0.0/16
  pod: 10.128.0.0/14

machinePools:
- id: worker
  instance_type: m5.xlarge
  replicas: 6
- id: infra
  instance_type: r5.xlarge
  replicas: 3
  labels:
    role: infra

addons:
- $ref: /ocm/addons/logging.yml

automationToken:
  path: clusters/%[1]s
  field: token
`

const role = `---
$schema: /access/role-1.yml
labels: {}
name: team-%04d-%s
permissions: []
access:
%s`

const user = `---
$schema: /access/user-1.yml
labels: {}
name: Generated %[1]s
org_username: %[1]s
github_username: %[1]s-gh
roles:
%[2]s`
