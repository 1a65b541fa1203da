# Every stage on tiny random-weight models, with no download. Its numbers mean nothing.
run: tiny

models:
  llama:
    source: tiny:llama
    studies: [chess, questions, spelling]
  neox:
    source: tiny:gpt_neox
    studies: [chess]
    layer: 2

games:
  count: 60
  plies: 16

probe_set:
  games_per_label: 20
  min_train_games: 8
  min_test_games: 2
  shards: 1

sweep:
  layers: [1, 3]
  labels: 8

branching:
  positions: 4
  positions_per_shard: 2
  min_ply: 6
  max_ply: 12
  max_new_tokens: 10
  min_p2: 0
  max_swaps_per_position: 6
  noise_floor_share: 0.3

stockfish:
  nodes: 1000

claims:
  removal_shards: 1
  steering_shards: 1
  steering_sizes: [0.5]

questions:
  file: generated:arithmetic
  count: 4
  truth: answer
  answer: '(\w)\w*' # the last word's first letter, since random weights write few numbers
  per_shard: 4
  max_new_tokens: 8
  cue_tokens: 3
  min_p2: 0
  max_steps: 4
  top_k: 3
  sampling: { budget: 40 }
  steering_sizes: [0.5]

spelling:
  probes: { mlp_width: 16, mlp_epochs: 2 }
  samples:
    { first_letter: 40, presence: 10, pushback: 12, long_tokens: 12, addition: 3, definitions: 3, near_centroid: 2 }
  pushback_k: [1, 5]
  definition_k: [2, 20]
  definition_tokens: 4
  examples: [" peace"]
  glitch_tokens: [" chess", " not one token"]
  sentence_model: tiny:llama

plots:
  dpi: 70

resources:
  threads: 1
  job_hours: null # a job for each shard
