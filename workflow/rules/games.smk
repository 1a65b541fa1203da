rule probe_games:
    """Random games, or the user's own, for the probe set."""
    output:
        games=RUN / "games/probe.parquet",
        skipped=RUN / "games/skipped/probe.parquet",
    log:
        RUN / "logs/probe_games.log",
    benchmark:
        RUN / "benchmarks/probe_games.tsv"
    conda:
        CONDA
    threads: cfg.resources.threads
    resources:
        **cpu_resources(),
    params:
        **pipeline.params("probe_games"),
    shell:
        RUN_STAGE


rule branch_games:
    """One position per game for the swap search."""
    output:
        games=RUN / "games/branch/{shard}.parquet",
        skipped=RUN / "games/skipped/{shard}.parquet",
    log:
        RUN / "logs/branch_games/{shard}.log",
    benchmark:
        RUN / "benchmarks/branch_games/{shard}.tsv"
    localrule: True
    conda:
        CONDA
    params:
        **pipeline.params("branch_games"),
    shell:
        RUN_STAGE


rule select_pool:
    """The balanced pool, and each probe's examples."""
    input:
        games=rules.probe_games.output.games,
    output:
        rows=RUN / "probe_set/rows.parquet",
        pairs=RUN / "probe_set/pairs.parquet",
        coverage=RUN / "probe_set/coverage.parquet",
    log:
        RUN / "logs/select_pool.log",
    benchmark:
        RUN / "benchmarks/select_pool.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(),
    params:
        **pipeline.params("probe_set"),
    shell:
        RUN_STAGE


rule select_sweep:
    """The subsample on which layers are compared."""
    input:
        rows=rules.select_pool.output.rows,
        games=rules.probe_games.output.games,
    output:
        rows=RUN / "probe_set/sweep_rows.parquet",
        pairs=RUN / "probe_set/sweep_pairs.parquet",
    log:
        RUN / "logs/select_sweep.log",
    benchmark:
        RUN / "benchmarks/select_sweep.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(),
    params:
        **pipeline.params("sweep_set"),
    shell:
        RUN_STAGE
