# Forks in the answers to word problems that the project generates. See docs/questions.md.
run: questions

models:
  smol:
    source: HuggingFaceTB/SmolLM2-360M-Instruct
    studies: [questions]

questions:
  file: generated:arithmetic
  count: 60
  prompt: "{question}"
  truth: answer
  answer: number
  per_shard: 15
  max_new_tokens: 192
  max_steps: 28
  noise_floor_share: 0.03
  sampling: { continuations: 16, shards: 2, flagged_share: 0.03, unflagged_share: 0.025 }
  steering_shards: 2
  steering_sizes: [0.3]

resources:
  threads: 1 # jobs this small gain more from running side by side
  job_hours: null # a job for each shard
  cache_gb: 4
