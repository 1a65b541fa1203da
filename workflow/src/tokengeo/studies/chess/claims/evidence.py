"""All that the chess claims are tested on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tokengeo.forks.claims.evidence import ForkEvidence
from tokengeo.forks.claims.picture import Picture
from tokengeo.forks.claims.rays import Region
from tokengeo.forks.claims.spread import Array
from tokengeo.forks.comparison import Grader
from tokengeo.studies.chess.branch_accuracy import PieceProbes, balanced_accuracy
from tokengeo.studies.chess.claims.board_points import BoardPoints
from tokengeo.studies.chess.claims.boards import Boards
from tokengeo.studies.chess.games.labels import PIECE_LABELS, game_labels
from tokengeo.studies.chess.move_ranks import rank_moves
from tokengeo.studies.chess.outputs import (
    EVALS,
    FORKS,
    LEGAL_MOVES,
    POSITIONS,
    PROBE_TRIALS,
    PROBES,
    RANDOM_EVALS,
)
from tokengeo.studies.chess.removal.outputs import REMOVALS
from tokengeo.studies.chess.removal.trials import grade_removals
from tokengeo.studies.chess.shifts import evaluation_shift, with_basis
from tokengeo.verdicts.statistics import Estimate


@dataclass(frozen=True, kw_only=True)
class ChessEvidence:
    """One model's run, under one charge mode and one kind of probe. Parts are made on demand."""

    forks: ForkEvidence
    charge_mode: str
    negatives: str
    ear_regions: Sequence[Region] | None = None  # None: found by rule
    line_regions: Sequence[Region] | None = None

    @cached_property
    def shifts(self) -> pd.DataFrame:
        """How far each significant swap moves Stockfish's score, with its `basis`."""
        job = self.forks.job
        return with_basis(evaluation_shift(job.table(EVALS)), job.table(FORKS.answers))

    @cached_property
    def random_shifts(self) -> pd.DataFrame:
        """The same for pairs of random legal moves."""
        return evaluation_shift(self.forks.job.table(RANDOM_EVALS))

    @cached_property
    def greedy_moves(self) -> pd.DataFrame:
        """The move of each greedy completion that has one, with its `basis` and its rank."""
        job, task = self.forks.job, self.forks.task
        problems = task.problems(job.table(POSITIONS))
        greedy = job.table(FORKS.greedy, ["game", *FORKS.answer_columns()])
        moves = []
        for game, *completion in greedy.itertuples(index=False):
            answer = Grader(task, problems[game], self.forks.use_forced).answer(*completion)
            if answer.parsed is not None:
                moves.append((game, answer.parsed, "parsed"))
            elif self.forks.use_forced and answer.forced is not None:
                moves.append((game, answer.forced, "forced"))
        chosen = pd.DataFrame(moves, columns=["game", "move", "basis"])
        return rank_moves(job.table(LEGAL_MOVES)).merge(chosen, on=["game", "move"])

    @cached_property
    def probe_trials(self) -> pd.DataFrame:
        """Whether the probe and each rival get each test example."""
        return self.forks.job.table(PROBE_TRIALS)

    @cached_property
    def removals(self) -> pd.DataFrame | None:
        """Whether each move after a piece's removal is legal without it; None if switched off."""
        job = self.forks.job
        if not job.paths(REMOVALS):
            return None
        return grade_removals(job.table(REMOVALS), job.table(POSITIONS), self.forks.task)

    @cached_property
    def _positions(self) -> pd.DataFrame:
        return self.forks.job.table(POSITIONS).set_index("game")

    @cached_property
    def _boards(self) -> Boards:
        """In the order of `_positions`."""
        return Boards.of(map(game_labels, self._positions["moves"]))

    def _piece_probes(self, negatives: str) -> PieceProbes:
        return PieceProbes.read(self.forks.job.arrays(PROBES), negatives)

    @cached_property
    def has_points(self) -> bool:
        """Whether there are the points and the probes that `points` needs."""
        return self.forks.has_points and bool(self._piece_probes(self.negatives).trained.any())

    @cached_property
    def points(self) -> BoardPoints:
        """The sampled branch points."""
        probes = self._piece_probes(self.negatives)
        return BoardPoints(
            **vars(self.forks.points(self.charge_mode)),
            plies=self._positions["ply"],
            boards=self._boards.of_labels(probes.trained),
            weights=probes.weights,
            labels=pd.DataFrame(PIECE_LABELS).loc[probes.trained].reset_index(drop=True),
        )

    @cached_property
    def picture(self) -> Picture:
        """Their ears and lines."""
        return Picture(self.points, self.ear_regions, self.line_regions)

    @cached_property
    def on_line(self) -> Array:
        """Per point, whether either of its q lies on its line."""
        return np.asarray(self.picture.lines.any(axis=1))

    def accuracy_at_branches(self, negatives: str) -> Estimate:
        """The mean over these probes of their balanced accuracy on the points' greedy y."""
        probes = self._piece_probes(negatives)
        sample, rng = self.forks.draw_sample()
        boards = self._positions.index.get_indexer(pd.Index(sample["problem"]))
        truth = self._boards.on_board[boards][:, probes.trained]
        predicted = probes.predict(self.forks.vectors.y[:, 0])
        return balanced_accuracy(predicted, truth, sample["problem"], rng)
