rule untrained_activations:
    """Residuals of the probe pool in a randomly initialised copy of the model."""
    input:
        model=rules.fetch_model.output.model,
        games=rules.probe_games.output.games,
        rows=rules.select_pool.output.rows,
        layer=pipeline.layer_input(rules.pick_layer.output.layer),
        stockfish=rules.check_stockfish.output.ready,
    output:
        activations=MODEL / "activations/untrained/{shard}.zarr/zarr.json",
    log:
        RUN / "logs/untrained_activations/{model}/{shard}.log",
    benchmark:
        RUN / "benchmarks/untrained_activations/{model}/{shard}.tsv"
    conda:
        CONDA
    threads: cfg.resources.threads
    resources:
        **model_resources(cfg, workload.probe_shard),
    params:
        **pipeline.params("pool_activations", "untrained_activations", loads_model=True),
    shell:
        RUN_STAGE


rule probe_controls:
    """The probes beside classifiers that lack the trained model."""
    input:
        model=rules.fetch_model.output.model,
        games=rules.probe_games.output.games,
        rows=rules.select_pool.output.rows,
        pairs=rules.select_pool.output.pairs,
        probes=rules.train_probes.output.probes,
        activations=every_shard(rules.probe_activations.output.activations, PROBE_SHARDS),
        untrained=every_shard(rules.untrained_activations.output.activations, UNTRAINED_SHARDS),
    output:
        trials=MODEL / "probe_trials.parquet",
    log:
        RUN / "logs/probe_controls/{model}.log",
    benchmark:
        RUN / "benchmarks/probe_controls/{model}.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(minutes=60),
    params:
        **pipeline.params("probe_controls"),
    shell:
        RUN_STAGE


rule plan_steering:
    """The directions to add at a few swaps."""
    input:
        activations=rules.branch_activations.output.activations,
    output:
        plan=MODEL / "steering/{shard}.zarr/zarr.json",
    log:
        RUN / "logs/plan_steering/{model}/{shard}.log",
    benchmark:
        RUN / "benchmarks/plan_steering/{model}/{shard}.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(),
    params:
        **pipeline.params("steering_plan"),
    shell:
        RUN_STAGE


rule steer:
    """Completions with each direction added to the residual."""
    input:
        model=rules.fetch_model.output.model,
        games=rules.branch_games.output.games,
        greedy=rules.shard_completions.output.greedy,
        plan=rules.plan_steering.output.plan,
    output:
        nudges=MODEL / "steering/{shard}.parquet",
    log:
        RUN / "logs/steer/{model}/{shard}.log",
    benchmark:
        RUN / "benchmarks/steer/{model}/{shard}.tsv"
    conda:
        CONDA
    threads: cfg.resources.threads
    resources:
        **model_resources(cfg, workload.steering_shard),
    params:
        **pipeline.params("steering", loads_model=True),
    shell:
        RUN_STAGE
