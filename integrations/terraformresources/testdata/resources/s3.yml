$schema: /aws/s3-defaults-1.yml
cors_rules:
- {allowed_methods: [GET], allowed_origins: ["https://shop.example.com"]}
