$schema: /aws/account-1.yml
name: lab
uid: "123456789012"
resourcesDefaultRegion: us-east-1
supportedDeploymentRegions: [us-east-1, eu-west-1]
providerVersion: 5.100.0
automationToken: {path: secret/aws/lab, field: all, version: 1}
terraformState:
  provider: s3
  bucket: terraform-state
  region: us-east-1
  integrations: [{integration: terraform-resources, key: lab.tfstate}]
