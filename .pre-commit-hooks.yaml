- id: smemplan-check
  name: smemplan check
  description: Fails if a shared-memory layout does not fit a target. Needs smemplan on PATH.
  entry: smemplan check
  language: system
  files: '\.smem\.json$'
