"""A model with random weights knows no chess, so no claim may hold for it."""

import pytest

from tokengeo.store.files import read_record

SIXTY_GAMES = {
    "seed": 3,
    "models": {"llama": {"layer": 2}, "neox": {"studies": ["spelling"]}},
    "games": {"count": 300, "plies": 24},
    "probe_set": {"games_per_label": 60},
    "branching": {"positions": 60, "positions_per_shard": 60},
}


@pytest.mark.slow
def test_no_chess_claim_holds_on_sixty_games(fresh):
    fresh.run("judge_chess", changes=SIXTY_GAMES)
    claims = read_record(fresh.results / "models/llama/claims.json")["claims"]
    tested = {claim["id"] for claim in claims if claim["pattern_appears"] is not None}
    assert {"C2", "C4", "C11", "C12", "C14"} <= tested
    assert [c["reason"] for c in claims if c["outcome"] in ("holds", "real but small")] == []
