"""The report in real browsers, on a run with two models, all studies, parsed moves and mates."""

import json
import re
from pathlib import Path

import chess
import pytest
from browsing import follow, reload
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
    expect(page.locator(f"#{study}-title")).to_contain_text(f" {swap.problem}")
    name = f"{swap.problem}, {swap.step}"
    page.locator(f"#{study}-table").get_by_role("button", name=name, exact=True).first.click()
    expect(page.locator(f"#{study}-title")).to_contain_text(f"step {swap.step}:")


def bottom(part):
    box = part.bounding_box()
    return box["y"] + box["height"]


def centre(part):
    box = part.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def assert_wholly_visible(page, part):
    """Within the window, and not behind the navigation."""
    expect(part).to_be_in_viewport(ratio=0.97)
    assert part.bounding_box()["y"] >= bottom(page.locator("nav"))


def test_the_first_screen_says_what_was_found_on_what_and_when(page, report, run, claims):
    provenance = read_record(report.with_name("provenance.json"))
    assert re.fullmatch(r"20\d\d-\d\d-\d\d", provenance["date"])
    expect(page.locator("time")).to_have_text(provenance["date"])
    for study in SECTIONS:
        assert_wholly_visible(page, page.locator(f"#found-{study.study}"))
        expect(page.locator(f"#found-{study.study}")).to_contain_text(study.source.models)
        source = page.locator(f"#about-{study.study}").get_by_role("link", name=study.source.title)
        expect(source).to_have_attribute("href", study.source.url)

    found = page.locator("#found-chess")
    for model, line in zip(("llama", "neox"), found.locator("li").all(), strict=True):
        size = provenance["models"][model]["description"]["parameters"]
        flips = run.swaps(model)["significant"]
        assert "holds" not in {claim["outcome"] for claim in claims if claim["model"] == model}
        expect(line).to_contain_text(f"{model} ({size:,} parameters). No claim about chess holds")
        expect(line).to_contain_text(f"changed its move in {flips.sum()} of {flips.count()} tries")
    expect(found).to_contain_text("positions from the games in games.pgn")
    expect(found.locator("summary")).to_contain_text("think step by step and find the best move")
    first_question = run.table("questions")["prompt"].iloc[0]
    expect(page.locator("#found-questions summary")).to_contain_text(first_question)


def test_one_grid_has_every_claims_wording_and_each_models_outcome(page, claims):
    shown = []
    for group in page.locator("table.grid tbody").all():
        (_, *models), *rows = group.locator("tr").evaluate_all(
            "rows => rows.map((row) => [...row.cells].map((cell) => cell.innerText))"
        )
        for name, wording, *cells in rows:
            shown += [(name, wording, *each) for each in zip(models, cells, strict=True)]
    assert sorted(shown) == sorted(
        (c["id"], c["claim"], c["model"], c["outcome"] + "†" * bool(c["flags"])) for c in claims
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


@pytest.mark.parametrize("size", [(1280, 720), (640, 500)])
def test_a_term_and_the_terms_within_it_open_below_their_sentences(page, size):
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    sentence, pop_up = page.locator("#about-chess p").first, page.locator("#definitions")
    term = sentence.get_by_role("link", name="holonomy")
    for edge in ("start", "end"):  # of the window
        sentence.evaluate(f"(each) => each.scrollIntoView({{block: '{edge}'}})")
        term.press("Enter")
        expect(pop_up.locator("b")).to_have_text(["holonomy."])
        pop_up.get_by_role("link", name="embeddings").click()
        pop_up.get_by_role("link", name="hidden state").click()
        expect(pop_up.locator("b")).to_have_text(["holonomy.", "hidden state."])
        expect(pop_up.locator("b").last).to_be_in_viewport()
        for part in (sentence, pop_up):
            assert_wholly_visible(page, part)
        assert pop_up.bounding_box()["y"] >= bottom(sentence)
        page.keyboard.press("Escape")
        expect(pop_up).to_be_hidden()
        expect(term).to_be_focused()


def test_no_text_opens_a_term_of_another_study(page):
    def topics(parts):
        links = page.locator(parts).locator("a.term")
        return {to.split("-")[1] for to in links.evaluate_all("all => all.map((a) => a.hash)")}

    spelling = '#spelling, [id^="verdict-llama-S"], figure[id*="/spelling/"]'
    assert topics(spelling) == {"models", "spelling", "verdicts"}
    of_chess = '#chess, [id^="verdict-neox"], figure[id*="/neox/"]'
    assert topics(of_chess) == {"models", "swaps", "geometry", "chess", "verdicts"}


def test_a_verdict_links_to_its_figure_and_back_and_each_link_lands(page):
    verdict = by_id(page, "verdict-neox-C4")
    page.locator('.grid a[href="#verdict-neox-C4"]').click()
    assert_landed_on(page, verdict)
    verdict.locator('.links a[href$="/ablations"]').click()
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


def test_every_figure_is_shown_once_with_its_title_model_caption_data_and_pdf(page, report):
    galleries = [gallery for study in SECTIONS for gallery in study.galleries]
    listings = [listing for gallery in galleries for listing in gallery.listings.values()]
    expected = [
        (f"{listing.title} {model}".strip(), " ".join(listing.caption.split()))
        for listing in listings
        for model in (("llama", "neox") if "{model}" in listing.png.path else ("",))
        if (report.parent / listing.png.path.format(model=model)).exists()
    ]
    assert len(expected) > len(listings)
    titles, captions = (page.locator(f"figure {x}").all_inner_texts() for x in ("h4", ".caption"))
    assert sorted(zip(titles, captions, strict=True)) == sorted(expected)
    assert page.locator("figure a[download]").count() == 2 * len(expected)

    path = "models/neox/figures/ablations"
    for label, suffix in (("Data", ".parquet"), ("PDF", ".pdf")):
        with page.expect_download() as download:
            by_id(page, f"figure-{path}").get_by_role("link", name=label).click()
        assert download.value.suggested_filename == f"neox-ablations{suffix}"
        stored = report.parent / (path + suffix)
        assert Path(download.value.path()).read_bytes() == stored.read_bytes()


def test_a_figure_can_be_enlarged(page):
    page.set_viewport_size({"width": 640, "height": 800})
    picture = by_id(page, "figure-models/neox/figures/ablations").locator("img")
    large = page.locator("#enlarged img")
    for close in (lambda: page.keyboard.press("Escape"), page.locator("#enlarged button").click):
        picture.click()
        expect(large).to_be_in_viewport()
        assert large.get_attribute("src") == picture.get_attribute("src")
        assert large.bounding_box()["width"] >= 2 * picture.bounding_box()["width"]
        close()
        expect(large).to_be_hidden()


def test_the_page_says_how_often_the_forced_move_is_the_one_read(page, report):
    agreement = read_record(report.parent / "models/llama/forced_agreement.json")
    row = page.locator("tr", has_text="whose forced move is the same").first
    expect(row).to_contain_text(f"{agreement['agree']} of {agreement['readable']}")


def test_the_table_of_swaps_sorts_and_filters(page, forks):
    expect(page.locator("#chess-count")).to_have_text(f"1 to 10 of {len(forks)}")
    for heading, name in (("Evaluation shift", "evaluation_shift"), ("Blurriness", "blurriness")):
        for is_ascending in (False, True):
            page.locator("#chess-table").get_by_role("button", name=heading).click()
            order = "ascending" if is_ascending else "descending"
            expect(page.locator(f"#chess-table th[aria-sort={order}]")).to_have_text(heading)
            cells = column(page, "chess", heading).all_inner_texts()
            expected = forks[name].sort_values(ascending=is_ascending).head(10).tolist()
            assert [float(cell.split()[0]) for cell in cells] == pytest.approx(expected, rel=1e-3)
    page.locator("#chess-page-on").click()
    expect(page.locator("#chess-count")).to_contain_text("11 to ")
    page.select_option("#chess-problem", "2")
    names = [f"2, {step}" for step in forks.query("problem == 2")["step"]]
    expect(page.locator("#chess-count")).to_contain_text(f"of {len(names)}")
    assert sorted(column(page, "chess", "Game, step").all_inner_texts()) == sorted(names)


def test_the_selection_survives_a_reload_and_is_marked_in_the_plot_and_the_text(page, run):
    swap = run.swaps("neox").query("significant and problem == 2").iloc[-1]
    page.select_option("#chess-model", "neox")
    expect(page.locator("#chess [data-model]:visible")).to_have_attribute("data-model", "neox")
    select(page, "chess", swap)
    assert f"chess.swap=2-{swap.step}" in page.url
    reload(page)
    expect(page.locator("#chess-model")).to_have_value("neox")
    expect(page.locator("#chess-title")).to_be_in_viewport()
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
        expect(page.locator("#chess-title")).to_contain_text(f"step {swap.step}:")
        expect(page.locator("#chess-branch")).to_be_in_viewport(ratio=0.9)
        assert page.locator("#chess-branch").text_content().replace("↵", "") == swap.branch_text
    page.select_option("#chess-view", "diff")
    expect(page.locator("#chess-branch del").last).to_contain_text(MATE)
    assert "otherwise" in "".join(page.locator("#chess-branch ins").all_inner_texts())


@pytest.mark.parametrize("size", [(1280, 720), (640, 600)])
def test_a_chosen_swap_has_its_token_board_and_scores_in_view_together(page, size):
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    rows, tokens = page.locator("#chess-table tbody tr"), page.locator("#chess-completion .marked")
    for choice in (rows.nth(0), rows.nth(9), tokens.first, rows.nth(4), tokens.last):
        choice.locator("td").first.click() if choice.locator("td").count() else choice.click()
        expect(choice).to_have_attribute("aria-current", "true")
        expect(page.locator("#chess-panel")).to_be_focused()
        for part in ("#chess-board", "#chess-facts", "#chess-completion"):
            assert_wholly_visible(page, page.locator(part))
        expect(page.locator("#chess-completion [aria-current=true]")).to_be_in_viewport()
        expect(page.locator("#chess-facts")).to_contain_text("Score for Black")


def test_next_swap_stays_under_the_pointer(page, forks):
    page.set_viewport_size({"width": 640, "height": 800})
    # Or the browser might make up for a table whose height changes, as not all browsers do.
    page.add_style_tag(content="* { overflow-anchor: none }")
    page.locator("#chess-table tbody button").first.click()
    expect(page.locator("#chess-panel")).to_be_focused()
    button = page.locator("#chess-swap-on")
    place, heights = centre(button), set()
    for swap in forks.iloc[1:].itertuples():
        page.mouse.click(*place)
        title = f"Game {swap.problem}, the swap at step {swap.step}:"
        expect(page.locator("#chess-title")).to_contain_text(title)
        assert centre(button) == pytest.approx(place, abs=1.5)
        heights.add(page.locator("#chess-table").bounding_box()["height"])
    assert max(heights) - min(heights) > button.bounding_box()["height"]


def test_back_returns_to_the_table_as_it_was_left(page):
    page.set_viewport_size({"width": 640, "height": 600})
    page.locator("#chess-table").get_by_role("button", name="Blurriness").click()
    expect(page.locator("#chess-table th[aria-sort=descending]")).to_have_text("Blurriness")
    page.click("#chess-page-on")
    names = page.locator("#chess-table tbody button")
    listed = names.all_inner_texts()
    names.first.click()
    expect(page.locator("#chess-panel")).to_be_focused()
    page.click("#chess-swap-on")
    expect(page.locator("#chess-table [aria-current=true] button")).to_have_text(listed[1])
    expect(names.first).not_to_be_in_viewport()
    page.evaluate("history.back()")
    expect(page.locator("#chess-table [aria-current=true] button")).to_have_text(listed[0])
    expect(names.first).to_be_in_viewport()
    expect(names).to_have_text(listed)


@pytest.mark.parametrize(
    ("address", "named"),
    [
        ("?chess.swap=2-999#chess-panel", "swap 2-999 in the chess study"),
        ("?chess.model=<b>gone</b>&chess.swap=2-{step}", "model <b>gone</b> in the chess study"),
        ("?questions.question=77&questions.fork=1", "question 77 in the questions study"),
    ],
)
def test_a_link_to_what_the_page_does_not_have_says_so(page, forks, address, named):
    notice = page.locator("#missing")
    expect(notice).to_be_hidden()
    follow(page, address.format(step=forks.query("problem == 2")["step"].iloc[0]))
    expect(notice).to_contain_text(f"{named}, which this page does not have")
    expect(notice).to_be_in_viewport()
    expect(page.locator("#chess-swap")).to_be_hidden()
    page.locator("#chess-table tbody button").first.click()
    expect(page.locator("#chess-swap")).to_be_visible()
    expect(notice).to_be_hidden()


def test_in_three_dimensions_a_drag_from_a_dot_rotates_and_only_a_click_selects(page, forks):
    swap = forks.iloc[0]
    follow(page, f"?chess.dimensions=3&chess.swap={swap.problem}-{swap.step}#chess-swaps")
    page.locator("#chess-plot").scroll_into_view_if_needed()
    page.evaluate("byId('chess-plot').on('plotly_click', () => (window.pressed = true)) && 0")

    def press_the_marked_dot():
        """Its label's arrow ends on it."""
        arrow = page.locator("#chess-plot .annotation-arrow-g > path").first
        tip = arrow.evaluate(
            """(path) => {
              const {x, y} = path.getPointAtLength(path.getTotalLength());
              const onScreen = new DOMPoint(x, y).matrixTransform(path.getScreenCTM());
              return [onScreen.x, onScreen.y];
            }"""
        )
        page.mouse.move(*tip, steps=3)
        page.evaluate("window.pressed = false")
        page.mouse.down()
        page.wait_for_function("() => window.pressed", timeout=20_000)
        return tip

    camera = "JSON.stringify(byId('chess-plot')._fullLayout.scene._scene.getCamera().eye)"
    before, entries = page.evaluate(camera), page.evaluate("history.length")
    x, y = press_the_marked_dot()
    page.mouse.move(x + 60, y + 20, steps=4)
    page.mouse.up()
    page.wait_for_function(f"(before) => {camera} !== before", arg=before)
    assert page.evaluate("history.length") == entries
    expect(page.locator("#chess-panel")).not_to_be_focused()

    reload(page)
    page.locator("#chess-plot").scroll_into_view_if_needed()
    page.evaluate("byId('chess-plot').on('plotly_click', () => (window.pressed = true)) && 0")
    press_the_marked_dot()
    page.mouse.up()
    expect(page.locator("#chess-panel")).to_be_focused()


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
    expect(page.locator("#chess-panel")).to_be_focused()
    expect(page.locator("#chess-branch")).to_be_in_viewport()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#chess-table [aria-current=true] button")).to_have_text(names[1])
    page.locator("#chess-view").press("ArrowDown")
    expect(page.locator("#chess-diff-key")).to_be_visible()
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
