"""Where a completion runs on into a new question, and where it only seems to."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokengeo.notebook import final_answer
from tokengeo.studies.questions.run_on import new_question_at

PENS = "Ann has 5 pens and buys 7 more. How many pens does she have?"
EXAMPLES = "Q: What is the capital of Spain?\nA: Madrid\n\nQ: What is the capital of Peru?\nA:"


@pytest.mark.parametrize(
    ("prompt", "own", "rest"),
    [
        (PENS, "The answer is 12.\n\n", "**Problem 2:** Find the largest prime factor."),
        (PENS, "She has 12.\n", "Q: Ann has 8 pens and buys 7 more. How many pens?\nA: 15"),
        (PENS, "#### 12\n\n", "Tom owns 30 goats and sells 4. What remains?\nAnswer: 26"),
        (PENS, "She has 12.\n", "Question: Seven geese share twelve loaves equally. What remains?"),
        (PENS, "12\n", "User: Thanks!"),
        (PENS, "12", "<|im_start|>user\nAnd Bob?"),
        (PENS, "答案是12。\n\n", "问题：小明有3个苹果，吃了1个，还剩几个？"),
        (PENS, "<think>Q: 99?</think>It is 12.\n", "Question: What is 3 + 4?<think>Easy"),
        ("Which?\nA) x\nB) y", "B\n\n", "Question: Which metal melts?\nA) iron\nB) tin"),
        (EXAMPLES, " Lima\n\n", "Q: What is the capital of Spain?\nA: Madrid"),
        (EXAMPLES, " Lima\n\n", "Q:"),
    ],
)
def test_a_new_question_is_found(prompt, own, rest):
    assert new_question_at(prompt, own + rest) == len(own)
    assert new_question_at(prompt, own) is None


@pytest.mark.parametrize(
    "text",
    [
        f"Question: {PENS}\nThe answer is 12.",
        f"Let me restate it.\n\nQuestion: {PENS}\nThe answer is 12.",
        "**Step 1**\nProblem: Ann has 5 pens and buys 7.00 more.\nThe answer is 12.",
        "Given 5 pens and 7 more.\n**Problem:** Determine the overall quantity.\n\\boxed{12}",
        "Q: How many pens at first?\nAnswer: 5\nQ: How many more pens?\nAnswer: 7\nSo \\boxed{12}.",
        "Take an easier one:\nProblem: What is 1 + 2?\nLikewise, the answer is 12.",
        "<think>Hm.\nQuestion: What is 50 + 70?\n</think>The answer is 12.",
        "Hm.\nQuestion: What is 50 + 70?\n</think>The answer is 12.",
        "The answer is 11.\nWait, is it 13?\nNo, the answer is 12.",
    ],
)
def test_a_model_may_restate_its_question_or_pose_a_smaller_one(text):
    assert new_question_at(PENS, text) is None
    assert final_answer(text, "number", question=PENS) == "12"


@given(
    st.integers(0, 99),
    st.integers(100, 999),
    st.sampled_from(["The answer is {}.", "#### {}", "\\boxed{{{}}}", "{}"]),
    st.sampled_from(["Question:", "Q:", "Problem 3.", "### Question\n", "[Question]", "Human:"]),
    st.sampled_from(["number", "math", r"(\d+)"]),
)
def test_the_next_questions_answer_is_never_read(own, other, mark, label, rule):
    text = f"{mark.format(own)}\n\n{label} What is {other} + 0?\n{mark.format(other)}"
    assert final_answer(text, rule, question=PENS) == str(own)
