# A Zarr store is named by its manifest, the root zarr.json, which is written last.


rule sweep_activations:
    """Residuals of the sweep's subsample, at every layer to try."""
    input:
        model=rules.fetch_model.output.model,
        games=rules.probe_games.output.games,
        rows=rules.select_sweep.output.rows,
        stockfish=rules.check_stockfish.output.ready,
    output:
        activations=MODEL / "activations/sweep/{shard}.zarr/zarr.json",
    log:
        RUN / "logs/sweep_activations/{model}/{shard}.log",
    benchmark:
        RUN / "benchmarks/sweep_activations/{model}/{shard}.tsv"
    conda:
        CONDA
    threads: cfg.resources.threads
    resources:
        **model_resources(cfg, workload.sweep_shard),
    params:
        **pipeline.params("pool_activations", "sweep_activations", loads_model=True),
    shell:
        RUN_STAGE


rule pick_layer:
    """The layer whose probes do best on the validation games."""
    input:
        pairs=rules.select_sweep.output.pairs,
        activations=every_shard(rules.sweep_activations.output.activations, SWEEP_SHARDS),
    output:
        layer=MODEL / "layer.json",
        scores=MODEL / "figures/layer_sweep.parquet",
    log:
        RUN / "logs/pick_layer/{model}.log",
    benchmark:
        RUN / "benchmarks/pick_layer/{model}.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(),
    params:
        **pipeline.params("layer"),
    shell:
        RUN_STAGE


rule probe_activations:
    """Residuals of the probe pool, at the probe layer."""
    input:
        model=rules.fetch_model.output.model,
        games=rules.probe_games.output.games,
        rows=rules.select_pool.output.rows,
        layer=pipeline.layer_input(rules.pick_layer.output.layer),
        stockfish=rules.check_stockfish.output.ready,
    output:
        activations=MODEL / "activations/probe/{shard}.zarr/zarr.json",
    log:
        RUN / "logs/probe_activations/{model}/{shard}.log",
    benchmark:
        RUN / "benchmarks/probe_activations/{model}/{shard}.tsv"
    conda:
        CONDA
    threads: cfg.resources.threads
    resources:
        **model_resources(cfg, workload.probe_shard),
    params:
        **pipeline.params("pool_activations", "probe_activations", loads_model=True),
    shell:
        RUN_STAGE


rule branch_activations:
    """z, both residuals and the charge's gradient at every swap."""
    input:
        model=rules.fetch_model.output.model,
        greedy=rules.shard_completions.output.greedy,
        swaps=rules.shard_completions.output.swaps,
        layer=pipeline.layer_input(rules.pick_layer.output.layer),
    output:
        activations=MODEL / "activations/branch/{shard}.zarr/zarr.json",
    log:
        RUN / "logs/branch_activations/{model}/{shard}.log",
    benchmark:
        RUN / "benchmarks/branch_activations/{model}/{shard}.tsv"
    conda:
        CONDA
    threads: cfg.resources.threads
    resources:
        **model_resources(cfg, workload.branch_shard),
    params:
        **pipeline.params("branch_activations", loads_model=True),
    shell:
        RUN_STAGE
