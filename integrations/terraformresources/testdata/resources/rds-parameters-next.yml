name: samples-16
identifier: next
family: postgres16
parameters:
- {name: rds.logical_replication, value: 1, apply_method: pending-reboot}
