from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/setup.smk"
include: "workflow/rules/games.smk"
include: "workflow/rules/completions.smk"
include: "workflow/rules/activations.smk"
include: "workflow/rules/probes.smk"
include: "workflow/rules/holonomy.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/spelling_probes.smk"
include: "workflow/rules/spelling_edits.smk"
include: "workflow/rules/spelling_figures.smk"
include: "workflow/rules/controls.smk"
include: "workflow/rules/claims.smk"
include: "workflow/rules/geometry_figures.smk"
include: "workflow/rules/report.smk"


onstart:
    pipeline.before_jobs()


rule all:
    default_target: True
    input:
        rules.report_page.output,


rule games:
    input:
        rules.probe_games.output,
        expand(rules.branch_games.output, shard=BRANCH_SHARDS),


rule probe_set:
    input:
        rules.select_pool.output,
        rules.coverage_figure.output,


rule completions:
    input:
        expand(rules.shard_completions.output, model=CHESS_MODELS, shard=BRANCH_SHARDS),


rule answers:
    input:
        expand(rules.parse_answers.output, model=CHESS_MODELS),


rule evals:
    input:
        expand(rules.score_moves.output, model=CHESS_MODELS),


rule activations:
    input:
        expand(rules.probe_activations.output, model=CHESS_MODELS, shard=PROBE_SHARDS),
        expand(rules.branch_activations.output, model=CHESS_MODELS, shard=BRANCH_SHARDS),


rule probes:
    input:
        expand(rules.train_probes.output, model=CHESS_MODELS),


rule holonomy:
    input:
        expand(rules.transport.output, model=CHESS_MODELS),


rule figures:
    input:
        CHESS_FIGURE_FILES + SPELLING_FIGURE_FILES,


rule claims:
    input:
        rules.gather_claims.output,


rule spelling:
    input:
        pipeline.require("spelling", SPELLING_FIGURE_FILES),
