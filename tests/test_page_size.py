"""The page keeps to its limit in bytes, and says what it leaves out."""

import random
import string
from urllib.parse import unquote

import pytest
from browsing import opened
from hypothesis import given
from hypothesis import strategies as st
from made_up_curves import DECIDED, START, MadeUpCurve
from made_up_page import Question, Swap, write_page
from playwright.sync_api import expect

from tokengeo.report import packing, shelves
from tokengeo.report.packing import fair_choice

LIMIT = 7_000_000  # Plotly and the text leave room for some of the tiny run's figures


@pytest.fixture(scope="module")
def report(finished, tmp_path_factory):
    workspace = finished.clone(tmp_path_factory.mktemp("limited"))
    page = workspace.results / "report.html"
    assert page.stat().st_size > LIMIT
    page.unlink()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packing, "PAGE_BYTES", LIMIT)
        workspace.run("report_page")
    return page


def long_questions(count, tokens, flips):
    """Of words drawn at random, which compress worse than a model's text does."""
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(1, 6))) for _ in range(3000)]

    def text(length):
        return "".join(
            f" {word}" + "." * (rng.random() < 0.05) for word in rng.choices(words, k=length)
        )

    for _ in range(count):
        steps = sorted(rng.sample(range(tokens - 1), flips))
        curve = MadeUpCurve(text(tokens), {0: START, steps[0] + 1: DECIDED}, forks=steps[:3])
        yield Question(curve, tuple(Swap(step, rest=text(tokens - step)) for step in steps))


@given(st.lists(st.lists(st.integers(1, 30), max_size=8), max_size=5), st.integers(0, 300))
def test_a_fair_choice_takes_the_start_of_each_queue_and_wastes_no_room(sizes, room):
    queues = [{(n, i): size for i, size in enumerate(own)} for n, own in enumerate(sizes)]
    chosen = fair_choice(queues, room)
    free = room - sum(chosen.values())
    assert free >= 0
    for queue in queues:
        taken = [key for key in queue if key in chosen]
        assert taken == list(queue)[: len(taken)]
        assert len(taken) == len(queue) or list(queue.values())[len(taken)] > free


def test_long_queues_share_what_a_short_one_leaves():
    queues = [{(name, i): 1 for i in range(n)} for name, n in (("a", 50), ("b", 50), ("c", 2))]
    names = [name for name, _ in fair_choice(queues, 22)]
    assert [names.count(name) for name in "abc"] == [10, 10, 2]


def test_a_shelf_asks_for_no_more_than_it_can_store(monkeypatch):
    monkeypatch.setattr(shelves, "STORED_CHARACTERS", 25)
    entries = iter([(n, "four") for n in range(9)])  # 10 characters each
    assert len(shelves.Shelf.of("", 9, entries).entries) == 2
    assert len(list(entries)) == 6


def test_figures_without_room_are_counted_and_lead_into_the_runs_folder(page, report):
    assert 0.97 * LIMIT < report.stat().st_size <= LIMIT
    figures, pictures = (page.locator(f"figure[id] {x}").count() for x in ("h4", "img"))
    assert 0 < pictures < figures
    notice = page.locator("#left-out")
    expect(notice).to_contain_text(f"The pictures of {figures - pictures} of {figures} figures")
    links = page.locator('figure a:not([href^="#"], [href^="data:"])').evaluate_all(
        "all => all.map((a) => a.getAttribute('href'))"
    )
    assert sum(link.endswith(".png") for link in links) == figures - pictures
    assert all((report.parent / unquote(link)).is_file() for link in links)
    expect(page.locator("#chess-table tbody tr")).to_have_count(10)


def test_curves_and_texts_without_room_are_counted_and_every_flip_is_listed(
    browser, tmp_path, monkeypatch
):
    models = {"m": list(long_questions(8, tokens=1500, flips=2))}
    limit = write_page(tmp_path / "whole", models).stat().st_size - 150_000
    monkeypatch.setattr(packing, "PAGE_BYTES", limit)
    report = write_page(tmp_path / "cut", models)
    assert report.stat().st_size <= limit
    with opened(browser, report) as page:
        curves, notice = (
            page.locator("#questions-question option").count(),
            page.locator("#left-out"),
        )
        assert 0 < curves < 8
        expect(notice).to_contain_text(f"m: the answer curves of {8 - curves} of 8 questions")
        expect(page.locator("#questions-count")).to_contain_text("of 16")
        without_text = 0
        for number in range(8):
            page.select_option("#questions-problem", str(number))
            expect(page.locator("#questions-title")).to_have_text(f"Question {number}")
            without_text += "no room" in page.locator("#questions-completion").inner_text()
        assert 0 < without_text < 8
        expect(notice).to_contain_text(f"the texts of the flips of {without_text} of 8 questions")


@pytest.mark.slow
def test_a_hundred_completions_of_8000_tokens_fit_with_all_their_curves(tmp_path):
    report = write_page(tmp_path, {"m": list(long_questions(100, tokens=8000, flips=14))})
    assert report.stat().st_size < 30e6
    page = report.read_text()
    assert "the texts of the flips of" in page
    assert "the answer curves of" not in page
