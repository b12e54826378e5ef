family: postgres15
parameters:
- {name: log_min_duration_statement, value: 500, apply_method: immediate}
