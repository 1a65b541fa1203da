# The chess study on three small models that the run trains, so that the truth is known.
# See docs/reference.md.
run: reference

models:
  board: # trained to hold a linear board after block 2
    source: reference:board
    studies: [chess]
    layer: 2
  twin: # trained alike, without that loss
    source: reference:twin
    studies: [chess]
    layer: 2
  untrained:
    source: reference:untrained
    studies: [chess]
    layer: 2

prompt:
  template: reference:prompt
  cue: " Answer:"

games:
  count: 1500
  plies: 40

probe_set:
  games_per_label: 230
  shards: 1

branching:
  positions: 600
  positions_per_shard: 300
  max_ply: 40
  max_new_tokens: 12
  # `untrained` has no likely token and never finishes, so it needs both of these to have swaps.
  min_p2: 0.0001
  answer: parse_or_force

stockfish:
  nodes: 5000

claims:
  steering_shards: 1
  removal_shards: 2

resources:
  threads: 1 # jobs this small gain more from running side by side
  job_hours: null # a job for each shard
