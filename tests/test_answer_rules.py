import json
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from string import ascii_uppercase

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokengeo.errors import UserError
from tokengeo.forks.task import Cue
from tokengeo.notebook import final_answer
from tokengeo.studies.questions.answers.options import options_of
from tokengeo.studies.questions.task import Question, QuestionTask

CUE = Cue("\n\nThe final answer is", 8)
APPLES = "Ann picks 4 apples a day. How many has she after three days?"
OPTIONS = "Which?\nA) 12\nB) 1,200\nC) a red car\nD) None of these"
START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
CASTLES = "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1"


def forced(rule, text, prompt="", fen=None):
    return QuestionTask.of(CUE, rule).read_forced(Question(prompt, fen=fen), text)


def misread(cases, read):
    return {text: read(text) for text, answer in cases.items() if read(text) != answer}


NUMBERS = {
    "1,200": "1200",
    "1200.0": "1200",
    "It costs $1200.": "1200",
    r"It costs \(\$1{,}200\).": "1200",
    "The answer is 1 200 euros.": "1200",
    "It is 1.2 million.": "1200000",
    "It falls to -5 degrees.": "-5",
    "The balance is −$5.50.": "-5.5",
    "Totals:\n- 5 apples": None,
    "She ate 2/4 of it.": "0.5",
    "She ate .5 of it.": "0.5",
    r"So it is $-\frac{2}{6}$.": "-1/3",
    "It takes 2 1/2 hours.": "2.5",
    "That is 25%.": "25",
    r"First 3, then $\boxed{18}$, in 2 steps.": "18",
    r"\boxed{18 \text{ cm}^2}": "18",
    "<answer>7</answer> of 9": "7",
    "2 + 3 = 5\n#### 5": "5",
    "#### 1. Add\nShe has 6 now.": None,
    "With 7 gone, **12** remain and 8 are ripe.": "12",
    "The answer is 5, since 2 + 3 makes it so.": "5",
    "The answer is 2 + 3 = 5.": "5",
    "**Final Answer:**\n\n**42**": "42",
    "Answer: After 3 days she has 12 apples.": "12",
    "The answer is found by adding 2 and 3.\nSo she has 5.": "5",
    "To get the answer:\n1. Add 2 and 3.\n2. That gives 5.": None,
    "The answer is 4. No, the answer is 5.": "5",
    "The answer is 12. So she has 12 apples after 3 days.": "12",
    "So the basket has 42 apples now.": "42",
    "So the basket has 42 apples now. I hope this helps!": None,
    "So she has 12 apples after 3 days.": "12",
    "After 3 days, she has 12 apples.": "12",
    "She has 42 (30 + 12) apples.": None,
    "He has 2 sets left because 13 - 11 = 2": "2",
    "20 sheep + 160 sheep = 180 sheep": None,
    "On the 3rd day she has 12.": None,
    "Step 3: She has 12.": None,
    "4 + 1 = 5. So she has twenty-one apples.": "21",
    "So each one gets 7.": "7",
    "47 - 5 = 42. To check: 42 + 5 = 47.": None,
    "47 - 5 = 41. Let me check: 41 + 5 = 46. So it is 42.": "42",
    "47 - 5 = 42. That took two steps.": None,
    "It rang 22 times.": "22",
    "<think>The answer is 3.</think>She has 4.": "4",
    "<think>The answer is 3.": None,
    "": None,
    "I cannot tell.": None,
    "The answer is 5 or 6.": None,
    "The answer is not 5.": None,
    "The answer is 5. Wait, that is wrong. She has 7.": None,
    "Ann has 12 and Bob has 30.": None,
    "So she has 30 + 12": None,
    "It takes 5-6 days.": None,
    "They meet at 3:30.": None,
    "It is 1,5.": None,
    "It is 1/0.": None,
    "It is two hundred and five.": None,
    r"\boxed{2\sqrt{3}}": None,
    r"It is 4. \boxed{x}": None,
    "The answer is 2^10.": None,
    "Does she have 12?": None,
    "9" * 5000: None,
    "She sells 9 and keeps 3.\nA: 18": "18",
    "The answer is 4th.": "4",
    "The answer is 42. To check: 42 + 5 = 47.": "42",
    "Answer: 18\nFirst 4 + 5 = 9, and 9 * 2 = 18.": "18",
    "The answer is 18. Some say 20, which is wrong.": "18",
    '{"final_answer": "1,200", "why": "the answer is 3 * 400"}': "1200",
    '{"answer": null, "steps": 3}': None,
    "The answer is 3 feet 2 inches.": None,
    "For red, the answer is 2.\nIn all there are 2 + 7 = 9.": None,
    "The answer is 4. Oops, that is wrong.": None,
    r"It is \boxed{4}. Or rather \boxed{1": None,
    r"It is \boxed{4} or \boxed{5}.": None,
    r"I had \boxed{4}, but it is \boxed{5}.": "5",
    "So if each costs $4, she can pay.": None,
    "Ann has 12. Bob has 30.": None,
}


def test_number():
    assert misread(NUMBERS, lambda text: final_answer(text, "number")) == {}


def test_a_time_is_passed_over_only_if_what_is_left_is_no_number_of_the_question():
    assert final_answer("So she has 12 after 3 days.", "number", question=APPLES) == "12"
    assert (
        final_answer("So at 4 a day she is done after 5 days.", "number", question=APPLES) is None
    )


def test_a_marked_sentence_gives_its_result_or_the_number_that_was_not_given():
    cases = {
        "Answer: Picking 4 a day gives her 12.": "12",
        "Answer: In 72 hours she has 3 * 4 = 12.": "12",
        "Answer: She has 12 and Bob has 30.": None,
    }
    assert misread(cases, lambda text: final_answer(text, "number", question=APPLES)) == {}


def test_another_language_gives_its_answer_or_none():
    cases = {
        "Die Antwort ist 12.000 Euro.": "12000",
        "La respuesta es 2,5 litros.": "2.5",
        "Das ergibt \\boxed{1.234,5}": "1234.5",
        "Ответ: 1 200 рублей": "1200",
        "答案是1,234元。": "1234",
        "答えは7個です。": "7",
        "Die Antwort ist 1.234.": None,
        "Die Antwort ist nicht 5.": None,
        "La réponse est 3 millions.": None,
        "答案是3万元。": None,
        "答えは5ではありません。": None,
        "三个人分，还剩2个。": None,
        "Svaret er 4.500": None,
    }
    assert misread(cases, lambda text: final_answer(text, "number")) == {}
    assert forced("number", " 2.500 Euro", "Wie teuer ist das Rad?") == "2500"
    assert final_answer("答案是C。", "choice") == "C"
    assert final_answer("Die Antwort ist A oder C.", "choice") is None


@given(
    st.integers(-(10**9), 10**9),
    st.sampled_from(["{:,}", "{}", "{}.00", "${:,}", "**{}**", "\\boxed{{{}}}", "\\({}\\)"]),
    st.sampled_from(["{}", "The answer is {}.", "3 + 4 = 7.\nSo she has {} after 2 days."]),
)
def test_every_spelling_of_a_whole_number_is_one_answer(number, spelling, sentence):
    assert final_answer(sentence.format(spelling.format(number)), "number") == str(number)


@given(st.fractions(-1000, 1000, max_denominator=64))
def test_a_fraction_keeps_its_value_and_has_one_form(value):
    answer = final_answer(f"It is {value.numerator * 3}/{value.denominator * 3}.", "number")
    assert Fraction(answer) == value
    assert final_answer(answer, "number") == answer


def test_choice():
    cases = {
        "B": "B",
        "(b)": "B",
        "B) 1,200": "B",
        "B. 1,200\n\nThat is 12 hundreds.": "B",
        "The answer is **A**.": "A",
        "The answer is A because it is small.": "A",
        r"\boxed{\text{(C)}}": "C",
        "The correct option is D. A car is no number.": "D",
        "Option A is wrong.\nSo option B is correct.": "B",
        "A is too small, so I choose B.": "B",
        "The answer is 1200.": "B",
        "The answer is A red car.": "C",
        "Answer: A\nNo. Answer: B": "B",
        "<think>Answer: A</think>Answer: B": "B",
        "A train is faster.": None,
        "The answer is A train.": None,
        "Answer: I do not know.": None,
        "The answer is A or B.": None,
        "The answer is not A.": None,
        "It is not option B.": None,
        "The answer is A. Wait. B is correct.": None,
        "So we need P(A)": None,
        "A) 12\nB) 1,200\nC) a red car": None,
        "The answer is E.": None,
        "Answer: C\nThe answer is A is wrong, as 12 is no car.": "C",
        r"Answer: C. Its speed is \boxed{D \approx 3}, or \boxed{V}.": "C",
        "Answer: C. A says 12, which is incorrect.": "C",
        "{'answer': 'a red car'}": "C",
        "(B) could be right.": None,
        "A: It depends.": None,
        r"\boxed{A} and \boxed{B}": None,
        "": None,
    }
    assert misread(cases, lambda text: final_answer(text, "choice", question=OPTIONS)) == {}
    assert final_answer("The answer is E.", "choice") == "E"
    assert [forced("choice", letter, OPTIONS) for letter in "ADE"] == ["A", "D", None]
    cases = {" A": "A", " (B). Option C": "B", " option D": "D", " A train that": None}
    assert misread(cases, lambda text: forced("choice", text, "No list.")) == {}


@given(
    st.integers(2, 26),
    st.sampled_from(["\n{}) {}", "\n({}) {}", "\n{}. {}", " ({}) {}"]),
    st.sampled_from(["", "Q: Odd?\nA) 1\nB) 2\nA: It is (A).\n\n"]),
    st.data(),
)
def test_the_options_are_those_of_the_prompts_last_list(count, layout, example, data):
    options = {ascii_uppercase[place]: f"n{place}" for place in range(count)}
    listed = "".join(layout.format(*option) for option in options.items())
    question = f"{example}Q: Which?{listed}\nReply with (A), (B) or another."
    assert list(options_of(Question(question))) == list(options)
    letter = data.draw(st.sampled_from(list(options)))
    for said in (f"({letter})", letter, options[letter]):
        assert final_answer(f"The answer is {said}.", "choice", question=question) == letter


def test_a_rows_own_options_come_before_those_of_its_text():
    task = QuestionTask.of(CUE, "choice")
    table = pd.DataFrame({"question": [0, 1], "prompt": OPTIONS, "options": [["x", "12"], None]})
    assert [task.read(q, "Answer: 12").answer for q in task.problems(table).values()] == ["B", "A"]


def test_math():
    task = QuestionTask.of(CUE, "math")
    for truth, text, is_right in [
        (r"\frac{\sqrt{2}}{2}", r"So $\boxed{\frac{1}{\sqrt{2}}}$.", True),
        ("(x+1)^2", "The answer is $x^2 + 2x + 1$.", True),
        ("(x+1)^2", "The answer is x^2 + 1.", False),
        (r"Halve it: $\boxed{\frac12}$.", "That leaves 0.5 of the cake after 3 days.", True),
        ("2", r"The area is \(2\pi\).", False),
        (r"2\sqrt{3}", "The answer is 2√3.", True),
        ("3", "$$\nx = 3\n$$", True),
        (r"\pm 3", r"So $x_1 = \boxed{3}$ and $x_2 = \boxed{-3}$.", True),
        ("3, 4", r"The width is \boxed{3} and the height is \boxed{4}.", True),
        ("4", r"One part is \boxed{3}. The whole is \boxed{4}.", True),
        (r"\frac12", r'{"answer": "\\frac{2}{4}"}', True),
        ("x", r"\boxed{x}. No, that is wrong.", None),
        ("42", "So x = 42.", True),
        ("(1, 2)", r"\boxed{(2, 1)}", False),
        ("1200", "It costs $5 more, or $1,200.", None),
        ("1", "The answer is $1$ or $2$.", None),
        ("1", "I give up.", None),
    ]:
        question = task.question("", truth)
        assert task.is_right(question, task.read(question, text).answer) is is_right, text
    assert task.forcing(Question("")).text == "\n\nThe final answer is $\\boxed{"
    cases = {"\\frac{1}{2}}$. I": "0.5", "x^2}$": "x^2", "\\frac{1}{": None, "1234567": None}
    assert misread(cases, lambda text: forced("math", text)) == {}
    with ThreadPoolExecutor() as pool:  # where no alarm can be set
        assert pool.submit(task.same, Question(""), "2y", "y + y").result()


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("3m", "3", False),
        ("21_{4}", "21_{5}", False),
        ("10^{-20}", "10^{-21}", False),
        ("(0.0000001, 2)", "(0.0000002, 2)", False),
        (r"2.5 \times 10^{-20}", r"3.5 \times 10^{-20}", False),
        (r"7\text{ a.m.}", "7 p.m.", False),
        (r"5\,\text{cm}", r"5\text{ centimetres}", True),
        (r"2\pi\text{ square units}", r"2\pi", True),
        ("(0.1, 2)", r"(\frac{1}{10}, 2)", True),
        ("21_4", "21_{4}", True),
    ],
)
def test_math_tells_answers_apart_and_no_more(first, second, same):
    task = QuestionTask.of(CUE, "math")
    answers = [final_answer(rf"\boxed{{{each}}}", "math") for each in (first, second)]
    assert task.same(Question(""), *answers) is task.same(Question(""), *answers[::-1]) is same


@pytest.mark.slow
def test_math_verify_is_imported_only_for_an_expression():
    code = (
        "import sys; from tokengeo.notebook import final_answer\n"
        "print(final_answer('The answer is 5.', 'math'), 'sympy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "5 False\n"


def test_move():
    assert final_answer("Not d4. The best move is **Nf3**.", "move", fen=START) == "g1f3"
    assert final_answer("The best move is Qh5.", "move", fen=START) is None
    assert forced("move", " 1. e4 e5 2. Nf3", fen=START) == "e2e4"
    assert forced("move", " Qh5, or e4.", fen=START) is None
    assert forced("move", " O-O", fen=CASTLES) == "e1g1"
    assert forced("move", " surely **O-O", fen=CASTLES) is None
    with pytest.raises(UserError, match="give `fen`"):
        final_answer("e4", "move")
    with pytest.raises(UserError, match="not a FEN"):
        final_answer("e4", "move", fen="start")


def test_a_regular_expression():
    assert final_answer("No. Well, YES.", r"(?i)\b(yes|no)\b") == "yes"
    assert final_answer("Code: 007", r"Code: (\d+)") == "007"
    assert final_answer("Nothing", r"Code: (\d+)") is None
    assert forced(r"Verdict: (yes|no)", " yes, and no") == "yes"
    assert forced(r"answer is (\d+)", " 12. Or 13.") == "12"
    assert forced(r"answer is (\d+)", " 1234567") is None
    assert forced(r"[a-z]+", " red.") == "red"
    task = QuestionTask.of(CUE, r"#### (\d+)")
    assert [task.question("", truth).truth for truth in ("18", 18.0, "9 * 2\n#### 18")] == [
        "18"
    ] * 3
    with pytest.raises(UserError, match="finds no answer in the truth 'many'"):
        task.question("", "many")


def test_a_function(tmp_path):
    (tmp_path / "own.py").write_text("def last(text):\n    return text.split()[-1].strip('.')\n")
    rule = f"{tmp_path}/own.py:last"
    assert final_answer("<think>blue</think>It is red.", rule) == "red"
    assert forced(rule, " red. Or blue") == "red"
    assert final_answer("abc", len) == "3"
    assert final_answer("abc", lambda text: 0.0) == "0"
    assert final_answer("abc", lambda text: None) is None
    with pytest.raises(UserError, match="returned a Match"):
        final_answer("abc", re.compile("a").search)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("numbr", "did you mean number"),
        ("Choice", "did you mean choice"),
        ("own.py", "FILE.py:FUNCTION"),
        ("own.py:last()", "FILE.py:FUNCTION"),
        ("absent.py:last", "does not exist"),
        ("(yes", "not a regular expression"),
        ("\b(yes)", "backspace"),
        (None, "should be number"),
    ],
)
def test_a_rule_that_is_none(rule, message):
    with pytest.raises(UserError, match=message):
        final_answer("numbr", rule)


def test_transitions():
    task = QuestionTask.of(CUE, "number")
    question = task.question("", "$1,200")
    pairs = [("1200", "5"), ("5", "1200"), ("5", "6"), ("5", "5"), ("5", None)]
    expected = ["right to wrong", "wrong to right", "wrong to wrong", None, None]
    assert [task.transition(question, *pair) for pair in pairs] == expected
    assert task.transition(Question(""), "5", "6") is None


@given(st.lists(st.sampled_from([*"015 .,/-$\\{}()=\n*Aıx٣²", "answer is ", "\\boxed{", "six"])))
def test_no_text_stops_a_rule(parts):
    for rule in ("number", "choice"):
        for answer in (final_answer("".join(parts), rule), forced(rule, "".join(parts))):
            assert answer is None or re.fullmatch(r"[A-Z]|-?\d+([./]\d+)?", answer)


def outcomes(rule, examples):
    task = QuestionTask.of(CUE, rule)
    counts = Counter()
    for prompt, truth, text in examples:
        question = task.question(prompt, truth)
        counts[task.is_right(question, task.read(question, text).answer)] += 1
    print(f"{rule}: {counts[True]} right, {counts[False]} wrong, {counts[None]} not read")
    return counts


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("mark", ["#### {}", "A: {}", "The answer is {}.", "$\\boxed{{{}}}$", ""])
def test_the_worked_solutions_of_gsm8k(shared_data, mark):
    examples = []
    for row in records(shared_data / "questions/gsm8k_200.jsonl"):
        working, answer = re.sub("<<.*?>>", "", row["answer"]).split("#### ")
        examples.append((row["question"], row["answer"], working + mark.format(answer)))
    counts = outcomes("number", examples)
    assert counts[False] == 0
    assert counts[True] >= (200 if mark else 1)


def test_the_answers_that_were_misread(shared_data):
    for row in records(shared_data / "failing/question_answers.jsonl"):
        task, question = QuestionTask.of(CUE, row["rule"]), Question(row.get("question", ""))
        answer = task.read(question, row["text"]).answer
        if "other_text" in row:
            assert not task.same(question, answer, task.read(question, row["other_text"]).answer)
        else:
            assert answer in (row["expected"], None), row


def test_the_rationales_of_aqua(shared_data):
    counts = outcomes(
        "choice",
        [
            ("\n".join([row["question"], *row["options"]]), row["correct"], row["rationale"])
            for row in records(shared_data / "questions/aqua_50.jsonl")
        ],
    )
    assert counts[True] >= 47
    assert counts[False] == 0
