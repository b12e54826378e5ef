name: clustered
family: redis7
parameters:
- {name: cluster-enabled, value: "yes"}
