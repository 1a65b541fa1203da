"""The share of swaps that can be compared, on SVAMP with SmolLM2-135M-Instruct.

./run python benchmarks/forced_answers.py svamp.json [--first 0] [--max-new-tokens 128]
"""

import argparse

import pandas as pd

from tokengeo.notebook import forks

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTIONS, STEPS = 12, 6

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("file")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--max-new-tokens", type=int, default=128)
    arguments = parser.parse_args()
    rows = pd.read_json(arguments.file)[arguments.first :].head(QUESTIONS)
    prompts = rows["Body"] + " " + rows["Question"] + " Think step by step."
    swaps = forks(MODEL, prompts, max_new_tokens=arguments.max_new_tokens, max_steps=STEPS)
    print(f"{(swaps['basis'] != 'none').sum()} of {len(swaps)} swaps can be compared")
    print(swaps["basis"].value_counts().to_string())
