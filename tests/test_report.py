"""The report in a real browser, on a run with two chess models, parsed moves and mates."""

import json
from pathlib import Path

import chess
import pytest
from browsing import chromium, opened, reload
from conftest import shared_folder
from playwright.sync_api import expect
from written_answers import MARKUP, MATE, UNREADABLE_GAME, run_with_written_answers

from tokengeo.notebook import open_run
from tokengeo.store.files import read_record
from tokengeo.studies.chess import claims as chess_claims
from tokengeo.studies.questions import claims as question_claims
from tokengeo.studies.registry import SECTIONS
from tokengeo.studies.spelling import claims as spelling_claims
from tokengeo.verdicts.claim import Claim, claims_in


@pytest.fixture(scope="module")
def report(finished, tmp_path_factory):
    with shared_folder(tmp_path_factory, "written answers") as folder:
        if not folder.exists():
            run_with_written_answers(finished.clone(folder))
    return folder / "results/tiny/report.html"


@pytest.fixture(scope="module")
def run(report):
    return open_run(report.parent)


@pytest.fixture(scope="module")
def claims(report):
    return json.loads(report.with_name("claims.json").read_text())


@pytest.fixture(scope="module")
def forks(run):
    return run.swaps("llama").query("significant")


@pytest.fixture(scope="module")
def browser(report):
    """After the report, since Snakemake cannot run while Playwright's event loop does."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, report):
    with opened(browser, report) as page:
        yield page


def by_id(page, name):
    return page.locator(f'[id="{name}"]')


def assert_landed_on(page, target):
    """The target starts just below the navigation, which is in view."""
    expect(target).to_be_in_viewport()
    navigation = page.locator("nav").bounding_box()
    assert navigation["y"] == 0
    assert 0 <= target.bounding_box()["y"] - navigation["height"] < 40


def column(page, study, heading):
    headings = page.locator(f"#{study}-table th").all_inner_texts()
    return page.locator(f"#{study}-table td:nth-child({headings.index(heading) + 1})")


def select(page, study, swap):
    page.select_option(f"#{study}-problem", str(swap.problem))
    name = f"{swap.problem}, {swap.step}"
    page.locator(f"#{study}-table").get_by_role("button", name=name, exact=True).first.click()
    expect(page.locator(f"#{study}-swap-title")).to_contain_text(f"step {swap.step}:")


def test_the_page_opens_with_the_models_the_sources_and_a_tally(page, claims):
    expect(page.locator("#overview-chess cite")).to_be_in_viewport()
    for study in SECTIONS:
        overview = page.locator(f"#overview-{study.study}")
        for source in study.sources:
            expect(overview.get_by_role("link", name=source.title)).to_have_attribute(
                "href", source.url
            )
        own = [c for c in claims if c["model"] == "llama" and c["id"][0] == study.claim_letter]
        tally = overview.locator(".tally").first.locator("li")
        shown = {
            line.locator(".outcome").inner_text(): line.locator("a").all_inner_texts()
            for line in tally.all()
        }
        outcomes = {claim["outcome"] for claim in own}
        assert shown == {o: [c["id"] for c in own if c["outcome"] == o] for o in outcomes}
    expect(page.locator("#overview-chess h3")).to_have_text(
        ["llama tiny:llama", "neox tiny:gpt_neox"]
    )


def test_each_claim_shows_its_outcome_its_reason_and_its_bar(page, claims):
    packages = (chess_claims, question_claims, spelling_claims)
    declared = [claim for package in packages for claim in claims_in(package, Claim)]
    assert [c["id"] for c in claims if c["model"] == "llama"] == [claim.id for claim in declared]
    assert list(claims[2]["charge_modes"]) == ["frozen", "varying"]
    tested = {claim.id for claim in declared if not claim.descriptive}
    for claim in claims:
        shown = by_id(page, f"verdict-{claim['model']}-{claim['id']}")
        assert shown.locator(".outcome").inner_text() == claim["outcome"]
        assert claim["reason"] in shown.locator(".reason").inner_text()
        assert bool(claim["bar"]) == (claim["id"] in tested)
        assert claim["bar"] in shown.locator(".bar").inner_text()


def test_tested_controls_are_marked_and_stand_apart_from_those_only_shown(page, claims):
    marks = set()
    for claim in claims:
        shown = by_id(page, f"verdict-{claim['model']}-{claim['id']}")
        tested = [control for control in claim["nulls"] if control["p"] is not None]
        results = shown.locator(".tested .result").all_text_contents()
        assert [text[0] == "✓" for text in results] == [c["p"] <= 0.05 for c in tested]
        marks.update(results)
        untested = {control["name"] for control in claim["nulls"] if control["p"] is None}
        assert untested <= set(shown.locator(".shown th").all_text_contents())
    assert {"✓ beaten", "✗ not beaten"} <= marks


def test_a_term_is_explained_where_it_appears(page):
    for word, meaning in (("holonomy", "tiny rotation"), ("pushback", "first-letter probe")):
        page.get_by_role("button", name=word, exact=True).first.press("Enter")
        expect(page.locator(":popover-open")).to_contain_text(meaning)
        expect(page.locator(":popover-open")).to_be_in_viewport()
        page.keyboard.press("Escape")


def test_a_verdict_links_to_its_figure_and_back_and_each_link_lands(page):
    verdict = by_id(page, "verdict-neox-C4")
    page.locator('.tally a[href="#verdict-neox-C4"]').click()
    assert_landed_on(page, verdict)
    verdict.get_by_role("link", name="ablations").click()
    figure = by_id(page, "figure-models/neox/figures/ablations")
    assert_landed_on(page, figure)
    reload(page)
    assert_landed_on(page, figure)
    figure.get_by_role("link", name="C4").click()
    assert_landed_on(page, verdict)
    for link in page.locator("nav a").all()[1:]:
        link.click()
        assert_landed_on(page, page.locator(link.get_attribute("href")))

    ids = page.eval_on_selector_all("[id]", "all => all.map((each) => each.id)")
    targets = page.eval_on_selector_all('a[href^="#"]', "all => all.map((a) => a.hash.slice(1))")
    assert [target for target in targets if ids.count(target) != 1] == []


def test_every_figure_is_shown_once_with_its_caption_its_data_and_its_pdf(page, report):
    galleries = [gallery for study in SECTIONS for gallery in study.galleries]
    listings = [listing for gallery in galleries for listing in gallery.listings.values()]
    expected = [
        " ".join(listing.caption.split())
        for listing in listings
        for _ in report.parent.glob(listing.png.path.format(model="*"))
    ]
    assert len(expected) > len(listings)
    assert sorted(page.locator("figure .caption").all_inner_texts()) == sorted(expected)
    assert page.locator("figure a[download]").count() == 2 * len(expected)

    path = "models/neox/figures/ablations"
    for label, suffix in (("Data", ".parquet"), ("PDF", ".pdf")):
        with page.expect_download() as download:
            by_id(page, f"figure-{path}").get_by_role("link", name=label).click()
        assert download.value.suggested_filename == f"neox-ablations{suffix}"
        stored = report.parent / (path + suffix)
        assert Path(download.value.path()).read_bytes() == stored.read_bytes()


def test_the_page_says_how_often_the_forced_move_is_the_one_read(page, report):
    agreement = read_record(report.parent / "models/llama/forced_agreement.json")
    row = page.locator("tr", has_text="whose forced move is the same").first
    expect(row).to_contain_text(f"{agreement['agree']} of {agreement['readable']}")


def test_the_table_of_swaps_sorts_and_filters(page, forks):
    expect(page.locator("#chess-count")).to_have_text(f"1 to 10 of {len(forks)}")
    for heading, name in (("Evaluation shift", "evaluation_shift"), ("Blurriness", "blurriness")):
        for is_ascending in (False, True):
            page.locator("#chess-table").get_by_role("button", name=heading).click()
            cells = column(page, "chess", heading).all_inner_texts()
            expected = forks[name].sort_values(ascending=is_ascending).head(10).tolist()
            assert [float(cell.split()[0]) for cell in cells] == pytest.approx(expected, rel=1e-3)
    page.locator("#chess-page-on").click()
    expect(page.locator("#chess-count")).to_contain_text("11 to ")
    page.select_option("#chess-problem", "2")
    names = [f"2, {step}" for step in forks.query("problem == 2")["step"]]
    assert sorted(column(page, "chess", "Game, step").all_inner_texts()) == sorted(names)


def test_the_selection_survives_a_reload_and_is_marked_in_the_plot_and_the_text(page, run):
    swap = run.swaps("neox").query("significant and problem == 2").iloc[-1]
    page.select_option("#chess-model", "neox")
    select(page, "chess", swap)
    assert f"chess.swap=2-{swap.step}" in page.url
    reload(page)
    expect(page.locator("#chess-model")).to_have_value("neox")
    expect(page.locator("#chess-swap-title")).to_be_in_viewport()
    expect(page.locator("#chess-table [aria-current=true] button")).to_have_text(f"2, {swap.step}")
    expect(page.locator("#chess-completion > *").nth(swap.step)).to_have_attribute(
        "aria-current", "true"
    )
    expect(page.locator("#chess-plot .annotation-text")).to_have_text(["greedy q", "branch q"])
    stored = run.table("figures/q_pca3", "neox")
    dots = stored.query(f"game == 2 and step == {swap.step} and charge_mode == 'frozen'")
    pointed_at = page.evaluate("byId('chess-plot').layout.annotations.map((each) => each.x)")
    assert pointed_at == pytest.approx(dots["pc1"].tolist(), rel=1e-3)


def test_every_fork_has_a_visible_token_that_brings_its_branch_into_view(page, forks):
    own = forks.query("problem == 0")
    assert "\n" in set(own["greedy_token"])
    page.select_option("#chess-problem", "0")
    marked = page.locator("#chess-completion .marked")
    expect(marked).to_have_count(len(own))
    for token, swap in zip(marked.all(), own.itertuples(), strict=True):
        expect(token).to_have_text(swap.greedy_token.replace("\n", "↵"))
        token.click()
        expect(page.locator("#chess-swap-title")).to_contain_text(f"step {swap.step}:")
        expect(page.locator("#chess-branch")).to_be_in_viewport(ratio=0.9)
        assert page.locator("#chess-branch").text_content().replace("↵", "") == swap.branch_text
    page.select_option("#chess-view", "diff")
    expect(page.locator("#chess-branch del").last).to_contain_text(MATE)
    assert "otherwise" in "".join(page.locator("#chess-branch ins").all_inner_texts())


def test_a_click_on_a_dot_selects_its_swap_and_markup_stays_text(page):
    page.locator("#chess-plot").scroll_into_view_if_needed()
    dots = page.locator("#chess-plot .scatterlayer .trace", has=page.locator(".point"))
    box = dots.first.locator(".point").first.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=100)
    expect(page.locator("#chess-swap")).to_be_in_viewport()
    page.select_option("#chess-view", "diff")
    for part in ("branch", "completion"):
        expect(page.locator(f"#chess-{part}")).to_contain_text(MARKUP)
    for part in ("table", "plot .legend"):
        expect(page.locator(f"#chess-{part}")).to_contain_text(MARKUP.replace(" ", "␣"))
    assert page.locator("#chess img, #chess b").count() == 0


def test_the_panel_says_whose_score_it_is_and_how_the_moves_were_found(page, forks):
    mate = forks.query("problem == 0 and mate").iloc[0]
    select(page, "chess", mate)
    facts = page.locator("#chess-facts")
    expect(facts.locator("tr", has_text="Move (parsed)")).to_contain_text(MATE)
    scores = facts.locator("tr", has_text="Score for Black").locator("td")
    expect(scores).to_have_text(["Black mates", f"{mate.branch_centipawns:+.0f} centipawns"])
    expect(page.locator("#chess-scores")).to_contain_text("from Black's side")
    assert page.locator("#chess-board .coordinate").all_text_contents() == [*"abcdefgh87654321"]
    # The queen goes from h4 to f2, down and to the left.
    arrow = page.locator("#chess-board .arrow.greedy")
    expect(arrow).to_have_attribute("transform", "translate(7.5 4.5) rotate(135)")
    expect(page.locator("#chess-board .arrow.branch")).to_have_count(1)

    select(page, "chess", forks.query(f"problem == {UNREADABLE_GAME}").iloc[0])
    expect(facts).to_contain_text("Move (forced)")
    expect(page.locator("#chess-basis")).to_contain_text("a cue was appended")


def test_the_panel_keeps_nothing_of_another_charge_mode_game_or_model(page, run, forks):
    swap = forks.query("problem == 2").iloc[0]
    select(page, "chess", swap)
    stored = run.table("figures/q_pca3", "llama").query(f"game == 2 and step == {swap.step}")
    shown = {}
    for mode, rows in stored.groupby("charge_mode"):
        page.select_option("#chess-mode", mode)
        expect(page.locator("#chess-coupling-note")).to_contain_text(mode)
        best = page.locator("#chess-couplings tr").nth(1).locator("td").all_inner_texts()
        shown[mode] = [float(text.split(": ")[1]) for text in best]
        expected = [couplings[0] for couplings in rows["best_couplings"]]
        assert shown[mode] == pytest.approx(expected, rel=1e-3)
    assert shown["frozen"] != shown["varying"]

    page.select_option("#chess-problem", "1")
    expect(page.locator("#chess-swap")).to_be_hidden()
    expect(page.locator("#chess-board .arrow, #chess-board .rank")).to_have_count(0)
    fen = forks.query("problem == 1")["fen"].iloc[0]
    pieces = [chess.Piece.from_symbol(letter) for letter in fen.split()[0] if letter.isalpha()]
    glyphs = [text[0] for text in page.locator("#chess-board .piece").all_text_contents()]
    assert glyphs == [piece.unicode_symbol() for piece in pieces]

    select(page, "chess", swap)
    page.select_option("#chess-model", "neox")
    expect(page.locator("#chess-swap")).to_be_hidden()
    expect(page.locator("#chess-plot .annotation-text")).to_have_count(0)
    expect(page.locator("#chess [data-model]:visible")).to_have_attribute("data-model", "neox")


def test_every_view_draws_and_none_offers_to_upload(page):
    for colour in ("most coupled file", "most coupled piece", "greedy or branch"):
        page.select_option("#chess-colour", colour)
    expect(page.locator("#chess-plot .legendtext")).to_have_text(["branch", "greedy"])

    def buttons():
        return [b.get_attribute("data-title") for b in page.locator("#chess .modebar-btn").all()]

    assert buttons() == ["Zoom", "Pan", "Reset axes"]
    page.select_option("#chess-dimensions", "3")
    expect(page.locator("#chess-plot .gl-container canvas").first).to_be_visible()
    assert buttons() == ["Reset camera to default"]


def test_questions_have_the_explorer_with_curves_flips_and_predictors(page, run):
    texts = run.table("questions/completions/greedy", "llama").set_index("question")["text"]
    for settled in run.table("questions/settled", "llama").itertuples():
        page.select_option("#questions-question", str(settled.question))
        assert page.locator(".completion").text_content() == texts[settled.question]
        expect(page.locator(".outcome-of-curve")).to_contain_text(f"{settled.samples:,} samples")
        expect(page.locator(".answer-curve .marker")).to_have_count(settled.forks)
    swap = run.swaps("llama", "questions").query("significant").iloc[0]
    select(page, "questions", swap)
    prompts = run.table("questions").set_index("question")["prompt"]
    expect(page.locator("#questions-prompt")).to_have_text(prompts[swap.problem])
    predictors = run.table("questions/figures/fork_predictors", "llama")["predictor"]
    expect(page.locator("#questions .predictors tbody th")).to_have_text(predictors.tolist())


def test_the_explorer_works_by_keyboard_at_640_pixels(page):
    page.set_viewport_size({"width": 640, "height": 800})
    page.focus("#chess-table-by-Blurriness")
    page.keyboard.press("Enter")
    expect(page.locator("#chess-table th[aria-sort=descending]")).to_have_text("Blurriness")
    names = column(page, "chess", "Game, step").all_inner_texts()
    for key in ("Tab", "Enter"):  # to the first row
        page.keyboard.press(key)
    expect(page.locator("#chess-swap")).to_be_focused()
    expect(page.locator("#chess-branch")).to_be_in_viewport()
    for key in ("Tab", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator("#chess-diff-key")).to_be_visible()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#chess-table [aria-current=true] button")).to_have_text(names[1])
    page.locator("#chess-completion .marked").first.press("Enter")
    expect(page.locator("#chess-completion .marked").first).to_have_attribute(
        "aria-current", "true"
    )

    page.eval_on_selector_all("details", "all => all.forEach((each) => (each.open = true))")
    page.wait_for_function("document.documentElement.scrollWidth <= 640", timeout=5000)


def test_the_lookup_shows_definitions_spaces_and_the_switch_point(page, report):
    lookup = read_record(report.parent / "models/llama/spelling/lookup.json")
    offered = page.locator("#spelling-defined option").all_inner_texts()[1:]
    assert offered == [text.replace(" ", "␣") for text in lookup["definitions"]]
    page.fill("#spelling-token", " chess")
    expect(page.locator("#spelling-token")).to_have_value("␣chess")
    expect(page.locator("#spelling-note")).to_contain_text("␣chess has definitions")
    definitions = {line[2] for line in lookup["definitions"][" chess"]}
    assert definitions <= set(page.locator("#spelling-lookup td").all_text_contents())

    text, letters = next(
        (text, letters)
        for text, letters in lookup["probe"]["letters"].items()
        if letters[0] == text.strip()[0].upper() != letters[-1]
        and text not in lookup["definitions"]
    )
    k = lookup["probe"]["k"][len(letters) - len(letters.lstrip(letters[0]))]
    page.fill("#spelling-token", text)
    reload(page)
    expect(page.locator("#spelling-note")).to_contain_text("has no definitions")
    expect(page.locator("#spelling-switch")).to_contain_text(f"at k = {k:g}.")
    expect(page.locator("#spelling-lookup b")).to_have_text(f"{k:g} (switch)")
    page.fill("#spelling-token", "constructor")
    expect(page.locator("#spelling-note")).to_contain_text("is not an all-Roman token")
