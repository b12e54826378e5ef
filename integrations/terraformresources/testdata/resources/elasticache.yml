replication_group_description: sessions
engine: redis
engine_version: "7.1"
node_type: cache.t4g.micro
number_cache_clusters: 1
availability_zones: [us-east-1a]
transit_encryption_enabled: true
