rule letter_prompts:
    """First letters under every edit, the yes/no task and spelling trees."""
    input:
        **LEXICON,
        model=rules.fetch_model.output.model,
    output:
        letters=SPELLING / "prompts/{shard}.letters.parquet",
        presence=SPELLING / "prompts/{shard}.presence.parquet",
        trees=SPELLING / "prompts/{shard}.trees.parquet",
    log:
        RUN / "logs/letter_prompts/{model}/{shard}.log",
    benchmark:
        RUN / "benchmarks/letter_prompts/{model}/{shard}.tsv"
    conda:
        CONDA
    threads: cfg.resources.threads
    resources:
        **model_resources(cfg, workload.letter_shard),
    params:
        **pipeline.params("letter_prompts", loads_model=True),
    shell:
        RUN_STAGE


rule define_tokens:
    """Definitions of edited, ordinary and unusual tokens."""
    input:
        **LEXICON,
        model=rules.fetch_model.output.model,
        letters=every_shard(rules.letter_prompts.output.letters, SPELLING_SHARDS),
    output:
        definitions=SPELLING / "prompts/{shard}.definitions.parquet",
    log:
        RUN / "logs/define_tokens/{model}/{shard}.log",
    benchmark:
        RUN / "benchmarks/define_tokens/{model}/{shard}.tsv"
    conda:
        CONDA
    threads: cfg.resources.threads
    resources:
        **model_resources(cfg, workload.definition_shard),
    params:
        **pipeline.params("definitions", loads_model=True),
    shell:
        RUN_STAGE


rule fetch_sentence_model:
    """Download the model that compares definitions."""
    output:
        model=RUN / "setup/sentence_model.json",
    log:
        RUN / "logs/fetch_sentence_model.log",
    benchmark:
        RUN / "benchmarks/fetch_sentence_model.tsv"
    localrule: True
    conda:
        CONDA
    params:
        **pipeline.params("sentence_model"),
    shell:
        RUN_STAGE


rule compare_definitions:
    """Each definition's similarity to the unedited one."""
    input:
        model=rules.fetch_sentence_model.output.model,
        definitions=every_shard(rules.define_tokens.output.definitions, SPELLING_SHARDS),
    output:
        definitions=SPELLING / "definitions.parquet",
    log:
        RUN / "logs/compare_definitions/{model}.log",
    benchmark:
        RUN / "benchmarks/compare_definitions/{model}.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(),
    params:
        **pipeline.params("similarity"),
    shell:
        RUN_STAGE
