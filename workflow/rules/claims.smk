GEOMETRY_FIGURES = [
    "q_pca3",
    "ear_files",
    "delta_couplings",
    "greedy_branch",
    "piece_couplings",
    "ablations",
]


rule judge_chess:
    """Verdicts on C1 to C12, and the tables of the paper's figures 6 to 10."""
    input:
        games=every_shard(rules.branch_games.output.games),
        greedy=every_shard(rules.shard_completions.output.greedy),
        activations=every_shard(rules.branch_activations.output.activations),
        nudges=every_shard(rules.steer.output.nudges, STEERED_SHARDS),
        answers=rules.parse_answers.output.answers,
        evals=rules.score_moves.output.evals,
        random_evals=rules.score_moves.output.random_evals,
        probes=rules.train_probes.output.probes,
        trials=rules.probe_controls.output.trials,
        table=rules.transport.output.table,
        arrays=rules.transport.output.arrays,
    output:
        **{name: MODEL / f"figures/{name}.parquet" for name in GEOMETRY_FIGURES},
        claims=MODEL / "claims.json",
    log:
        RUN / "logs/judge_chess/{model}.log",
    benchmark:
        RUN / "benchmarks/judge_chess/{model}.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(minutes=60),
    params:
        **pipeline.params("chess_claims"),
    shell:
        RUN_STAGE


rule judge_spelling:
    """Verdicts on S1 to S11."""
    input:
        **LEXICON,
        scores=[rules.letter_probes.output.scores, rules.property_probes.output.scores],
        letters=every_shard(rules.letter_prompts.output.letters, SPELLING_SHARDS),
        definitions=rules.compare_definitions.output.definitions,
        first_switch=rules.spelling_tables.output.first_switch,
        nearest_tokens=rules.spelling_tables.output.nearest_tokens,
        presence_prompt=rules.spelling_tables.output.presence_prompt,
    output:
        claims=SPELLING / "claims.json",
    log:
        RUN / "logs/judge_spelling/{model}.log",
    benchmark:
        RUN / "benchmarks/judge_spelling/{model}.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(),
    params:
        **pipeline.params("spelling_claims"),
    shell:
        RUN_STAGE


rule gather_claims:
    """Every model's verdicts in one list."""
    input:
        claims=expand(rules.judge_chess.output.claims, model=CHESS_MODELS)
        + expand(rules.judge_spelling.output.claims, model=SPELLING_MODELS),
    output:
        claims=RUN / "claims.json",
    log:
        RUN / "logs/gather_claims.log",
    benchmark:
        RUN / "benchmarks/gather_claims.tsv"
    localrule: True
    conda:
        CONDA
    params:
        **pipeline.params("claims"),
    shell:
        RUN_STAGE
