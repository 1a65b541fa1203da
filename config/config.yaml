# The demo: a small real model on a laptop. config/README.md describes every key.
run: demo

models:
  smollm2:
    source: HuggingFaceTB/SmolLM2-135M-Instruct

games:
  count: 240
  plies: 40

probe_set:
  games_per_label: 60

sweep:
  layers: [4, 8, 12, 16, 20]
  games: 70

branching:
  positions: 40
  positions_per_shard: 20
  min_ply: 10
  max_ply: 40
  max_new_tokens: 48
  max_swaps_per_position: 16
  target_points: 100

stockfish:
  nodes: 50000

claims:
  untrained_model: false
  steering_sizes: [0.25, 1]
  removal_shards: 0

resources:
  side_by_side: 2 # one job computes while another starts; a large model may not fit twice
  job_hours: null # a job for each shard

spelling:
  probes:
    mlp_width: 256
    mlp_epochs: 6
    property_tokens: 5000
  samples:
    first_letter: 300
    presence: 100
    pushback: 80
    long_tokens: 80
    addition: 15
    definitions: 10
    near_centroid: 10
  pushback_k: [1, 2, 5, 11, 29]
  definition_k: [1, 2, 5, 10, 30, 100]
  definition_tokens: 20
