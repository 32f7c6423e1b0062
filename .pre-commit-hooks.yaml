- id: smemplan-check
  name: smemplan check
  description: Fails if a shared-memory layout does not fit a target. Builds smemplan on first use.
  entry: smemplan check
  language: python
  files: '\.smem\.json$'
- id: smemplan-check-system
  name: smemplan check
  description: The same, with the smemplan that is on PATH.
  entry: smemplan check
  language: system
  files: '\.smem\.json$'
- id: smemplan-simulate
  name: smemplan check --simulate
  description: Simulates every layout's kernel when a layout or CUDA source changes. Needs nvcc.
  entry: smemplan check . --simulate
  language: python
  files: '\.(smem\.json|cu|cuh|h|hpp)$'
  pass_filenames: false
