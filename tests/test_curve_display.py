"""The drawing of one answer curve, read back from its HTML."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from made_up_curves import FORK_STEP, MARKUP, START, TEXT, MadeUpCurve

from tokengeo.notebook.curve_display import curve_html
from tokengeo.report.curves.lines import HEIGHT, WIDTH


def drawn(made_up, **changed):
    html = curve_html(made_up.text, **made_up.tables() | changed)
    return ElementTree.fromstring(f"<body>{html}</body>")


def words(element):
    return " ".join("".join(element.itertext()).split())


def of_class(drawing, name):
    return drawing.findall(f".//*[@class='{name}']")


def points(path, length):
    """As steps and chances."""
    moves = np.array(re.findall(r"-?\d+", path.get("d")), dtype=float).reshape(-1, 2)
    x, y = moves.cumsum(axis=0).T
    return x / WIDTH * length, 1 - y / HEIGHT


def lines_by_name(drawing):
    names = [words(entry) for entry in of_class(drawing, "key")[0]]
    return dict(zip(names, reversed(of_class(drawing, "line")), strict=True))


def shaded(drawing):
    return {span.text: span for span in of_class(drawing, "completion")[0] if span.get("style")}


def opacity(span):
    return int(span.get("style")[-2:], 16)


def test_the_lines_and_bands_lie_at_the_tables_values():
    made_up = MadeUpCurve()
    drawing, steps = drawn(made_up), np.arange(made_up.length + 1)
    lines = lines_by_name(drawing)
    assert list(lines) == ["12", "7", "no answer"]
    for line, chances in zip(lines.values(), made_up.chances.T, strict=True):
        assert np.interp(steps, *points(line, made_up.length)) == pytest.approx(chances, abs=0.01)
    x, y = points(of_class(drawing, "band")[1], made_up.length)
    assert y[x == 0] == pytest.approx([START["7"] + 0.1, START["7"] * 0.8])
    assert "answers 12, which is right. That is settled after 15 of" in words(drawing)


def test_the_text_is_whole_and_darkest_at_the_token_that_moves_the_curve():
    drawing = drawn(MadeUpCurve())
    assert "".join(of_class(drawing, "completion")[0].itertext()) == TEXT
    before, token, after = shaded(drawing).values()
    assert token.text == " multiply"
    assert before.text + token.text + after.text == TEXT[TEXT.index(" Each") : TEXT.index("That")]
    assert opacity(token) > opacity(before) == opacity(after) > 0
    assert lines_by_name(drawing)["12"].get("stroke") in token.get("style")
    assert "This token moves the curve by 0.65, towards 12." in token.get("title")
    assert token.get("data-fork") == str(FORK_STEP)
    (row,) = drawing.findall(".//tbody/tr")
    cells = ["14", "␣multiply", "␣add", "0.81 (0.62 to 0.93)", "12 against 7"]
    assert [words(cell) for cell in row[1:]] == cells


def test_it_needs_no_script_or_network_and_a_models_markup_stays_text():
    made_up = MadeUpCurve(levels={0: START, 14: {f'"{MARKUP}': 1}}, answer=f'"{MARKUP}')
    forks = made_up.tables()["forks"].assign(alternative=MARKUP, other_answer=MARKUP)
    elements = list(drawn(made_up, forks=forks).iter())
    assert not {"script", "img", "link", "button"} & {element.tag for element in elements}
    assert not {"src", "href"} & {name for element in elements for name in element.attrib}


def test_of_fifty_answers_the_main_ones_have_lines_and_the_rest_are_summed():
    rare = {str(number): 0.01 for number in range(100, 144)}
    main = {"other": 0.2, "no answer": 0.1, "3": 0.08, "4": 0.05, "5": 0.03, None: 0.09}
    made_up = MadeUpCurve(levels={0: rare | main | {"12": 0.01}, 20: {"12": 1}})
    drawing = drawn(made_up)
    key = [(entry[1].tag, entry[1].text) for entry in of_class(drawing, "key")[0]]
    assert key[:5] == [("code", name) for name in ("12", "other", "no answer", "3", "4")]
    assert key[5:] == [("i", "no answer"), ("i", "other (45 answers)")]
    at_the_start = [points(line, made_up.length)[1][0] for line in of_class(drawing, "line")]
    assert at_the_start[:2] == pytest.approx([0.47, 0.09])
    assert sum(at_the_start) == pytest.approx(1)


@pytest.mark.parametrize(
    ("size", "said"), [(0.35, "one of size 0.35 or more would"), (None, "too few to confirm")]
)
def test_with_no_fork_it_says_how_large_a_one_would_have_been_found(size, said):
    drawing = drawn(MadeUpCurve(forks=(), detectable_size=size))
    assert said in words(of_class(drawing, "no-fork")[0])
    assert not of_class(drawing, "marker")


def test_a_step_that_is_a_sentence_is_shaded_once_and_marked_whole():
    drawing = drawn(MadeUpCurve(by_sentence=True, forks=(7,)))
    ((text, span),) = shaded(drawing).items()
    assert text == " Each box holds four pens, so we multiply them.\n"
    assert span.get("title") == "This sentence moves the curve by 0.65, towards 12."
    assert span.get("data-fork") == "7"
    assert "a fresh sample" in words(drawing.find(".//tbody"))


def test_a_fork_at_the_stop_token_or_within_a_character_has_its_mark():
    made_up = MadeUpCurve("a 🍎", levels={0: START, 2: {"12": 1}}, forks=(0,))
    tables = made_up.tables()
    steps = pd.DataFrame({"step": range(4), "character": [0, 2, 2, 3]})
    first, last = (rows for step, rows in tables["curve"].groupby("step") if step != 1)
    curve = pd.concat([(first if step < 2 else last).assign(step=step) for step in range(5)])
    forks = pd.concat([tables["forks"].assign(step=s, character=c) for s, c in ((1, 2), (3, 3))])
    (text,) = of_class(drawn(made_up, steps=steps, curve=curve, forks=forks), "completion")
    assert [(part.get("data-number"), part.text) for part in text[1:]] == [
        ("1", None),
        (None, "🍎"),
        ("2", None),
    ]
    assert "This token moves the curve by 0.70" in text[2].get("title")


def test_an_empty_completion_with_no_answer_is_drawn():
    made_up = MadeUpCurve("", levels={0: {None: 1}}, forks=(), answer=None)
    assert "The completion gives no answer." in words(drawn(made_up))


def test_a_long_restless_curve_is_thinned_but_keeps_its_spike_and_its_fork():
    chances = 0.3 + np.random.default_rng(0).uniform(0, 0.05, 8000)
    chances[1234], chances[5001:] = 0.02, chances[5001:] + 0.6
    levels = {step: {"12": chance, "7": 1 - chance} for step, chance in enumerate(chances)}
    made_up = MadeUpCurve(" word" * 8000, levels, forks=(5000,))
    x, y = points(lines_by_name(drawn(made_up))["12"], 8000)
    assert len(x) < 250
    assert (x[y.argmin()], y.min()) == pytest.approx((1234, 0.02), abs=2)
    assert y.min() == pytest.approx(0.02)
    assert x[y < 0.5].max() == x[y > 0.5].min() == 5000
