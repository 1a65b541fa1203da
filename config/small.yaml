# Chess and spelling for docs/findings.md: every control, on models that 2 cores can run.
run: small

models:
  smollm2-135m:
    source: HuggingFaceTB/SmolLM2-135M-Instruct
    studies: [chess]
  smollm2-360m:
    source: HuggingFaceTB/SmolLM2-360M-Instruct
    studies: [spelling]
  pythia-410m:
    source: EleutherAI/pythia-410m
    studies: [spelling]
  gpt2:
    source: openai-community/gpt2
    studies: [spelling]

games:
  count: 500
  plies: 60

probe_set:
  games_per_label: 100
  shards: 4

sweep:
  layers: [4, 8, 12, 16, 20]
  games: 100

branching:
  positions: 400
  min_ply: 10
  max_ply: 50
  max_new_tokens: 48
  max_swaps_per_position: 16
  target_points: 500

claims:
  steering_shards: 4
  steering_sizes: [0.25, 1]
  removal_shards: 0

stockfish:
  nodes: 50000

spelling:
  probes:
    property_tokens: 10000
  samples:
    first_letter: 1000
    presence: 600
    pushback: 240
    long_tokens: 400
    addition: 30
    definitions: 28
    near_centroid: 30
  pushback_k: [1, 2, 5, 11, 29]
  definition_k: [1, 2, 5, 10, 30, 100]
  definition_tokens: 20

resources:
  threads: 1 # two jobs side by side do more than one job on two threads
  job_hours: null # a job for each shard
