"""Tokenizers that add tokens of their own, and chat templates with options and end markers."""

import json
import string
from unittest import mock

import pandas as pd
import pytest
import sentencepiece
from chess_problems import TASK, chess_problem
from tokenizers import Tokenizer as Raw
from tokenizers import decoders, models, normalizers, pre_tokenizers, processors
from transformers import AutoConfig, PreTrainedTokenizerFast

from tokengeo.config.loading import parse_config
from tokengeo.errors import UserError
from tokengeo.forks.prompting import Prompting
from tokengeo.forks.task import Cue
from tokengeo.models.chat import Chat
from tokengeo.models.description import stop_tokens
from tokengeo.models.text import Tokenizer
from tokengeo.setup.fetched import FetchedModel
from tokengeo.studies.registry import Config

MARKERS = ["<user>", "<bot>", "<done>", "<final>"]


def each_turn(body):
    return "{% for m in messages %}" + body + "{% endfor %}"


def save_tokenizer(folder, frame="[B] $A", template=None, spaces="first"):
    """One token per character. Like SentencePiece, it puts a space before a text."""
    pieces = ["[U]", "[B]", "[E]", "▁", *string.printable.replace(" ", "")]
    raw = Raw(models.BPE({piece: i for i, piece in enumerate(pieces)}, [], unk_token="[U]"))
    if spaces == "normalizer":
        steps = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
        raw.normalizer = normalizers.Sequence(steps)
    else:
        raw.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme=spaces)
    raw.decoder = decoders.Metaspace()
    raw.post_processor = processors.TemplateProcessing(frame, None, [("[B]", 1), ("[E]", 2)])
    raw.add_special_tokens(MARKERS)
    saved = PreTrainedTokenizerFast(tokenizer_object=raw, bos_token="[B]", eos_token="[E]")
    saved.chat_template = template
    saved.save_pretrained(folder)
    AutoConfig.for_model("llama", eos_token_id=2).save_pretrained(folder)
    return folder


def pieces(tokenizer, ids):
    return "".join(tokenizer.raw.convert_ids_to_tokens(list(ids)))


@pytest.mark.parametrize(
    ("frame", "start"), [("[B] $A [E]", "[B]"), ("$A [E]", ""), ("[E] $A [E]", "[E]"), ("$A", "")]
)
def test_a_prompt_keeps_its_start_token_and_gets_no_end_token(tmp_path, frame, start):
    tokenizer = Tokenizer(save_tokenizer(tmp_path, frame))
    assert pieces(tokenizer, tokenizer.prompt("1. e4")) == f"{start}▁1.▁e4"
    assert pieces(tokenizer, tokenizer.opening("x[E]")) == f"{start}▁x[E]"
    assert pieces(tokenizer, tokenizer.opening("")) == start


@pytest.mark.parametrize(
    ("turn", "ends"),
    [
        ("<bot>{{ m.content }}<done>\n", {"<done>"}),
        ("{{ m.content }} \n<done><user>", {"<done>"}),
        ("{{ '<user>' if m.role == 'user' else '<bot>' }}{{ m.content }}", {"<user>"}),
        ("{{ m.content }}{{ '<final>' if loop.last else '<done>' }}", {"<final>"}),
        ("{{ m.role }}: {{ m.content }}\n\n", set()),
        ("{{ m.content if m.role == 'user' else raise_exception('No.') }}<done>", set()),
    ],
)
def test_the_token_that_ends_a_reply_stops_a_completion(tmp_path, turn, ends):
    save_tokenizer(tmp_path, template=each_turn(turn))
    for uses_template, expected in ((True, {"[E]", *ends}), (False, {"[E]"})):
        tokenizer = Tokenizer(tmp_path, uses_template)
        model, chat = FetchedModel(tmp_path, description=None), Chat(uses_template, None, {})
        found = Prompting.open(model, TASK, chat, 9).limits.stop_tokens
        assert {pieces(tokenizer, [token]) for token in found} == expected


def test_a_wrappers_own_end_tokens_count(tmp_path):
    AutoConfig.for_model("gemma3", eos_token_id=[1, 106]).save_pretrained(tmp_path)
    assert stop_tokens(tmp_path) == {1, 106}


@pytest.mark.parametrize("spaces", ["first", "always", "normalizer"])
@pytest.mark.parametrize("cue", ["\n\nMove:", " So:", "So:"])
def test_no_space_is_put_before_the_cue(tmp_path, spaces, cue):
    tokenizer = Tokenizer(save_tokenizer(tmp_path, spaces=spaces))
    answer = chess_problem(tokenizer, "{pgn}", cue, "d2d4").answers["g8f6"]
    assert pieces(tokenizer, answer).replace("▁", " ").startswith(f"{cue} Nf6")


def test_a_folder_with_only_a_sentencepiece_model(tmp_path):
    with (tmp_path / "tokenizer.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(["the best move for white is e4 and then a knight moves"] * 9),
            model_writer=file,
            model_type="bpe",
            vocab_size=300,
            byte_fallback=True,
            normalization_rule_name="identity",
            minloglevel=2,
        )
    AutoConfig.for_model("llama").save_pretrained(tmp_path)
    oracle = sentencepiece.SentencePieceProcessor(str(tmp_path / "tokenizer.model"))
    text = "the best knight move is Nf3\nthen e4"
    assert Tokenizer(tmp_path).encode(text) == oracle.encode(text)
    settings = {"tokenizer_class": "LlamaTokenizer", "add_bos_token": True, "add_eos_token": True}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings))
    assert Tokenizer(tmp_path).prompt(text) == oracle.encode(text, add_bos=True)


def test_a_damaged_tokenizer_gets_a_clear_error(tmp_path):
    (save_tokenizer(tmp_path) / "tokenizer.json").write_text("{")
    with pytest.raises(UserError, match="no usable tokenizer files"):
        Tokenizer(tmp_path)


@pytest.mark.parametrize("opens", ["", "<think>\n"])
def test_a_given_reply_opens_its_thinking_once_whoever_writes_the_tag(tmp_path, opens):
    save_tokenizer(tmp_path, template=each_turn("{{ m.content }}") + f"{{{{ {opens!r} }}}}")
    task = mock.Mock(["problems", "prompt", "forcing"])
    task.problems.return_value, task.prompt.return_value = {0: "Why?"}, "Why?"
    task.forcing.return_value = Cue("So", max_tokens=1)
    prompting = Prompting.open(FetchedModel(tmp_path, None), task, Chat(True, None, {}), 99)
    table = pd.DataFrame({"completion": ["<think>\nHm.</think>So."]})
    tokens = [*prompting.problems(table)[0].prompt, *prompting.given_completions(table)[0]]
    assert pieces(prompting.tokenizer, tokens) == "▁Why?<think>\nHm.</think>So.[E]"


THINKING = each_turn("{{ m.content }}") + "{% if enable_thinking is false %}<done>{% endif %}"


def test_chat_template_kwargs_reach_the_template(tmp_path):
    save_tokenizer(tmp_path, template=THINKING)
    brief = {"source": "x", "chat_template_kwargs": {"enable_thinking": False}}
    config = parse_config({"models": {"plain": {"source": "x"}, "brief": brief}}, Config)
    assert Chat.of(config.models["plain"]) == Chat(True, None, {})
    for name, expected in (("plain", "▁e4"), ("brief", "▁e4<done>")):
        tokenizer = Chat.of(config.models[name]).tokenizer(tmp_path)
        assert pieces(tokenizer, tokenizer.prompt("e4")) == expected


@pytest.mark.parametrize(
    ("name", "uses_template", "message"),
    [
        ("thinking", True, "does not use it"),
        ("messages", True, "cannot be set"),
        ("tokenize", True, "cannot be set"),
        ("enable_thinking", False, "not using a chat template"),
    ],
)
def test_a_variable_that_would_do_nothing_is_refused(tmp_path, name, uses_template, message):
    save_tokenizer(tmp_path, template=THINKING)
    with pytest.raises(UserError, match=f"chat_template_kwargs.{name} .*{message}"):
        Tokenizer(tmp_path, uses_template, chat_template_kwargs={name: False})
