# Names for what a user asks for.

from tokengeo.studies.registry import SECTIONS

SEARCHES = ["chess", "questions"]


rule games:
    """The games of both kinds."""
    input:
        target(chess.PROBE_GAMES, chess.POSITIONS),


rule probe_set:
    """The balanced pool."""
    input:
        target(chess.POOL_ROWS, chess_galleries.PROBE_SET.pictures),


rule completions:
    """Greedy completions and branches."""
    input:
        target(chess.FORKS.greedy, questions.FORKS.greedy, needs=SEARCHES),


rule answers:
    """The answers, and which swaps change them."""
    input:
        target(chess.FORKS.answers, questions.FORKS.answers, needs=SEARCHES),


rule evals:
    """Stockfish's scores."""
    input:
        target(chess.EVALS, chess.LEGAL_MOVES, needs=["chess"]),


rule activations:
    """Activations of the probe pool, of the swaps, and along the questions' completions."""
    input:
        target(
            chess.PROBE_ACTIVATIONS,
            chess.FORKS.activations,
            questions.FORKS.activations,
            questions.STATE.states,
            needs=SEARCHES,
        ),


rule probes:
    """The board probes."""
    input:
        target(chess.PROBES, needs=["chess"]),


rule holonomy:
    """q, and for chess its couplings."""
    input:
        target(chess.FORKS.holonomy, questions.FORKS.holonomy, needs=SEARCHES),


rule chess:
    """The chess study's verdicts."""
    input:
        target(chess_claims.VERDICTS, needs=["chess"]),


rule forks:
    """The questions' answer curves, forks and flips."""
    input:
        target(questions.GRADED_SWAPS, questions.CURVES.forks, needs=["questions"]),


rule spelling:
    """The spelling study's figures."""
    input:
        target(
            spelling_galleries.RESULTS.pictures,
            spelling_galleries.CHECKPOINTS.pictures,
            needs=["spelling"],
        ),


rule spelling_probes:
    """Letter probes for every model and checkpoint, from the embedding matrix alone."""
    input:
        target(checkpoint.ALL_MODELS, spelling_galleries.CHECKPOINTS.pictures, needs=["spelling"]),


rule claims:
    """Every claim's outcome."""
    input:
        target(ALL_VERDICTS),


rule figures:
    """Every figure."""
    input:
        target(pictures(SECTIONS)),
