# What gathers all studies and models.

from tokengeo.report.report_page import PAGE, PROVENANCE, pictures, shown
from tokengeo.studies.chess import page as chess_page
from tokengeo.studies.questions import page as questions_page
from tokengeo.studies.spelling import page as spelling_page
from tokengeo.verdicts.outputs import ALL_VERDICTS


rule gather_claims:
    """Every model's verdicts in one list."""
    input:
        **reads(
            "gather_claims",
            chess=chess_claims.VERDICTS,
            questions=questions_claims.VERDICTS,
            spelling=spelling_claims.VERDICTS,
        ),
    output:
        **writes("gather_claims", claims=ALL_VERDICTS),
    log:
        log_of("gather_claims"),
    benchmark:
        benchmark_of("gather_claims")
    localrule: True
    conda:
        CONDA
    params:
        job=job_of("gather_claims"),
    shell:
        RUN_STAGE


rule report_page:
    """The page that a person opens, and the record of what produced it."""
    input:
        **reads(
            "report_page",
            models=MODEL,
            servers=SERVER,
            claims=ALL_VERDICTS,
            chess=shown(
                chess_page.SECTIONS,
                chess_analysis.SUMMARY,
                chess_analysis.EXPLORER,
                chess.ENGINE,
                chess.PROBE_GAMES_SKIPPED,
                chess.POSITIONS_SKIPPED,
            ),
            questions=shown(questions_page.SECTIONS, questions.SUMMARY, questions.EXPLORER),
            spelling=shown(
                spelling_page.SECTIONS,
                spelling_analysis.SUMMARY,
                spelling_analysis.LOOKUP,
                spelling.SENTENCE_MODEL,
            ),
        ),
    output:
        **writes("report_page", page=PAGE, provenance=PROVENANCE),
    log:
        log_of("report_page"),
    benchmark:
        benchmark_of("report_page")
    localrule: True
    conda:
        CONDA
    params:
        job=job_of("report_page"),
    shell:
        RUN_STAGE
