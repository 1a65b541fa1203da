# The published chess and spelling experiments.
# Run a pilot and `tokengeo plan` first: see docs/cluster.md.
run: paper

models:
  qwen:
    source: Qwen/Qwen2.5-32B-Instruct
    studies: [chess]
    layer: 20
    dtype: bfloat16
    backend: vllm
    device: cuda
    gpus: 2 # of 80 GB; 4 of 40 GB
    size: { parameters: 32.8e+9, layers: 64, width: 5120, key_width: 1024 }
  mistral:
    source: mistralai/Mistral-Small-3.1-24B-Instruct-2503
    studies: [chess]
    layer: 30
    dtype: bfloat16
    backend: vllm
    device: cuda
    gpus: 1 # of 80 GB; 2 of 40 GB
    size: { parameters: 24.0e+9, layers: 40, width: 5120, key_width: 1024 }
  gptj:
    source: EleutherAI/gpt-j-6b
    studies: [spelling]
    device: cuda
    gpus: 1 # of 40 GB or more
    size: { parameters: 6.05e+9, layers: 28, width: 4096, key_width: 4096 }

games:
  count: 4000
  plies: 200

probe_set:
  games_per_label: 250
  shards: 4

branching:
  positions: 400
  positions_per_shard: 20
  max_new_tokens: 1024
  min_p2: 0
  max_swaps_per_position: 40 # null tries every step: the paper's brute force
  answer: parse
  target_points: 4000

claims: # docs/cluster.md gives the reason for each size
  steering_shards: 20
  steered_per_position: 3
  removal_shards: 20

resources:
  job_hours: 8 # shards share a load of the model; lower it if your partition's time limit is under 12 hours

spelling: # sample sizes default to those of the spelling post
  shards: 2
  post_glitch_tokens: false # listed below, they need no job of their own
  glitch_tokens: # from the post's appendix B
    [
      " guiActive", " davidjl", "ForgeModLoader", "PsyNetMessage", " guiActiveUn", " guiName",
      " unfocusedRange", " guiIcon", " externalToEVA", " externalToEVAOnly", "reportprint",
      "embedreportprint", "rawdownload", "cffff", " gmaxwell", " attRot", " RandomRedditor",
      "ertodd", " sqor", "StreamerBot", " Skydragon", "iHUD", " UCHIJ", "quickShip",
      "oreAndOnline", "InstoreAndOnline", "natureconservancy", "assetsadobe", "Downloadha",
      " TheNitrome", " TheNitromeFan", "GoldMagikarp", " SolidGoldMagikarp", " srfN",
      "EStreamFrame", " Adinida", " DevOnline", "MpServer", "catentry", "inventoryQuantity",
    ]
