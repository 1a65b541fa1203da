"""The chess study's parts of the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tokengeo.pipeline.job import Job
from tokengeo.report.outcome_sentences import listed
from tokengeo.report.sections import Json, Sections, records_by_model, shelves_by_model
from tokengeo.report.sources import MODENBACH
from tokengeo.report.summaries import records
from tokengeo.report.swap_contents import SwapContents, rows_by_model
from tokengeo.store.tables import read_tables
from tokengeo.studies.chess.analysis.outputs import EXPLORER, SUMMARY
from tokengeo.studies.chess.config import STUDY
from tokengeo.studies.chess.galleries import GALLERIES, PREDICTORS
from tokengeo.studies.chess.outputs import ENGINE, POSITIONS_SKIPPED, PROBE_GAMES_SKIPPED


@dataclass(frozen=True, kw_only=True)
class ChessContents(SwapContents):
    """What the page shows of a chess run."""

    skipped: Sequence[Json]  # how many games of each PGN file were passed over, by reason


def read(job: Job, config: Json) -> ChessContents:
    summaries = records_by_model(job, SUMMARY)
    target = config["branching"]["target_points"]
    shortfalls = [_shortfall(model, found["swaps"], target) for model, found in summaries.items()]
    return ChessContents(
        summaries=summaries,
        setting=_setting(config["branching"]["pgn"]),
        prompt=next((found["prompt"] for found in summaries.values()), ""),
        headlines={model: _headline(found["swaps"]) for model, found in summaries.items()},
        extents={model: _extent(found, config) for model, found in summaries.items()},
        explorer=shelves_by_model(job, EXPLORER),
        predictors=rows_by_model(job, PREDICTORS.listings["fork_predictors"].table),
        provenance={"stockfish": records_by_model(job, ENGINE)},
        warnings=[shortfall for shortfall in shortfalls if shortfall],
        skipped=_skip_counts([*job.paths(PROBE_GAMES_SKIPPED), *job.paths(POSITIONS_SKIPPED)]),
    )


def _setting(pgn: Sequence[str]) -> str:
    games = "games of random legal moves"
    if pgn:
        games = "the games in " + listed([Path(file).name for file in pgn])
    return f"The task is to choose a move in positions from {games}."


def _headline(swaps: Json) -> str:
    if not swaps["compared"]:
        return "No swap gave two moves to compare."
    return (
        f"A swap of one token changed its move in {swaps['significant']:,} of "
        f"{swaps['compared']:,} tries."
    )


def _extent(summary: Json, config: Json) -> str:
    swaps = summary["swaps"]
    return (
        f"{swaps['swaps']:,} swaps were tried, in completions of up to "
        f"{config['branching']['max_new_tokens']} tokens. Those that changed the move are from "
        f"{swaps['significant_games']:,} games. {swaps['compared_as'].get('forced', 0):,} swaps "
        f"were compared by forced moves. The probes read layer {summary['layer']}."
    )


def _skip_counts(tables: Sequence[Path]) -> Sequence[Json]:
    if not tables:
        return []
    # Each shard's table repeats those of the shards before it.
    games = read_tables(tables).drop_duplicates().groupby(["file", "reason"])["game"]
    return records(games.agg(games="size", first_game="min").reset_index())


def _shortfall(model: str, swaps: Json, target: int) -> str | None:
    found = swaps["significant"]
    short = f", short of the target of {target}" if found < target else ""
    if not found:
        return f"{model}: no significant swap was found among {swaps['swaps']} tried{short}."
    if short:
        return f"{model}: {found} swaps changed the move{short}. Raise branching.positions."
    return None


SECTIONS = Sections(
    study=STUDY,
    title="Chess",
    about=(
        "The model is asked for the best move in a position. Where it hesitates between two "
        "tokens, taking the other one can change its move. The source derives a tiny rotation of "
        "the model's hidden state from those two tokens, the holonomy. It says that this rotation "
        "is aimed at the pieces on the board, as probes read them from that state."
    ),
    source=MODENBACH,
    subject="chess",
    claim_letter="C",
    templates=Path(__file__).with_name("templates"),
    galleries=GALLERIES,
    read=read,
)
