# The options that shop.yml leaves out, in a multi-region account.
$schema: /openshift/namespace-1.yml
name: research
cluster: {$ref: /east.yml}
environment: {name: staging}
app: {name: research}
managedExternalResources: true
externalResources:
- provider: aws
  provisioner: {$ref: /lab.yml}
  resources:
  - provider: rds
    identifier: samples
    defaults: /rds.yml
    availability_zone: us-east-1b
    parameter_group: /rds-parameters-next.yml
    old_parameter_group: /rds-parameters.yml
    enhanced_monitoring: true
    reset_password: T-7
    output_resource_db_name: specimens
    ca_cert: {path: secret/shop/payment, field: token, version: 1}
    overrides: {kms_key_id: lab-key, storage_encrypted: true}
  - provider: rds
    identifier: samples-ro
    defaults: /rds.yml
    replica_source: samples
    overrides: {db_subnet_group_name: unused}
  - provider: rds
    identifier: samples-eu
    defaults: /rds.yml
    replica_source: samples
    availability_zone: eu-west-1a
    overrides: {db_subnet_group_name: eu, multi_az: true}
  - provider: kms
    identifier: lab-key
    defaults: /kms.yml
    overrides: {description: for samples}
  - provider: s3
    identifier: raw
    defaults: /s3.yml
    region: eu-west-1
    sqs_identifier: arrivals
    bucket_policy:
      Version: "2012-10-17"
      Statement: [{Effect: Deny, Principal: "*", Action: "s3:DeleteBucket", Resource: "${aws_s3_bucket.raw.arn}"}]
    overrides:
      acl: public-read
      allow_object_tagging: true
      filter_suffix: .csv
      s3_bucket_logging: {target_bucket_name: archive, target_prefix: raw/}
      replication_configurations: [{rule_name: all, status: enabled, destination_bucket_identifier: archive}]
  - provider: s3
    identifier: archive
    defaults: /s3.yml
    region: eu-west-1
    overrides: {versioning: false, website: {index_document: index.html}}
    event_notifications:
    - {destination_type: sns, destination: alerts, event_type: ["s3:ObjectRemoved:*"], filter_prefix: raw/}
    - {destination_type: sqs, destination: "arn:aws:sqs:eu-west-1:123456789012:indexer", event_type: ["s3:ObjectCreated:*"]}
  - provider: sqs
    identifier: steps
    specs:
    - defaults: /sqs.yml
      queues: [{key: first, value: step-1}, {key: second, value: step-2}]
    - defaults: /sqs-ordered.yml
      queues: [{key: last, value: step-3}]
  - provider: elasticache
    identifier: results
    defaults: /elasticache.yml
    region: eu-west-1
    parameter_group: /elasticache-parameters.yml
    overrides: {number_cache_clusters: null, cluster_mode: {num_node_groups: 2, replicas_per_node_group: 1}, automatic_failover_enabled: true}
  - provider: aws-iam-service-account
    identifier: viewer
    policies: [ReadOnlyAccess]
    aws_infrastructure_access: {assume_role: "arn:aws:iam::111122223333:role/read-only"}
  - provider: aws-iam-role
    identifier: runner
    assume_role: {Federated: "arn:aws:iam::123456789012:oidc-provider/issuer.example.com"}
    assume_action: AssumeRoleWithWebIdentity
    assume_condition: {StringEquals: {"issuer.example.com:sub": runner}}
    policies: [ReadOnlyAccess]
    inline_policy:
      Version: "2012-10-17"
      Statement: [{Effect: Allow, Action: "sqs:ListQueues", Resource: "*"}]
    lifecycle: {prevent_destroy: true, ignore_changes: [tags, all]}
  - provider: dynamodb
    identifier: notes
    region: eu-west-1
    specs:
    - defaults: /dynamodb.yml
      tables: [{key: db_notes, value: lab-notes}]
  - provider: ecr
    identifier: tools
    public: true
  - provider: cloudwatch
    identifier: trace
    defaults: /cloudwatch.yml
    es_identifier: search
    filter_pattern: ERROR
  - provider: secrets-manager
    identifier: gateway
    region: eu-west-1
    secret: {path: secret/shop/payment, field: all, version: 1}
    secret_format: {url: "https://{{ api.host }}/?t={{ token }}"}
