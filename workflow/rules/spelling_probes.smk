SPELLING = MODEL / "spelling"


rule vocabulary:
    """The tokens and their embeddings."""
    input:
        model=rules.fetch_model.output.model,
    output:
        tokens=SPELLING / "tokens.parquet",
        embeddings=SPELLING / "embeddings.zarr/zarr.json",
    log:
        RUN / "logs/vocabulary/{model}.log",
    benchmark:
        RUN / "benchmarks/vocabulary/{model}.tsv"
    conda:
        CONDA
    threads: cfg.resources.threads
    resources:
        **model_resources(cfg, lambda cfg: 0),
    params:
        **pipeline.params("embeddings", loads_model=True),
    shell:
        RUN_STAGE


rule letter_probes:
    """The 26 first-letter probes."""
    input:
        tokens=rules.vocabulary.output.tokens,
        embeddings=rules.vocabulary.output.embeddings,
    output:
        probes=SPELLING / "letter_probes.zarr/zarr.json",
        scores=SPELLING / "letter_scores.parquet",
    log:
        RUN / "logs/letter_probes/{model}.log",
    benchmark:
        RUN / "benchmarks/letter_probes/{model}.tsv"
    conda:
        CONDA
    threads: cfg.resources.threads
    resources:
        **cpu_resources(minutes=60, gigabytes=16),
    params:
        **pipeline.params("letter_probes"),
    shell:
        RUN_STAGE


rule property_probes:
    """Letter presence and the further properties, with their controls."""
    input:
        tokens=rules.vocabulary.output.tokens,
        embeddings=rules.vocabulary.output.embeddings,
    output:
        scores=SPELLING / "property_scores.parquet",
    log:
        RUN / "logs/property_probes/{model}.log",
    benchmark:
        RUN / "benchmarks/property_probes/{model}.tsv"
    conda:
        CONDA
    threads: cfg.resources.threads
    resources:
        **cpu_resources(minutes=120, gigabytes=16),
    params:
        **pipeline.params("property_probes"),
    shell:
        RUN_STAGE


LEXICON = {
    "tokens": rules.vocabulary.output.tokens,
    "embeddings": rules.vocabulary.output.embeddings,
    "probes": rules.letter_probes.output.probes,
}
