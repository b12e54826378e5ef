# One of each kind, for applying on moto.
$schema: /openshift/namespace-1.yml
name: shop
cluster: {$ref: /east.yml}
environment: {name: staging, servicePhase: preprod, costCenter: "007"}
app: {name: shop, appCode: SHOP-1, costCenter: "001"}
managedExternalResources: true
externalResources:
- provider: aws
  provisioner: {$ref: /dev.yml}
  resources:
  - provider: rds
    identifier: orders
    defaults: /rds.yml
    parameter_group: /rds-parameters.yml
    data_classification: {loss_impact: low}
    # reset_password goes here
  - provider: s3
    identifier: uploads
    defaults: /s3.yml
    storage_class: standard_ia
    output_resource_name: bucket
    annotations: {owner: Zoë}
    tags: {costCenter: "042", team: web}
  - provider: sqs
    identifier: jobs
    specs:
    - defaults: /sqs.yml
      queues: [{key: inbox, value: jobs-in}]
  - provider: elasticache
    identifier: sessions
    defaults: /elasticache.yml
  - provider: aws-iam-service-account
    identifier: reporter
    variables: {bucket: uploads}
    user_policy:
      Version: "2012-10-17"
      Statement: [{Effect: Allow, Action: "s3:GetObject", Resource: "arn:aws:s3:::${bucket}/*"}]
  - provider: aws-iam-role
    identifier: worker
    assume_role: {Service: [ec2.amazonaws.com]}
    max_session_duration: 7200
    role_policy:
      Version: "2012-10-17"
      Statement: [{Effect: Allow, Action: "sqs:ListQueues", Resource: "*"}]
  - provider: dynamodb
    identifier: carts
    specs:
    - defaults: /dynamodb.yml
      tables: [{key: open, value: open-carts}]
  - provider: ecr
    identifier: images
  - provider: kms
    identifier: vault-key
    defaults: /kms.yml
  - provider: cloudwatch
    identifier: audit
    defaults: /cloudwatch.yml
  - provider: secrets-manager
    identifier: payment
    secret: {path: secret/shop/payment, field: all, version: 1}
