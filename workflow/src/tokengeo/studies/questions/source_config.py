"""The keys of `questions` that say what is asked, and how answers are read."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from tokengeo.config.fields import Count, Files, Section
from tokengeo.config.forks import MAX_PROBLEMS
from tokengeo.studies.questions.answers.rules import fault_of
from tokengeo.studies.questions.prompt_text import OPTIONS, fields_of

DEFAULT_PROMPT = "{question}"
TruthForm = Literal["label", "text", "index", "index_from_1"]


class ExampleTurn(Section):
    """A turn of a worked example."""

    role: Literal["system", "user", "assistant"]
    content: str


class QuestionSource(Section):
    """Where the questions are, and what counts as an answer."""

    file: str | None = Field(
        None,
        description="JSON, JSON Lines, CSV, TSV, Excel, Parquet, text, or `generated:arithmetic`.",
    )
    columns: Files = Field([], description="Names for the columns of a table without a header.")
    separator: str | None = Field(
        None,
        pattern=r'^[^"\w\n\r ]$',
        description="What parts a table's cells. Null: the one that fits.",
    )
    quoted: bool | None = Field(
        None, description="False keeps every quotation mark in a table as typed."
    )
    decimal_comma: bool | None = Field(
        None, description="Whether the truth `1,5` is one and a half. Null: if `;` parts the cells."
    )
    sheet: str | None = Field(
        None, description="The sheet of a workbook. Null: the one with the prompt's fields."
    )
    count: Count | None = Field(
        None, le=MAX_PROBLEMS, description="Questions asked, from the first. Null: all."
    )
    prompt: str = Field(
        DEFAULT_PROMPT,
        description="What is asked, with the file's fields in braces. With `options`, the default "
        "also has a line `{options}`, their lettered list.",
    )
    options: Files = Field(
        [], description="The fields with a question's options, or one field with all of them."
    )
    shuffle_options: bool = Field(False, description="Whether options come in a seeded order.")
    messages: str | None = Field(
        None, description="A field of chat turns, in place of `prompt`. A last reply is left out."
    )
    few_shot: list[ExampleTurn] = Field(
        [], description="Turns that come before every question, each with `role` and `content`."
    )
    prefill: str = Field("", description="Text with which the model's answer starts.")
    completion: str | None = Field(
        None,
        description="A field with your own completion, in place of the model's. If it is that of "
        "`messages`, their last reply.",
    )
    truth: str | None = Field(None, description="The field with the right answer, if any.")
    truth_as: TruthForm | None = Field(
        None,
        description="How a truth names its option: `index` (from 0), `index_from_1`, `label` or "
        "`text`. Null: by its label or letter, or else its text.",
    )
    answer: str = Field(
        "number",
        description="`number`, `choice`, `math`, `move`, a regular expression, or "
        "`FILE.py:FUNCTION`. With `options`, the default is `choice`.",
    )
    fen: str | None = Field(None, description="The field with a chess position, for `move`.")
    play_first: str | None = Field(
        None, description="A field of moves, whose first is played before the question is asked."
    )

    @model_validator(mode="before")
    @classmethod
    def _defaults_for_options(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not given.get("options"):
            return given
        shown = {} if given.get("messages") else {"prompt": f"{DEFAULT_PROMPT}\n{{{OPTIONS}}}"}
        return {"answer": "choice", **shown, **given}

    @field_validator("columns", "options")
    @classmethod
    def _names_differ(cls, names: list[str]) -> list[str]:
        if len(set(names)) < len(names):
            raise ValueError("should not have a name twice")
        return names

    @field_validator("few_shot")
    @classmethod
    def _examples_are_answered(cls, turns: list[ExampleTurn]) -> list[ExampleTurn]:
        if turns and turns[-1].role == "user":
            raise ValueError("should end with the assistant's reply, since a question follows")
        return turns

    @field_validator("prompt")
    @classmethod
    def _names_a_field(cls, prompt: str) -> str:
        if not fields_of(prompt):
            raise ValueError("should name a field of the file in braces, such as {question}")
        return prompt

    @field_validator("answer")
    @classmethod
    def _is_a_rule(cls, answer: str) -> str:
        if fault := fault_of(answer):
            raise ValueError(fault)
        return answer

    @model_validator(mode="after")
    def _moves_have_a_position(self) -> Self:
        if self.fen is None and (self.answer == "move" or self.play_first):
            raise ValueError("moves need questions.fen, the field with the position")
        return self

    @model_validator(mode="after")
    def _turns_are_the_prompt(self) -> Self:
        if self.messages and (self.prompt != DEFAULT_PROMPT or self.shuffle_options):
            raise ValueError("messages are asked as they are, so drop prompt and shuffle_options")
        return self

    @model_validator(mode="after")
    def _options_are_shown(self) -> Self:
        if not self.options and (self.truth_as or self.shuffle_options):
            raise ValueError("truth_as and shuffle_options need questions.options")
        shown = set(fields_of(self.prompt))
        laid_out_by_hand = shown >= set(self.options) and not self.shuffle_options
        if self.options and not (OPTIONS in shown or laid_out_by_hand or self.messages):
            raise ValueError(f"with options, the prompt needs {{{OPTIONS}}}, their lettered list")
        return self
