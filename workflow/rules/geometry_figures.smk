rule explorer_data:
    """What the explorer shows of each point, and one example for a figure."""
    input:
        games=every_shard(rules.branch_games.output.games),
        greedy=every_shard(rules.shard_completions.output.greedy),
        swaps=every_shard(rules.shard_completions.output.swaps),
        activations=every_shard(rules.branch_activations.output.activations),
        answers=rules.parse_answers.output.answers,
        evals=rules.score_moves.output.evals,
        vectors=rules.judge_chess.output.q_pca3,
    output:
        explorer=MODEL / "explorer.json",
        text_diff=MODEL / "figures/text_diff.parquet",
    log:
        RUN / "logs/explorer_data/{model}.log",
    benchmark:
        RUN / "benchmarks/explorer_data/{model}.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(),
    params:
        **pipeline.params("explorer_data"),
    shell:
        RUN_STAGE


rule geometry_figures:
    """The paper's figures 1, 6 to 8 and 10."""
    input:
        tables=[rules.explorer_data.output.text_diff]
        + [rules.judge_chess.output[name] for name in GEOMETRY_FIGURES],
    output:
        **captioned(
            MODEL / "figures",
            ["text_diff", *GEOMETRY_FIGURES],
            category="{model}",
            subcategory="Chess",
        ),
    log:
        RUN / "logs/geometry_figures/{model}.log",
    benchmark:
        RUN / "benchmarks/geometry_figures/{model}.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(),
    params:
        **pipeline.params("figures", "geometry_figures"),
    shell:
        RUN_STAGE


rule model_sheet:
    """One table of every model's geometry."""
    input:
        tables=expand(
            [
                rules.judge_chess.output[name]
                for name in ("q_pca3", "ear_files", "piece_couplings")
            ],
            model=CHESS_MODELS,
        ),
    output:
        table=RUN / "figures/models.parquet",
    log:
        RUN / "logs/model_sheet.log",
    benchmark:
        RUN / "benchmarks/model_sheet.tsv"
    localrule: True
    conda:
        CONDA
    params:
        **pipeline.params("model_sheet"),
    shell:
        RUN_STAGE


rule models_figure:
    """The paper's figure 9: the models side by side."""
    input:
        tables=rules.model_sheet.output.table,
    output:
        **captioned(RUN / "figures", ["models"], category="All models"),
    log:
        RUN / "logs/models_figure.log",
    benchmark:
        RUN / "benchmarks/models_figure.tsv"
    conda:
        CONDA
    resources:
        **cpu_resources(),
    params:
        **pipeline.params("figures", "geometry_figures"),
    shell:
        RUN_STAGE


CHESS_FIGURE_FILES += expand(rules.geometry_figures.output, model=CHESS_MODELS)
CHESS_FIGURE_FILES += rules.models_figure.output if CHESS_MODELS else []
