$schema: /aws/account-1.yml
name: dev
uid: "123456789012"
resourcesDefaultRegion: us-east-1
providerVersion: 5.100.0
automationToken: {path: secret/aws/dev, field: all, version: 1}
terraformState:
  provider: s3
  bucket: terraform-state
  region: us-east-1
  integrations: [{integration: terraform-resources, key: dev.tfstate}]
