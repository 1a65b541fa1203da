# How each claim's rule came out where the truth is known. docs/claims.md is made from this file.
#
# `./run python benchmarks/calibrate.py --seeds 40` gave, as [seeds that pass, seeds tried]:
#   true_world:   those in which the claim holds under the harshest correction
#   false_worlds: those in which it is called real with no correction. Some had other --seeds
#
# `./run python benchmarks/power.py results/reference --model board` gave, at seed 0, with 1,319
# points from 579 games and the frozen charge:
#   planted_in:   at each size, the seeds that hold, and those that are real but small; and the
#                 median degrees by which size 1 turns q

planting: {sizes: [0, 0.3, 0.6, 1], seeds: 10}

claims:
  C2:
    true_world: [8, 8]
    false_worlds:
      ply and side only: [0, 40]
      all mentions: [0, 40]
      mentions of the probed squares: [0, 40]
      a few mentions, decaying over 5 plies: [0, 40]
      a few mentions, decaying over 20 plies: [0, 40]
      a few mentions, with no decay: [0, 40]
  C3:
    true_world: [8, 8]
    false_worlds:
      q favours common pieces: [1, 40]
      meaningless probes: [0, 40]
      token pair only: [0, 40]
      board in y only: [0, 40]
      ply and side only: [0, 40]
      recent moves in z: [0, 40]
    planted_in:
      z: {holds: [0, 0, 0, 0], small: [0, 3, 8, 9], degrees: 26}
      q: {holds: [0, 10, 10, 10], degrees: 45}
  C4:
    true_world: [7, 8]
    false_worlds:
      any rotation in the span: [0, 40]
      random embeddings: [0, 40]
      random weights: [14, 160]
    planted_in:
      q: {holds: [0, 0, 6, 10], small: [0, 0, 1, 0], degrees: 45}
  C5:
    true_world: [8, 8]
    false_worlds: &ears
      few pairs draw ears: [0, 40]
      meaningless probes: [0, 40]
      token pair only: [0, 40]
    planted_in:
      q: {holds: [0, 0, 7, 8], small: [0, 0, 3, 0], degrees: 44}
  C6:
    true_world: [8, 8]
    false_worlds:
      meaningless probes: [0, 40]
      lines of tokens: [0, 40]
      branch token turns to pieces: [0, 40]
    planted_in:
      branch q: {holds: [0, 8, 10, 10], small: [0, 1, 0, 0], degrees: 45}
  C8:
    true_world: [8, 8]
    false_worlds:
      meaningless probes: [0, 40]
      token pair only: [0, 40]
      any rotation in the span: [0, 40]
      q follows y: [0, 40]
    planted_in:
      Δq: {holds: [0, 6, 9, 10], small: [0, 0, 1, 0], degrees: 21}
  C10:
    true_world: [8, 8]
    false_worlds:
      meaningless probes: [1, 40]
      token pair only: [0, 40]
      board in y only: [0, 40]
      ply and side only: [3, 40]
      recent moves in z: [0, 40]
    planted_in:
      z: {holds: [0, 0, 10, 10], small: [0, 10, 0, 0], degrees: 26}
      q: {holds: [0, 10, 10, 10], degrees: 45}
  C11:
    true_world: [8, 8]
    false_worlds:
      tokens only: [0, 40]
      charge only: [0, 40]
      position only: [0, 40]
    planted_in:
      y: {holds: [0, 10, 10, 10]}
  C12:
    true_world: [8, 8]
    false_worlds:
      backends differ: [0, 40]
      any vector in the span: [10, 160]
    planted_in:
      the answers: {holds: [0, 10, 10, 10], small: [1, 0, 0, 0]}
  C13:
    true_world: [8, 8]
    false_worlds:
      any probe: [2, 40]
      the probe only mutes the piece's token: [3, 40]
      any large edit: [1, 40]
  C14:
    true_world: [8, 8]
    false_worlds:
      random weights: [0, 40]
      random moves: [0, 40]
      taste for short strings: [1, 40]
      taste for captures and checks: [1, 40]
      taste for moves that are often good: [3, 40]
  Q4: {same_as: C4}
  Q5:
    true_world: [8, 8]
    false_worlds: *ears
    planted_in:
      q: {holds: [0, 0, 10, 10], degrees: 75}
  Q11:
    true_world: [4, 4]
    false_worlds:
      entropy only: [0, 20]
      tokens only: [0, 20]
      the sampler only: [0, 20]
  Q12: {same_as: C12}
  S1: {true_world: [8, 8], false_worlds: {"null": [2, 40]}}
  S2: {true_world: [8, 8], false_worlds: {"null": [3, 40]}}
  S3: {true_world: [8, 8], false_worlds: {"null": [3, 40]}}
  S5: {true_world: [8, 8], false_worlds: {"null": [0, 40]}}
  S6:
    true_world: [8, 8]
    false_worlds:
      a random other letter, 220 tokens: [0, 40]
      a random other letter, 1,000 tokens: [1, 40]
      a random later place, 220 tokens: [1, 40]
      a random later place, 1,000 tokens: [3, 40]
      likes vowels, 1,000 tokens: [0, 40]
  S7: {true_world: [8, 8], false_worlds: {"null": [2, 40]}}
  S8: {true_world: [8, 8], false_worlds: {"null": [1, 40]}}
  S9: {true_world: [8, 8], false_worlds: {"null": [2, 40]}}
  S10: {true_world: [8, 8], false_worlds: {"null": [0, 40]}}
  S11: {true_world: [8, 8], false_worlds: {"null": [0, 40]}}
  S12:
    true_world: [8, 8]
    false_worlds:
      always names one letter: [0, 40]
      keeps just 90%: [5, 100]
  S13:
    true_world: [8, 8]
    false_worlds:
      a random other letter: [0, 40]
      likes vowels: [0, 40]
      likes only the second: [0, 40]
  S14:
    true_world: [8, 8]
    false_worlds:
      erasure does nothing: [0, 40]
      any erasure removes the second: [1, 40]
      a random letter of those left: [3, 40]
