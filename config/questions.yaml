# Answer curves and forks on word problems that the project generates. See docs/questions.md.
run: questions

models:
  smol:
    source: HuggingFaceTB/SmolLM2-135M-Instruct
    studies: [questions]

questions:
  file: generated:arithmetic
  count: 30
  prompt: "{question}"
  truth: answer
  answer: number
  per_shard: 10
  max_new_tokens: 160
  max_steps: 28
  noise_floor_share: 0.03
  steering_shards: 2
  steering_sizes: [0.3]

resources:
  threads: 1 # jobs this small gain more from running side by side
  job_hours: null # a job for each shard
