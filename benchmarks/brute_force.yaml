# Every step is swapped, for min_p2.py.
run: brute-force
models:
  smollm2: { source: HuggingFaceTB/SmolLM2-135M-Instruct, studies: [chess] }
branching:
  positions: 12
  max_ply: 40
  max_new_tokens: 48
  min_p2: 0
  max_swaps_per_position: null
  noise_floor_share: 0
claims:
  removal_shards: 0
resources:
  job_hours: null
