"""The notebook interface, and the examples in its manual."""

import re

import numpy as np
import pytest
import torch
from workspace import ROOT

from tokengeo.errors import UserError
from tokengeo.models.language_model import load_pretrained
from tokengeo.models.text import Tokenizer
from tokengeo.notebook import trace


def test_the_manuals_examples_print_what_it_shows(finished, monkeypatch, capsys):
    monkeypatch.chdir(finished.folder)
    examples = re.findall(
        r"```python\n(.*?)```\n\n```text\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.S
    )
    assert len(examples) == 8
    for code, shown in examples:
        exec(code, {})
        assert capsys.readouterr().out == shown


@pytest.mark.slow
def test_a_trace_agrees_with_the_plain_model(tiny):
    folder = tiny("gptj")
    steps = trace(folder, "the best string", layer=2, max_new_tokens=1).isel(step=0)
    model, ids = (
        load_pretrained(folder, "float32", "cpu"),
        Tokenizer(folder).prompt("the best string"),
    )
    out = model(torch.tensor([ids]), output_hidden_states=True)
    p, pair = out.logits[0, -1].softmax(-1).topk(2)
    z = out.hidden_states[-1][0, -1]
    edges = torch.vstack([z / z.norm(), model.get_input_embeddings()(pair)])
    np.testing.assert_allclose(
        steps["blurriness"], 4 * p.prod() * (edges @ edges.T).det().sqrt(), 1e-3
    )
    with pytest.raises(UserError, match=r"^layer is 9"):
        trace(folder, "x", layer=9)
