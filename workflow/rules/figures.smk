CHESS_FIGURES = [
    "probe_accuracy",
    "evaluation_shift",
    "coupling_distribution",
    "coupling_maxima",
    "q_pca",
]


rule coverage_figure:
    """How many games each label has."""
    input:
        tables=rules.select_pool.output.coverage,
    output:
        **captioned(RUN / "probe_set", ["coverage"], category="Probe set"),
    log:
        RUN / "logs/coverage_figure.log",
    benchmark:
        RUN / "benchmarks/coverage_figure.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(),
    params:
        **pipeline.params("figures", "coverage_figure"),
    shell:
        RUN_STAGE


rule sweep_figure:
    """Validation accuracy by layer."""
    input:
        tables=rules.pick_layer.output.scores,
    output:
        **captioned(MODEL / "figures", ["layer_sweep"], category="{model}", subcategory="Chess"),
    log:
        RUN / "logs/sweep_figure/{model}.log",
    benchmark:
        RUN / "benchmarks/sweep_figure/{model}.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(),
    params:
        **pipeline.params("figures", "chess_figures"),
    shell:
        RUN_STAGE


rule chess_tables:
    """The table behind each figure, and the model's summary."""
    input:
        answers=rules.parse_answers.output.answers,
        evals=rules.score_moves.output.evals,
        scores=rules.train_probes.output.scores,
        table=rules.transport.output.table,
        arrays=rules.transport.output.arrays,
    output:
        **{name: MODEL / f"figures/{name}.parquet" for name in CHESS_FIGURES},
        summary=MODEL / "summary.json",
    log:
        RUN / "logs/chess_tables/{model}.log",
    benchmark:
        RUN / "benchmarks/chess_tables/{model}.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(),
    params:
        **pipeline.params("figure_tables"),
    shell:
        RUN_STAGE


rule chess_figures:
    """Draw those tables."""
    input:
        tables=[rules.chess_tables.output[name] for name in CHESS_FIGURES],
    output:
        **captioned(MODEL / "figures", CHESS_FIGURES, category="{model}", subcategory="Chess"),
    log:
        RUN / "logs/chess_figures/{model}.log",
    benchmark:
        RUN / "benchmarks/chess_figures/{model}.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(),
    params:
        **pipeline.params("figures", "chess_figures"),
    shell:
        RUN_STAGE


SWEPT_MODELS = [name for name in CHESS_MODELS if not cfg.models[name].layer]
CHESS_FIGURE_FILES = [
    *(rules.coverage_figure.output if CHESS_MODELS else []),
    *expand(rules.sweep_figure.output, model=SWEPT_MODELS),
    *expand(rules.chess_figures.output, model=CHESS_MODELS),
]
