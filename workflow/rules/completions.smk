rule shard_completions:
    """Greedy completions and the swap search."""
    input:
        model=rules.fetch_model.output.model,
        games=rules.branch_games.output.games,
        stockfish=rules.check_stockfish.output.ready,
        vllm=pipeline.vllm_input(rules.build_vllm.output.ready),
    output:
        greedy=MODEL / "completions/{shard}.greedy.parquet",
        swaps=MODEL / "completions/{shard}.swaps.parquet",
        cost=MODEL / "completions/{shard}.cost.json",
    log:
        RUN / "logs/shard_completions/{model}/{shard}.log",
    benchmark:
        RUN / "benchmarks/shard_completions/{model}/{shard}.tsv"
    conda:
        CONDA
    threads: cfg.resources.threads
    resources:
        **model_resources(cfg, workload.completion_shard),
    params:
        **pipeline.params("completions", loads_model=True),
    shell:
        RUN_STAGE


rule parse_answers:
    """Read the moves, and decide which swaps are significant."""
    input:
        games=every_shard(rules.branch_games.output.games),
        greedy=every_shard(rules.shard_completions.output.greedy),
        swaps=every_shard(rules.shard_completions.output.swaps),
    output:
        answers=MODEL / "answers.parquet",
    log:
        RUN / "logs/parse_answers/{model}.log",
    benchmark:
        RUN / "benchmarks/parse_answers/{model}.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(),
    params:
        **pipeline.params("answers"),
    shell:
        RUN_STAGE


rule score_moves:
    """Stockfish's scores for both moves of every significant swap."""
    input:
        games=every_shard(rules.branch_games.output.games),
        answers=rules.parse_answers.output.answers,
    output:
        evals=MODEL / "evals.parquet",
        random_evals=MODEL / "random_evals.parquet",
        engine=MODEL / "stockfish.json",
    log:
        RUN / "logs/score_moves/{model}.log",
    benchmark:
        RUN / "benchmarks/score_moves/{model}.tsv"
    conda:
        CONDA
    threads: cfg.resources.threads
    resources:
        **cpu_resources(minutes=evals_minutes(cfg)),
    params:
        **pipeline.params("evals"),
    shell:
        RUN_STAGE
