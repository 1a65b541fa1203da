rule transport:
    """Blurriness, q and its couplings to the probes."""
    input:
        games=every_shard(rules.branch_games.output.games),
        answers=rules.parse_answers.output.answers,
        probes=rules.train_probes.output.probes,
        activations=every_shard(rules.branch_activations.output.activations),
    output:
        table=MODEL / "holonomy.parquet",
        arrays=MODEL / "holonomy.zarr/zarr.json",
    log:
        RUN / "logs/transport/{model}.log",
    benchmark:
        RUN / "benchmarks/transport/{model}.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(),
    params:
        **pipeline.params("holonomy"),
    shell:
        RUN_STAGE
