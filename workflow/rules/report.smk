rule report_page:
    """The page that a person opens, and the record of what produced it."""
    input:
        models=expand(rules.fetch_model.output.model, model=cfg.models),
        engines=expand(rules.score_moves.output.engine, model=CHESS_MODELS),
        summaries=expand(rules.chess_tables.output.summary, model=CHESS_MODELS),
        spelling=expand(rules.spelling_tables.output.summary, model=SPELLING_MODELS),
        claims=rules.gather_claims.output.claims,
        explorers=expand(rules.explorer_data.output.explorer, model=CHESS_MODELS),
        lookups=expand(rules.spelling_tables.output.lookup, model=SPELLING_MODELS),
        skipped=expand(
            rules.branch_games.output.skipped,
            shard=["probe", BRANCH_SHARDS[-1]] if CHESS_MODELS else [],
        ),
        sentence_model=rules.fetch_sentence_model.output if SPELLING_MODELS else [],
        figures=CHESS_FIGURE_FILES + SPELLING_FIGURE_FILES,
    output:
        page=RUN / "report.html",
        provenance=RUN / "provenance.json",
    log:
        RUN / "logs/report_page.log",
    benchmark:
        RUN / "benchmarks/report_page.tsv"
    localrule: True
    conda:
        CONDA
    params:
        **pipeline.params("report_page"),
    shell:
        RUN_STAGE
