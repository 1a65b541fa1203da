# Games, a balanced probe set, completions and their branches, Stockfish, activations, the holonomy,
# verdicts and figures.

from tokengeo.forks.claims.outputs import predictors_of
from tokengeo.forks.estimates import piloted_search
from tokengeo.studies.chess import galleries as chess_galleries, outputs as chess
from tokengeo.studies.chess import workload as chess_workload
from tokengeo.studies.chess.analysis import outputs as chess_analysis
from tokengeo.studies.chess.claims import outputs as chess_claims
from tokengeo.studies.chess.removal.outputs import REMOVAL_PLAN, REMOVALS
from tokengeo.studies.chess.search import CHESS
from tokengeo.studies.chess.stages import score_legal_moves, score_moves, train_reference

CHESS_GATES = (*MODEL_GATES, chess.STOCKFISH_ON_NODE)


rule train_reference:
    """Train a small chess model, of which it is known whether it holds a board."""
    input:
        **reads("train_reference"),
    output:
        **writes("train_reference", model=setup.TRAINED_MODEL),
    log:
        log_of("train_reference"),
    benchmark:
        benchmark_of("train_reference")
    conda:
        CONDA
    threads: several_cores
    resources:
        **with_model(
            "train_reference", tokens=chess_workload.training_work, size=train_reference.size
        ),
    params:
        job=job_of("train_reference"),
    shell:
        RUN_STAGE


rule fetch_stockfish:
    """Find Stockfish, or unpack the distribution's package."""
    input:
        **reads("fetch_stockfish"),
    output:
        **writes("fetch_stockfish", found=chess.STOCKFISH_FOUND),
    log:
        log_of("fetch_stockfish"),
    benchmark:
        benchmark_of("fetch_stockfish")
    priority: 10
    localrule: True
    conda:
        CONDA
    params:
        job=job_of("fetch_stockfish"),
    shell:
        RUN_STAGE


rule check_stockfish:
    """Start Stockfish where jobs run, since a compute node may lack the login node's programs."""
    input:
        **reads("check_stockfish", waits_for=chess.STOCKFISH_FOUND),
    output:
        **writes("check_stockfish", started=chess.STOCKFISH_ON_NODE),
    log:
        log_of("check_stockfish"),
    benchmark:
        benchmark_of("check_stockfish")
    priority: 10
    conda:
        CONDA
    resources:
        **on_cpu(minutes=5),
    params:
        job=job_of("check_stockfish"),
    shell:
        RUN_STAGE


rule probe_games:
    """Random games, or the user's own, for the probe set."""
    input:
        **reads("probe_games"),
    output:
        **writes("probe_games", games=chess.PROBE_GAMES, skipped=chess.PROBE_GAMES_SKIPPED),
    log:
        log_of("probe_games"),
    benchmark:
        benchmark_of("probe_games")
    conda:
        CONDA
    threads: several_cores
    resources:
        **on_cpu(),
    params:
        job=job_of("probe_games"),
    shell:
        RUN_STAGE


rule branch_games:
    """One position per game for the swap search."""
    input:
        **reads("branch_games"),
    output:
        **writes("branch_games", positions=chess.POSITIONS, skipped=chess.POSITIONS_SKIPPED),
    log:
        log_of("branch_games"),
    benchmark:
        benchmark_of("branch_games")
    localrule: True
    conda:
        CONDA
    params:
        job=job_of("branch_games"),
    shell:
        RUN_STAGE


rule select_pool:
    """The balanced pool, and each probe's examples."""
    input:
        **reads("select_pool", games=chess.PROBE_GAMES),
    output:
        **writes(
            "select_pool", rows=chess.POOL_ROWS, pairs=chess.POOL_PAIRS, coverage=chess.COVERAGE
        ),
    log:
        log_of("select_pool"),
    benchmark:
        benchmark_of("select_pool")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("select_pool"),
    shell:
        RUN_STAGE


rule select_departed:
    """Pairs of the pool's positions in which a piece came to a square, and stayed or has gone."""
    input:
        **reads(
            "select_departed",
            games=chess.PROBE_GAMES,
            rows=chess.POOL_ROWS,
            coverage=chess.COVERAGE,
        ),
    output:
        **writes("select_departed", pairs=chess.DEPARTED_PAIRS),
    log:
        log_of("select_departed"),
    benchmark:
        benchmark_of("select_departed")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("select_departed"),
    shell:
        RUN_STAGE


rule select_sweep:
    """The subsample of the pool on which layers are compared. It holds no test game."""
    input:
        **reads("select_sweep", games=chess.PROBE_GAMES, rows=chess.POOL_ROWS),
    output:
        **writes("select_sweep", rows=chess.SWEEP_ROWS, pairs=chess.SWEEP_PAIRS),
    log:
        log_of("select_sweep"),
    benchmark:
        benchmark_of("select_sweep")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("select_sweep"),
    shell:
        RUN_STAGE


rule shard_completions:
    """Greedy completions and the swap search."""
    input:
        **reads(
            "shard_completions",
            model=MODEL,
            server=SERVER,
            prompts=chess.POSITIONS,
            waits_for=CHESS_GATES,
        ),
    output:
        **writes("shard_completions", greedy=chess.FORKS.greedy, swaps=chess.FORKS.swaps),
    log:
        log_of("shard_completions", chess.FORKS.cost),
    benchmark:
        benchmark_of("shard_completions")
    conda:
        CONDA
    threads: several_cores
    resources:
        **with_model(
            "shard_completions",
            tokens=CHESS.completion_tokens,
            uses_backend=True,
            piloted_seconds=piloted_search(CHESS),
        ),
    params:
        job=job_of("shard_completions"),
    shell:
        RUN_STAGE


rule parse_answers:
    """Read the answers, and decide which swaps are significant."""
    input:
        **reads(
            "parse_answers",
            positions=chess.POSITIONS,
            greedy=chess.FORKS.greedy,
            swaps=chess.FORKS.swaps,
        ),
    output:
        **writes("parse_answers", answers=chess.FORKS.answers, agreement=chess.FORKS.agreement),
    log:
        log_of("parse_answers"),
    benchmark:
        benchmark_of("parse_answers")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("parse_answers"),
    shell:
        RUN_STAGE


rule score_moves:
    """Stockfish's scores for both moves of every significant swap, and for random moves."""
    input:
        **reads("score_moves", positions=chess.POSITIONS, answers=chess.FORKS.answers),
    output:
        **writes(
            "score_moves", evals=chess.EVALS, random_evals=chess.RANDOM_EVALS, engine=chess.ENGINE
        ),
    log:
        log_of("score_moves"),
    benchmark:
        benchmark_of("score_moves")
    conda:
        CONDA
    threads: several_cores
    resources:
        **on_cpu(minutes=score_moves.minutes(pipeline.config)),
    params:
        job=job_of("score_moves"),
    shell:
        RUN_STAGE


rule score_legal_moves:
    """Stockfish's quick score for every legal move of each position, whatever a model answers."""
    input:
        **reads("score_legal_moves", positions=chess.POSITIONS),
    output:
        **writes("score_legal_moves", legal_moves=chess.LEGAL_MOVES),
    log:
        log_of("score_legal_moves"),
    benchmark:
        benchmark_of("score_legal_moves")
    conda:
        CONDA
    threads: several_cores
    resources:
        **on_cpu(minutes=score_legal_moves.minutes(pipeline.config)),
    params:
        job=job_of("score_legal_moves"),
    shell:
        RUN_STAGE


rule sweep_activations:
    """Residuals of the sweep's subsample, at every layer to try."""
    input:
        **reads(
            "sweep_activations",
            model=MODEL,
            games=chess.PROBE_GAMES,
            rows=chess.SWEEP_ROWS,
            waits_for=CHESS_GATES,
        ),
    output:
        **writes("sweep_activations", activations=chess.SWEEP_ACTIVATIONS),
    log:
        log_of("sweep_activations"),
    benchmark:
        benchmark_of("sweep_activations")
    conda:
        CONDA
    threads: several_cores
    resources:
        **with_model("sweep_activations", tokens=chess_workload.sweep_shard_tokens, only_reads=True),
    params:
        job=job_of("sweep_activations"),
    shell:
        RUN_STAGE


rule pick_layer:
    """The layer whose probes do best on the validation games."""
    input:
        **reads("pick_layer", pairs=chess.SWEEP_PAIRS, activations=chess.SWEEP_ACTIVATIONS),
    output:
        **writes("pick_layer", layer=chess.LAYER, scores=chess.LAYER_SCORES),
    log:
        log_of("pick_layer"),
    benchmark:
        benchmark_of("pick_layer")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("pick_layer"),
    shell:
        RUN_STAGE


rule probe_activations:
    """Residuals of the probe pool, at the probe layer."""
    input:
        **reads(
            "probe_activations",
            model=MODEL,
            games=chess.PROBE_GAMES,
            rows=chess.POOL_ROWS,
            layer=chess.LAYER,
            waits_for=CHESS_GATES,
        ),
    output:
        **writes("probe_activations", activations=chess.PROBE_ACTIVATIONS),
    log:
        log_of("probe_activations"),
    benchmark:
        benchmark_of("probe_activations")
    conda:
        CONDA
    threads: several_cores
    resources:
        **with_model("probe_activations", tokens=chess_workload.probe_shard_tokens, only_reads=True),
    params:
        job=job_of("probe_activations"),
    shell:
        RUN_STAGE


rule untrained_activations:
    """Residuals of the probe pool in a randomly initialised copy of the model."""
    input:
        **reads(
            "untrained_activations",
            model=MODEL,
            games=chess.PROBE_GAMES,
            rows=chess.POOL_ROWS,
            layer=chess.LAYER,
            waits_for=CHESS_GATES,
        ),
    output:
        **writes("untrained_activations", activations=chess.UNTRAINED_ACTIVATIONS),
    log:
        log_of("untrained_activations"),
    benchmark:
        benchmark_of("untrained_activations")
    conda:
        CONDA
    threads: several_cores
    resources:
        **with_model(
            "untrained_activations",
            tokens=chess_workload.probe_shard_tokens,
            only_reads=True,
            untrained=True,
        ),
    params:
        job=job_of("untrained_activations"),
    shell:
        RUN_STAGE


rule branch_activations:
    """z, both residuals and the charge's gradient at every swap, so that later stages need no model."""
    input:
        **reads(
            "branch_activations",
            model=MODEL,
            greedy=chess.FORKS.greedy,
            swaps=chess.FORKS.swaps,
            layer=chess.LAYER,
            waits_for=MODEL_GATES,
        ),
    output:
        **writes("branch_activations", activations=chess.FORKS.activations),
    log:
        log_of("branch_activations"),
    benchmark:
        benchmark_of("branch_activations")
    conda:
        CONDA
    threads: several_cores
    resources:
        **with_model("branch_activations", tokens=CHESS.activation_tokens, only_reads=True),
    params:
        job=job_of("branch_activations"),
    shell:
        RUN_STAGE


rule train_probes:
    """A logistic probe per label, with random and with matched negatives, scored on the test games."""
    input:
        **reads(
            "train_probes",
            pairs=chess.POOL_PAIRS,
            coverage=chess.COVERAGE,
            activations=chess.PROBE_ACTIVATIONS,
        ),
    output:
        **writes("train_probes", probes=chess.PROBES, scores=chess.PROBE_SCORES),
    log:
        log_of("train_probes"),
    benchmark:
        benchmark_of("train_probes")
    conda:
        CONDA
    resources:
        **on_cpu(minutes=60),
    params:
        job=job_of("train_probes"),
    shell:
        RUN_STAGE


rule probe_controls:
    """Every test example's outcome under the probe, and under rivals that lack the trained model."""
    input:
        **reads(
            "probe_controls",
            model=MODEL,
            games=chess.PROBE_GAMES,
            rows=chess.POOL_ROWS,
            pairs=chess.POOL_PAIRS,
            departed_pairs=chess.DEPARTED_PAIRS,
            probes=chess.PROBES,
            activations=chess.PROBE_ACTIVATIONS,
            untrained_activations=chess.UNTRAINED_ACTIVATIONS,
        ),
    output:
        **writes("probe_controls", trials=chess.PROBE_TRIALS),
    log:
        log_of("probe_controls"),
    benchmark:
        benchmark_of("probe_controls")
    conda:
        CONDA
    resources:
        **on_cpu(minutes=60),
    params:
        job=job_of("probe_controls"),
    shell:
        RUN_STAGE


rule transport:
    """Blurriness and |q| for every swap, and q itself for the significant ones."""
    input:
        **reads(
            "transport",
            positions=chess.POSITIONS,
            answers=chess.FORKS.answers,
            activations=chess.FORKS.activations,
            probes=chess.PROBES,
        ),
    output:
        **writes("transport", holonomy=chess.FORKS.holonomy, q=chess.FORKS.q),
    log:
        log_of("transport"),
    benchmark:
        benchmark_of("transport")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("transport"),
    shell:
        RUN_STAGE


rule plan_steering:
    """The directions to add to the residual at a few swaps."""
    input:
        **reads("plan_steering", activations=chess.FORKS.activations),
    output:
        **writes("plan_steering", plan=chess.FORKS.steering_plan),
    log:
        log_of("plan_steering"),
    benchmark:
        benchmark_of("plan_steering")
    conda:
        CONDA
    resources:
        **briefly_on_cpu("plan_steering"),
    params:
        job=job_of("plan_steering"),
    shell:
        RUN_STAGE


rule steer:
    """Completions with each planned direction added to the greedy token's residual."""
    input:
        **reads(
            "steer",
            model=MODEL,
            prompts=chess.POSITIONS,
            greedy=chess.FORKS.greedy,
            plan=chess.FORKS.steering_plan,
            waits_for=MODEL_GATES,
        ),
    output:
        **writes("steer", steered=chess.FORKS.steered),
    log:
        log_of("steer"),
    benchmark:
        benchmark_of("steer")
    conda:
        CONDA
    threads: several_cores
    resources:
        **with_model("steer", tokens=CHESS.steering_tokens),
    params:
        job=job_of("steer"),
    shell:
        RUN_STAGE


rule plan_removal:
    """The edits that remove, along its probe, the piece that the model was about to move."""
    input:
        **reads(
            "plan_removal",
            positions=chess.POSITIONS,
            greedy=chess.FORKS.greedy,
            pairs=chess.POOL_PAIRS,
            activations=every_shard(chess.PROBE_ACTIVATIONS),
        ),
    output:
        **writes("plan_removal", plan=REMOVAL_PLAN),
    log:
        log_of("plan_removal"),
    benchmark:
        benchmark_of("plan_removal")
    conda:
        CONDA
    resources:
        **briefly_on_cpu("plan_removal"),
    params:
        job=job_of("plan_removal"),
    shell:
        RUN_STAGE


rule remove_pieces:
    """Completions under each planned removal of a piece, and under its controls."""
    input:
        **reads(
            "remove_pieces",
            model=MODEL,
            greedy=chess.FORKS.greedy,
            plan=REMOVAL_PLAN,
            waits_for=MODEL_GATES,
        ),
    output:
        **writes("remove_pieces", removals=REMOVALS),
    log:
        log_of("remove_pieces"),
    benchmark:
        benchmark_of("remove_pieces")
    conda:
        CONDA
    threads: several_cores
    resources:
        **with_model("remove_pieces", tokens=chess_workload.removal_shard_tokens),
    params:
        job=job_of("remove_pieces"),
    shell:
        RUN_STAGE


rule judge_chess:
    """The verdicts on the chess claims, and the tables of the paper's figures 6 to 10."""
    input:
        **reads(
            "judge_chess",
            positions=chess.POSITIONS,
            greedy=chess.FORKS.greedy,
            answers=chess.FORKS.answers,
            activations=chess.FORKS.activations,
            holonomy=chess.FORKS.holonomy,
            q=chess.FORKS.q,
            steered=chess.FORKS.steered,
            evals=chess.EVALS,
            random_evals=chess.RANDOM_EVALS,
            legal_moves=chess.LEGAL_MOVES,
            probes=chess.PROBES,
            probe_trials=chess.PROBE_TRIALS,
            removals=REMOVALS,
        ),
    output:
        **writes("judge_chess", claims=chess_claims.VERDICTS, tables=chess_claims.FIGURE_TABLES),
    log:
        log_of("judge_chess"),
    benchmark:
        benchmark_of("judge_chess")
    conda:
        CONDA
    resources:
        **on_cpu(minutes=60),
    params:
        job=job_of("judge_chess"),
    shell:
        RUN_STAGE


rule fork_predictors:
    """How well the geometry, and cheaper predictors, find the forks of held-out problems."""
    input:
        **reads(
            "fork_predictors",
            greedy=chess.FORKS.greedy,
            swaps=chess.FORKS.swaps,
            answers=chess.FORKS.answers,
            activations=chess.FORKS.activations,
            holonomy=chess.FORKS.holonomy,
            q=chess.FORKS.q,
        ),
    output:
        **writes("fork_predictors", predictors=predictors_of(chess.FORKS)),
    log:
        log_of("fork_predictors"),
    benchmark:
        benchmark_of("fork_predictors")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("fork_predictors"),
    shell:
        RUN_STAGE


rule chess_tables:
    """The table behind each chess figure of one model, and the model's summary."""
    input:
        **reads(
            "chess_tables",
            positions=chess.POSITIONS,
            answers=chess.FORKS.answers,
            agreement=chess.FORKS.agreement,
            activations=chess.FORKS.activations,
            evals=chess.EVALS,
            random_evals=chess.RANDOM_EVALS,
            probes=chess.PROBES,
            probe_scores=chess.PROBE_SCORES,
            holonomy=chess.FORKS.holonomy,
            q=chess.FORKS.q,
        ),
    output:
        **writes(
            "chess_tables", tables=chess_galleries.RESULTS.tables, summary=chess_analysis.SUMMARY
        ),
    log:
        log_of("chess_tables"),
    benchmark:
        benchmark_of("chess_tables")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("chess_tables"),
    shell:
        RUN_STAGE


rule explorer_data:
    """What the report's explorer shows of one model's chess run, and the example of figure 1."""
    input:
        **reads(
            "explorer_data",
            positions=chess.POSITIONS,
            greedy=chess.FORKS.greedy,
            swaps=chess.FORKS.swaps,
            answers=chess.FORKS.answers,
            evals=chess.EVALS,
            activations=chess.FORKS.activations,
            holonomy=chess.FORKS.holonomy,
            components=chess_analysis.Q_PCA3,
        ),
    output:
        **writes(
            "explorer_data", explorer=chess_analysis.EXPLORER, text_diff=chess_analysis.TEXT_DIFF
        ),
    log:
        log_of("explorer_data"),
    benchmark:
        benchmark_of("explorer_data")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("explorer_data"),
    shell:
        RUN_STAGE


rule model_sheet:
    """One table of every model's headline geometry, to draw them side by side."""
    input:
        **reads("model_sheet", tables=list(chess_analysis.SHEET_TABLES.values())),
    output:
        **writes("model_sheet", sheet=chess_analysis.MODEL_SHEET),
    log:
        log_of("model_sheet"),
    benchmark:
        benchmark_of("model_sheet")
    localrule: True
    conda:
        CONDA
    params:
        job=job_of("model_sheet"),
    shell:
        RUN_STAGE


rule coverage_figure:
    """How many games each label has."""
    input:
        **reads("coverage_figure", tables=chess_galleries.PROBE_SET.tables),
    output:
        **writes("coverage_figure", pictures=chess_galleries.PROBE_SET.pictures),
    log:
        log_of("coverage_figure"),
    benchmark:
        benchmark_of("coverage_figure")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("coverage_figure"),
    shell:
        RUN_STAGE


rule sweep_figure:
    """Validation accuracy by layer."""
    input:
        **reads("sweep_figure", tables=chess_galleries.SWEEP.tables),
    output:
        **writes("sweep_figure", pictures=chess_galleries.SWEEP.pictures),
    log:
        log_of("sweep_figure"),
    benchmark:
        benchmark_of("sweep_figure")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("sweep_figure"),
    shell:
        RUN_STAGE


rule chess_figures:
    """Probes, evaluations and couplings."""
    input:
        **reads("chess_figures", tables=chess_galleries.RESULTS.tables),
    output:
        **writes("chess_figures", pictures=chess_galleries.RESULTS.pictures),
    log:
        log_of("chess_figures"),
    benchmark:
        benchmark_of("chess_figures")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("chess_figures"),
    shell:
        RUN_STAGE


rule geometry_figures:
    """The paper's figures 1, 5 to 8 and 10."""
    input:
        **reads("geometry_figures", tables=chess_galleries.GEOMETRY.tables),
    output:
        **writes("geometry_figures", pictures=chess_galleries.GEOMETRY.pictures),
    log:
        log_of("geometry_figures"),
    benchmark:
        benchmark_of("geometry_figures")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("geometry_figures"),
    shell:
        RUN_STAGE


rule predictors_figure:
    """The fork predictors."""
    input:
        **reads("predictors_figure", tables=chess_galleries.PREDICTORS.tables),
    output:
        **writes("predictors_figure", pictures=chess_galleries.PREDICTORS.pictures),
    log:
        log_of("predictors_figure"),
    benchmark:
        benchmark_of("predictors_figure")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("predictors_figure"),
    shell:
        RUN_STAGE


rule models_figure:
    """The models side by side."""
    input:
        **reads("models_figure", tables=chess_galleries.ALL_MODELS.tables),
    output:
        **writes("models_figure", pictures=chess_galleries.ALL_MODELS.pictures),
    log:
        log_of("models_figure"),
    benchmark:
        benchmark_of("models_figure")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("models_figure"),
    shell:
        RUN_STAGE
