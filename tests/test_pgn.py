import bz2
import gzip
import io
import lzma
from itertools import islice

import chess.pgn
import pytest
from hypothesis import given
from hypothesis import strategies as st
from xopen import zstd

from tokengeo.errors import UserError
from tokengeo.games import read_pgn
from tokengeo.store.tables import read_table, read_tables
from tokengeo.studies.chess.games import supply
from tokengeo.studies.chess.games.notation import to_uci
from tokengeo.studies.chess.games.pgn_text import MAX_GAME_CHARACTERS, MAX_NESTING
from tokengeo.studies.chess.games.pool import select_pool
from tokengeo.studies.chess.games.random_games import probe_game
from tokengeo.studies.chess.own_games import pgn_files

CASTLED = "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 e1g1"
ANNOTATED = """[Event "Réti \\"memorial\\" [2]"]

[Result "1-0"]

{ an opening (of sorts) } 1. e4 { [%clk 0:03:00]

1-0 is likely } 1... e5!? (1... c5 2. Nf3 (2. c3 *) { a ) } d6) 2.Nf3 $1 Nc6 ; 3. d4 {
% 3. d3
3. Bc4 +/- 3. ... Bc5?! 4. 0-0 ± 1-0

"""


def saved(folder, data, name="my games.pgn"):
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder / name


def moves(path):
    return [to_uci(board) for board in read_pgn(path)]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "latin-1"])
def test_files_as_people_have_them(tmp_path, encoding, newline, pack):
    text = (ANNOTATED + "1. d4 d5 ½-½").replace("\n", newline)
    assert moves(saved(tmp_path, pack(text.encode(encoding)))) == [CASTLED, "d2d4 d7d5"]


def test_joined_files_may_differ_in_encoding(tmp_path):
    parts = [b"{%b}" % (b"x" * 200_000), "1. e4 ½-½\n".encode("cp1252"), "1. ♘f3 ½-½".encode()]
    assert moves(saved(tmp_path, b"".join(parts))) == ["e2e4", "g1f3"]


def test_a_dump_of_lichess_opens_with_a_skippable_frame(tmp_path):
    data = b"\x50\x2a\x4d\x18\x04\0\0\0size" + zstd.compress(b"1. e4 *")
    assert moves(saved(tmp_path, data, "dump.pgn.zst")) == ["e2e4"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1. e4 e5\n\n1. d4 d5\n", ["e2e4 e7e5", "d2d4 d7d5"]),
        ("1. e4\n\n\ne5 2. Nf3 *", ["e2e4 e7e5 g1f3"]),
        ("e4 e5 ♘f3", ["e2e4 e7e5 g1f3"]),
        ('My games\n\n[Event "a"] 1.e4 e5\n\ufeff[Event "b"]\n1.d4 *\n\x1a', ["e2e4 e7e5", "d2d4"]),
        ("1. e4 a6 2. e5 d5 3. exd6 e.p. N 0-1", ["e2e4 a7a6 e4e5 d7d5 e5d6"]),
        ("1. e4 e5 2. Nf3 1 - 0 1. d4 0:1 1. c4 ½ - ½", ["e2e4 e7e5 g1f3", "d2d4", "c2c4"]),
        ("1. e4 d5 2. e×d5 +− 1—0", ["e2e4 d7d5 e4d5"]),
        (f'[Variant "Standard"]\n[FEN "{chess.STARTING_FEN}"]\n1. e4', ["e2e4"]),
    ],
)
def test_loose_layouts(tmp_path, text, expected):
    assert moves(saved(tmp_path, text)) == expected


@pytest.mark.parametrize(
    ("result", "ending", "last_move"),
    [
        ("0-0", "0-0", "f8c5"),
        ("0-0", "{both absent} 0–0 {so ruled}", "f8c5"),
        ("0-0", "4. d3 Nf6 5. a3 0-0", "a2a3"),
        ("0-0", "4. 0-0 0-0", "e1g1"),
        ("0-0", "4. 0-0", "e1g1"),
        ("0-0", "4. d3 Nf6 5. a3 0-0 *", "e8g8"),
        ("1-0", "4. d3 Nf6 5. a3 0-0", "e8g8"),
        ("--", "--", "f8c5"),
        ("1/2-0", "1/2-0", "f8c5"),
    ],
)
def test_the_tag_tells_a_result_from_a_move(tmp_path, result, ending, last_move):
    game = f'[Result "{result}"]\n1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 {ending}\n\n[Event "b"]\n1. d4 *'
    first, second = moves(saved(tmp_path, game))
    assert (first.split()[-1], second) == (last_move, "d2d4")


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize(
    "tags",
    [
        '[Source "a"]\n[Source "b"]',
        '[White-Team "a"]\n[Black Elo "1800"]\n[Réf.2 "b"]',
        "[Site “Oslo”]",
        "[Round 1]\n[Site 'Oslo']",
        '[Site "Oslo"',
    ],
)
def test_odd_tags_neither_split_a_game_nor_hide_its_variant(tmp_path, tags, gap):
    text = f'[Event "a"]\n[Variant "Horde"]\n{tags}\n1. c4 *\n[Event "b"]\n{tags}\n1. d4 *'
    games = read_pgn(saved(tmp_path, text.replace("\n", gap)))
    assert [to_uci(board) for board in games] == ["d2d4"]
    assert [(skip.game, skip.reason) for skip in games.skipped] == [(1, "variant")]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_a_word_processors_punctuation(tmp_path, encoding):
    text = "[Event “a”]\n1.\xa0e4 1… e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O–O +– 1–0\n1. d4 ½—½"
    games = read_pgn(saved(tmp_path, text.encode(encoding)))
    assert ([to_uci(board) for board in games], games.skipped) == ([CASTLED, "d2d4"], [])


@pytest.mark.parametrize(
    ("game", "reason"),
    [
        ('[Variant "Atomic"]\n1. d4 *', "variant"),
        ('[FEN "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1"]\n1. e3 *', "set-up position"),
        ("12. Nf3 Nf6 *", "set-up position"),
        ("1. d4 -- 2. c4 *", "null move"),
        ("1. d4 d5 2. Ke3 e6 *", "illegal move"),
        ("1. d4 d5 2. Sf3 e6 *", "illegal move"),
        ("1. d4 d5 2. oops *", "illegal move"),
        ("1. e4 {again} e5 0-1", "duplicate"),
        ('[Event "forfeit"]\n1-0', "no moves"),
        ('[Event "only a header"]\n[Variant "Atomic"]', "variant"),
        ('[Variant "Atomic"]\n[Variant "Standard"]\n1. d4 *', "malformed"),
        ("1. d4 d5\n[oops]\n2. c4 *", "illegal move"),
        ("1. d4 { never closed d5 *", "malformed"),
        ("1. d4 (1. c4 d5 *", "malformed"),
    ],
)
def test_a_bad_game_is_counted_and_costs_no_other(tmp_path, caplog, game, reason):
    games = read_pgn(saved(tmp_path, f'1. e4 e5 *\n\n{game}\n\n[Event "c"]\n1. c4 {{x}} *'))
    assert [to_uci(board) for board in games] == ["e2e4 e7e5", "c2c4"]
    assert [(skip.game, skip.reason) for skip in games.skipped] == [(2, reason)]
    assert f"game 2, {reason}" in caplog.text


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "no usable game. It holds no PGN moves"),
        ("1. e5 *", "no usable game. Skipped: illegal move 1"),
        (gzip.compress(b"1. e4 e5 " * 99)[:-12], "damaged or cut short"),
        ("1. e4 " + "(" * (MAX_NESTING + 1), "nested over"),
        ("1. e4 {" + "x\n" * (MAX_GAME_CHARACTERS), "characters long"),
        ("[" * (MAX_GAME_CHARACTERS + 1), "characters long"),
    ],
    ids=range(6),
)
def test_a_bad_file_says_why(tmp_path, data, message):
    with pytest.raises(UserError, match=message):
        moves(saved(tmp_path, data))


def test_reading_stops_at_the_games_taken(tmp_path):
    text = "".join(f"1. e4 e5 {{{number**9}}} *\n" for number in range(100_000))
    path = saved(tmp_path, zstd.compress(text.encode())[:-1000])
    assert len(list(islice(read_pgn(path), 1))) == 1


@given(number=st.integers(0, 10**6))
def test_what_python_chess_writes_is_read_back(tmp_path_factory, number):
    board = probe_game(0, number, 160)
    path = saved(tmp_path_factory.getbasetemp(), str(chess.pgn.Game.from_board(board)))
    assert moves(path) == [to_uci(board)]


@pytest.mark.parametrize(
    "name", ["lichess_100_games", "lichess_clk_eval_1", "kasparov-deep-blue-1997"]
)
def test_real_files_agree_with_python_chess(shared_data, name):
    path = shared_data / f"pgn/{name}.pgn"
    text = io.StringIO(path.read_text())
    expected = [
        to_uci(game.end().board()) for game in iter(lambda: chess.pgn.read_game(text), None)
    ]
    assert moves(path) == list(dict.fromkeys(filter(None, expected))) != []


def own_games(folder, count):
    games = (chess.pgn.Game.from_board(probe_game(1, number, 16)) for number in range(count))
    return saved(folder, "1. e5 *\n\n" + "\n\n".join(map(str, games)))


def test_a_file_that_serves_both_is_divided(tmp_path):
    path = str(own_games(tmp_path, 29))
    files = pgn_files([path], [path])
    probes, skipped = supply.probe_games(0, 99, 16, files)
    positions = supply.branch_games(0, 0, 10, 8, 12, files).moves
    assert (len(probes), skipped[0].game) == (19, 1)
    assert not any(game.startswith(position) for game in probes for position in positions)
    assert supply.branch_games(0, 4, 6, 8, 12, files).moves == positions[4:6]
    with pytest.raises(UserError, match="gives 10 positions"):
        supply.branch_games(0, 0, 11, 8, 12, files)


def test_a_shared_opening_enters_the_pool_once():
    games = [f"{CASTLED} {last}" for last in ("g8f6", "d7d6", "a7a6", "h7h6", "d8e7", "g8e7")]
    rows = select_pool(games, {"train": 3, "test": 3}, 1, 0).rows
    prompts = [tuple(games[game].split()[:ply]) for game, ply in rows[["game", "ply"]].to_numpy()]
    assert len(prompts) == len(set(prompts)) > len(games)


def test_own_games_reach_the_workflow_and_an_edit_reruns_them(fresh):
    path = own_games(fresh.folder, 30)
    changes = {"games": {"pgn": path.name}, "branching": {"pgn": [path.name]}}
    fresh.run("probe_games", "branch_games", changes=changes)
    assert "probe_games" not in fresh.survey(changes)
    positions = read_tables(sorted(fresh.results.glob("games/branch/*")))["moves"]
    assert all(any(game.startswith(position) for game in moves(path)) for position in positions)
    assert read_table(fresh.results / "games/skipped/probe.parquet")["game"].tolist() == [1]
    own_games(fresh.folder, 31)
    assert "probe_games" in fresh.survey(changes)
