SPELLING_FIGURES = [
    "shell",
    "letter_scores",
    "property_scores",
    "probe_norms",
    "nearest_tokens",
    "token_cosines",
    "confusion",
    "presence_prompt",
    "spelling_trees",
    "pushback_grid",
    "pushback_curves",
    "switch_positions",
    "first_switch",
    "addition",
    "meaning",
    "themes",
    "trade_off",
]


rule spelling_tables:
    """The table behind each figure, and the model's summary."""
    input:
        **LEXICON,
        scores=[rules.letter_probes.output.scores, rules.property_probes.output.scores],
        letters=every_shard(rules.letter_prompts.output.letters, SPELLING_SHARDS),
        presence=every_shard(rules.letter_prompts.output.presence, SPELLING_SHARDS),
        trees=every_shard(rules.letter_prompts.output.trees, SPELLING_SHARDS),
        definitions=rules.compare_definitions.output.definitions,
    output:
        **{name: SPELLING / f"figures/{name}.parquet" for name in SPELLING_FIGURES},
        lookup=SPELLING / "lookup.json",
        summary=SPELLING / "summary.json",
    log:
        RUN / "logs/spelling_tables/{model}.log",
    benchmark:
        RUN / "benchmarks/spelling_tables/{model}.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(gigabytes=16),
    params:
        **pipeline.params("spelling_tables"),
    shell:
        RUN_STAGE


rule spelling_figures:
    """Draw those tables."""
    input:
        tables=[rules.spelling_tables.output[name] for name in SPELLING_FIGURES],
    output:
        **captioned(
            SPELLING / "figures", SPELLING_FIGURES, category="{model}", subcategory="Spelling"
        ),
    log:
        RUN / "logs/spelling_figures/{model}.log",
    benchmark:
        RUN / "benchmarks/spelling_figures/{model}.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(),
    params:
        **pipeline.params("figures", "spelling_figures"),
    shell:
        RUN_STAGE


SPELLING_FIGURE_FILES = expand(rules.spelling_figures.output, model=SPELLING_MODELS)
