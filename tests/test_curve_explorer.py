"""The questions explorer and summary in a real browser, on made-up curves."""

import pytest
from browsing import follow, reload
from made_up_curves import DECIDED, FORK_STEP, MARKUP, START, TEXT, MadeUpCurve
from made_up_page import Question, Swap, write_page
from playwright.sync_api import expect

from tokengeo.store.files import read_record

MANY = {str(number): 0.01 for number in range(100, 148)} | {"12": 0.32, None: 0.2}
LONG = MadeUpCurve(f"{TEXT} " * 20, {0: MANY, 301: START, 501: DECIDED}, forks=(0, 300, 500))
MODELS = {
    "tokens": [
        Question(
            MadeUpCurve(levels={0: DECIDED}, forks=()),
            swaps=(Swap(2), Swap(3), Swap(4, flips=False), Swap(5, flips=None)),
            unconfirmed={2: {}, 3: {"samples": 0}, 4: {"differs_in_answering": True}},
        ),
        Question(MadeUpCurve(), swaps=(Swap(FORK_STEP),)),
        # The flip is to another token than the one that is confirmed there.
        Question(LONG, swaps=(Swap(300, token=5), Swap(500, flips=False))),
        Question(MadeUpCurve(), has_curve=False),
    ],
    "sentences": [
        Question(MadeUpCurve(by_sentence=True, forks=(7,))),
        Question(MadeUpCurve(by_sentence=True, forks=(), detectable_size=None)),
    ],
    "unsampled": [Question(MadeUpCurve(), swaps=(Swap(FORK_STEP),), has_curve=False)],
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return write_page(tmp_path_factory.mktemp("made_up"), MODELS)


def cells(table):
    return [row.locator("th, td").all_inner_texts() for row in table.locator("tr").all()]


def test_the_summary_counts_forks_and_confirms_a_flip_by_its_own_token(report):
    summary = read_record(report.parent / "models/tokens/questions/summary.json")
    early, late = 15 / MadeUpCurve().length, 501 / LONG.length
    assert summary["curves"] == {
        "curves": 3,
        "with_a_fork": 2,
        "forks": 4,
        "median_size": 0.81,
        "detectable_size": 0.35,
        "only_in_answering": 1,
        "answered": 3,
        "settled_from_the_start": 1,
        "settled_quartiles": pytest.approx([early + (late - early) * n / 4 for n in (1, 2, 3)]),
        "samples": 720,
        "tokens": 14400,
    }
    assert summary["flips"] == {
        "questions": 3,
        "transitions": {"right to wrong": 4},
        "sampled": 2,
        "confirmed": 1,
        "others_sampled": 2,
        "others_confirmed": 1,
    }


def test_the_page_leads_with_curves_and_forks_and_then_has_flips(page):
    expect(page.locator("#found-questions li").first).to_contain_text(
        "2 of 3 questions have a fork. 1 of 3 answers are settled from the start."
    )
    expect(page.locator("#about-questions")).to_contain_text(
        "sampled for 3 of 4 questions. Of 7 swaps, 4 are flips."
    )
    expect(page.locator("#left-out")).to_have_count(0)
    assert ["With a fork, of those", "2 of 3 (66.7%)"] in cells(page.locator(".curve-counts").first)
    confirmed = ["Flips that sampling confirms", "1 of the 2 that were sampled"]
    assert confirmed in cells(page.locator(".flip-counts").first)

    expect(page.locator("#questions-question")).to_have_value("1")  # the first has no fork
    expect(page.locator(".coverage:visible")).to_contain_text("3 of the 4 questions were sampled")
    assert page.locator(".completion").text_content() == TEXT
    parts = (".chart", ".completion", "#questions-plot")
    tops = [page.locator(part).bounding_box()["y"] for part in parts]
    assert tops == sorted(tops)
    chart, marker = (page.locator(part).bounding_box() for part in (".chart > svg", ".marker"))
    place = (marker["x"] + marker["width"] / 2 - chart["x"]) / chart["width"]
    assert place == pytest.approx(FORK_STEP / MadeUpCurve().length, abs=0.002)


@pytest.mark.parametrize("mark", [".marker", ".completion span[data-fork]", ".forks tbody tr"])
def test_a_click_on_a_fork_shows_its_size_and_samples_from_both_sides(page, mark):
    page.locator(mark).click()
    fork = page.locator("#questions-fork")
    expect(fork.locator(".size")).to_be_in_viewport()
    expect(fork).to_contain_text("Size 0.81 (95% interval 0.62 to 0.93).")
    expect(fork).to_contain_text("0.95 on the completion's side, and 0.10 on the other")
    assert cells(fork.locator("table")) == [
        ["Answer", "After ␣multiply", "After ␣add instead"],
        ["7", "1 of 5", "4 of 6"],
        ["12", "4 of 5", "0 of 6"],
        [MARKUP, "0 of 5", "1 of 6"],
        ["no answer", "0 of 5", "1 of 6"],
    ]
    starts = [text.split(":")[0] for text in fork.locator("figure .text").all_inner_texts()]
    assert starts == ["taken 1", "taken 0", "taken 2", "other 0", "other 1", "other 3"]
    expect(fork.locator("figcaption").first).to_have_text("12, right")
    assert page.locator("#questions img").count() == 0


def test_it_works_by_keyboard_at_640_pixels_and_survives_a_reload(page):
    page.set_viewport_size({"width": 640, "height": 800})
    page.locator("#questions-question").press("ArrowDown")
    expect(page.locator(".key li")).to_have_count(4)
    expect(page.locator(".key")).to_contain_text("other (48 answers)")
    page.focus(".completion")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#questions-fork")).to_be_focused()
    expect(page.locator("#questions-fork-title")).to_have_text("Fork 1, at step 0")
    expect(page.locator("#questions-fork .clipped").first).to_contain_text("characters left out")
    page.wait_for_function("document.documentElement.scrollWidth <= 640", timeout=5000)
    reload(page)
    expect(page.locator("#questions-fork-title")).to_be_in_viewport()
    for _ in range(3):  # one more than there are
        page.locator("#questions-fork-on").press("Enter")
    expect(page.locator("#questions-fork-title")).to_have_text("Fork 3, at step 500")
    expect(page.locator(".marker[aria-current=true]")).to_have_attribute("data-fork", "500")


def test_a_click_on_the_chart_finds_that_place_in_the_text(page):
    def selected_at(share):
        chart = page.locator(".chart > svg")
        chart.click(position={"x": share * chart.bounding_box()["width"], "y": 150})
        return page.evaluate("String(getSelection())")

    assert selected_at((FORK_STEP + 0.5) / MadeUpCurve().length) == " multiply"
    page.select_option("#questions-question", "2")
    assert selected_at(0.905).strip() in LONG.between(
        int(0.9 * LONG.length), int(0.92 * LONG.length)
    )
    top = page.evaluate("getSelection().getRangeAt(0).getBoundingClientRect().top")
    box = page.locator(".completion").bounding_box()
    assert box["y"] < top < box["y"] + box["height"]


def test_a_question_with_no_fork_says_what_would_have_been_found(page):
    page.click(".marker")
    page.select_option("#questions-question", "0")
    expect(page.locator("#questions-fork")).to_be_hidden()
    expect(page.locator(".no-fork")).to_contain_text("size 0.35 or more")
    expect(page.locator("#questions-answering")).to_contain_text("At step 4 the sides differ only")


def test_a_flip_is_a_fork_only_if_confirmed_and_then_leads_to_its_samples(page):
    table = page.locator("#questions-table")
    assert [[row[0], *row[3:6]] for row in cells(table)[1:]] == [
        ["0, 2", "right to wrong", "not confirmed", "0.10"],
        ["0, 3", "right to wrong", "not sampled", ""],
        ["1, 14", "right to wrong", "fork", "0.81"],
        ["2, 300", "right to wrong", "not sampled", ""],
        ["2, 500", "no flip", "fork", "0.81"],
    ]
    table.get_by_role("button", name="2, 500").click()
    page.get_by_role("button", name="Show its samples").click()
    expect(page.locator("#questions-question")).to_have_value("2")
    expect(page.locator("#questions-fork-title")).to_have_text("Fork 3, at step 500")
    expect(page.locator("#questions-fork-title")).to_be_in_viewport()


def test_each_model_shows_only_what_it_has(page):
    page.click(".marker")
    page.select_option("#questions-model", "sentences")
    expect(page.locator("#questions-question")).to_have_value("1")
    expect(page.locator("#questions-fork")).to_be_hidden()
    expect(page.locator(".no-fork")).to_contain_text("too few")
    expect(page.locator("#questions-swaps")).to_be_hidden()
    expect(page.locator(".no-flips:visible")).to_contain_text("No swap was tried")
    page.select_option("#questions-question", "0")
    page.click(".marker")
    sides = page.locator("#questions-fork h5")
    expect(sides).to_have_text(["After this sentence", "Sampled afresh in its place"])
    expect(page.locator("#questions-fork figure")).to_have_count(6)

    page.select_option("#questions-model", "unsampled")
    expect(page.locator(".coverage:visible")).to_contain_text("Sampling is off")
    expect(page.locator("#questions-curves")).to_be_hidden()
    expect(page.locator("#questions-table tbody tr")).to_contain_text(["not sampled"])
    expect(page.locator("#questions-plot .point")).to_have_count(2)


def test_back_leaves_a_fork_for_its_curve_and_a_missing_fork_is_named(page):
    page.click(".marker")
    expect(page.locator("#questions-fork")).to_be_focused()
    page.evaluate("history.back()")
    expect(page.locator(".chart")).to_be_in_viewport()
    follow(page, "?questions.question=1&questions.fork=3")
    expect(page.locator("#missing")).to_contain_text("the fork 3")
    expect(page.locator("#questions-fork")).to_be_hidden()
