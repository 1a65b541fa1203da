# 2,000 shards of the chess study, to time a dry run and `tokengeo status`. Nothing is run.
run: many_shards
models:
  tiny:
    source: tiny:llama
    studies: [chess]
    layer: 2
    size: { parameters: 795776, layers: 4, width: 128, key_width: 64 }
branching: { positions: 4000, positions_per_shard: 2 }
