rule train_probes:
    """A logistic probe per label, with random and with matched negatives."""
    input:
        pairs=rules.select_pool.output.pairs,
        coverage=rules.select_pool.output.coverage,
        activations=every_shard(rules.probe_activations.output.activations, PROBE_SHARDS),
    output:
        probes=MODEL / "probes.zarr/zarr.json",
        scores=MODEL / "probe_scores.parquet",
    log:
        RUN / "logs/train_probes/{model}.log",
    benchmark:
        RUN / "benchmarks/train_probes/{model}.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(minutes=60),
    params:
        **pipeline.params("probes"),
    shell:
        RUN_STAGE
