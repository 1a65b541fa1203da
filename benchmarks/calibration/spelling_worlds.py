"""Synthetic evidence for the spelling claims. Each false world is as near to true as it can be."""

from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd

from tokengeo.studies.spelling.lexicon import Lexicon
from tokengeo.studies.spelling.probing.properties import first_phonemes
from tokengeo.studies.spelling.prompting.trials import LetterSamples, letter_trials
from tokengeo.studies.spelling.tokens import LETTERS, letter_indices, token_table


def _tokens(count):
    """Two tokens to a word, which share its outcomes."""
    return pd.DataFrame(
        {"token": np.arange(count), "word": np.arange(count) // 2, "first_letter": "A"}
    ).assign(gap_share=1.0)


def _says_a(rng, chance, count):
    return np.where(rng.random(count // 2) < chance, "A", "B").repeat(2)


def s1(rng, planted):
    """False: the MLP leads by exactly the margin."""
    linear = rng.uniform(0.7, 0.9, 26)
    f1 = {
        "linear": linear,
        "mlp": rng.normal(linear + (0.02 if planted else 0.05), 0.02),
        "random": rng.normal(0.5, 0.03, 26),
    }
    scores = pd.concat(
        pd.DataFrame({"label": LETTERS, "probe": name, "balanced_f1": x}) for name, x in f1.items()
    )
    return SimpleNamespace(
        scores=scores.assign(property="presence", tokens="held_out", positives=99)
    )


def s2(rng, planted):
    """False: training tokens are all right, and held-out ones just reach the bar."""
    roman = _tokens(4000).assign(by_logit="A", held_out=np.arange(4000) < 800)
    roman["by_cosine"] = np.where(
        roman["held_out"], _says_a(rng, 0.97 if planted else 0.9, 4000), "A"
    )
    return SimpleNamespace(roman_tokens=roman, nearest_tokens=pd.DataFrame({"run_length": [1]}))


def s3(rng, planted):
    """False: the yes/no prompt is better than chance by exactly the margin."""
    trials = _tokens(3000).assign(said=_says_a(rng, 0.96, 3000), by_cosine=_says_a(rng, 0.95, 3000))
    presence = _tokens(1000).assign(
        present=True, says_yes=rng.random(1000) < (0.5 if planted else 0.6)
    )
    return SimpleNamespace(trials=trials.assign(edit="none"), presence=presence)


def _trials(rng, amount, chances):
    return pd.concat(
        _tokens(300).assign(
            edit=edit, amount=amount, letter="A", by_cosine="A", said=_says_a(rng, chance, 300)
        )
        for edit, chance in chances.items()
    )


def s5(rng, planted):
    """False: another letter's probe does as much harm."""
    chances = {
        "none": 0.95,
        "leace": 0.5,
        "pushback": 0.5,
        "random_pushback": 0.9,
        "other_pushback": 0.9 if planted else 0.5,
    }
    return SimpleNamespace(trials=_trials(rng, 2.0, chances))


@cache
def _english():
    return np.array(sorted(word for word in first_phonemes() if word.isalpha() and len(word) > 1))


def _pieces(rng, count):
    """The starts of English words, as short as a tokenizer's and with their repeated letters."""
    lengths = 2 + rng.binomial(10, 0.3, count)
    return [str(word)[:n] for word, n in zip(rng.choice(_english(), count), lengths, strict=True)]


@cache
def _long_english():
    return np.array([word for word in _english().tolist() if 5 <= len(word) == len(set(word))])


# A model is the weight that it gives to each `place` of the `word` after the first.
def any_place(word, place):
    return word[place - 1] != word[0]


def any_letter(word, place):
    return word.index(word[place - 1]) == place - 1


def likes_vowels(word, place):
    return any_letter(word, place) * (8 if word[place - 1] in "aeiou" else 1)


def halving(word, place):
    return any_place(word, place) * 0.5**place


def second_alone(word, place):
    return 4 if place == 2 else 1


def _answers(rng, words, model, without=0):
    """What the model names, but for the place `without`. A fifth of the time it is any letter."""
    said = []
    for word in words:
        weights = np.cumsum([model(word, n) * (n != without) for n in range(2, len(word) + 1)])
        if weights[-1] and rng.random() < 0.8:
            said.append(word[1 + np.searchsorted(weights, rng.random() * weights[-1], "right")])
        else:
            said.append(LETTERS[(ord(word[0]) - ord("a") + rng.integers(1, 26)) % 26])
    return [letter.upper() for letter in said]


def switches(model, count, rng):
    """The first switches of that many tokens."""
    words = pd.Series(_pieces(rng, count))
    predicted = letter_indices(_answers(rng, words, model))
    table = pd.DataFrame({"word": words, "first_letter": words.str[0], "predicted": predicted})
    return SimpleNamespace(prompt_switches=table.assign(k=1.0), trials_at_first_switch=_tokens(2))


def long_switches(model, rng, erases=(2, 4), count=300):
    """`erases` has the places that erasing the second letter, and the fourth, truly take away."""
    words = rng.choice(_long_english(), count).tolist()
    edits = zip(("pushback", "erase_second", "erase_fourth"), (0, *erases), strict=True)
    tokens = pd.DataFrame({"token": range(count), "word": words, "amount": 2.0, "gap_share": 1.0})
    return SimpleNamespace(
        long_token_trials=pd.concat(
            tokens.assign(edit=edit, said=_answers(rng, words, model, without))
            for edit, without in edits
        )
    )


# In each of these, the first world is the true one.
S6 = {
    "halving": partial(switches, halving, 400),
    "a random other letter, 220 tokens": partial(switches, any_letter, 220),
    "a random other letter, 1,000 tokens": partial(switches, any_letter, 1000),
    "likes vowels, 1,000 tokens": partial(switches, likes_vowels, 1000),
    "a random later place, 1,000 tokens": partial(switches, any_place, 1000),
    "a random later place, 220 tokens": partial(switches, any_place, 220),
}
S13 = {
    "halving": partial(long_switches, halving),
    "a random other letter": partial(long_switches, any_letter),
    "likes vowels": partial(long_switches, likes_vowels),
    "likes only the second": partial(long_switches, second_alone),
}
S14 = {
    "halving": partial(long_switches, halving, count=2000),
    "erasure does nothing": partial(long_switches, halving, erases=(0, 0)),
    "any erasure removes the second": partial(long_switches, halving, erases=(2, 2)),
    "a random letter of those left": partial(long_switches, second_alone),
}


def s7(rng, planted):
    """False: both switch at the same k, but the prompt is tried on a coarse grid."""
    ks = np.array([0, 1, 2, 5, 11, 29, 99.0])
    probe, prompt = rng.lognormal(0.2, 0.5, (2, 200))
    prompt = ks[np.searchsorted(ks, prompt * (3 if planted else 1))]
    return SimpleNamespace(
        prompt_ks=ks,
        prompt_switches=_tokens(200).assign(k=prompt),
        probe_switches=_tokens(200)[["token"]].assign(k=probe),
        trials_at_first_switch=_tokens(2),
        shared_rng=rng,
    )


def s8(rng, planted):
    """False: the letter is installed just half of the time."""
    return SimpleNamespace(
        trials=_trials(
            rng, 0.61, {"add_equal": 0.8 if planted else 0.5, "add_raw": 0.5, "add_random": 0.04}
        )
    )


def s9(rng, planted):
    """False: the definition is by then no closer than another word's."""
    means = {
        ("none", 0): 1,
        ("pushback", 2): 0.7,
        ("pushback", 100): 0.2,
        ("random_pushback", 100): 0.2,
    }
    return SimpleNamespace(
        edited_words=pd.concat(
            _tokens(80).assign(
                edit=edit,
                amount=k,
                letter_changed=k > 0,
                definition="",
                similarity=rng.normal(mean, 0.15, 80),
                similarity_to_other=rng.normal(0.3 if planted else 0.7, 0.15, 80),
            )
            for (edit, k), mean in means.items()
        )
    )


def s10(rng, planted):
    """False: ordinary tokens get stock definitions as often."""
    table = _tokens(120).assign(group=["glitch", "ordinary"] * 60)
    chance = np.where((table["group"] == "ordinary") & planted, 0.2, 0.85)
    said = np.where(rng.random(120) < chance, "a small hole", "")
    table = table.assign(definition=said, distance=1.0)
    return SimpleNamespace(definitions=table, lexicon=SimpleNamespace(tokens=table))


def s11(rng, planted):
    """False: one property of six is at chance."""
    lines = [
        (f"p{number}", probe, (rng.binomial(100, skill) / 100 + rng.binomial(900, skill) / 900) / 2)
        for number in range(6)
        for probe, skill in (("linear", 0.75 if planted or number else 0.5), ("random", 0.5))
        for _ in range(3)
    ]
    scores = pd.DataFrame(lines, columns=["property", "probe", "balanced_accuracy"])
    return SimpleNamespace(scores=scores.assign(tokens="held_out", positives=100, negatives=900))


def projection(kept, rng, count=600):
    """Projection keeps that share of the right answers. With None, the model always says A."""
    tokens = _tokens(count).assign(first_letter=rng.choice(list("ABCD"), count // 2).repeat(2))
    before = _says_a(rng, 0.9, count) == "A"
    after = before & (_says_a(rng, kept or 0, count) == "A")
    edits = (("none", 0, before), ("to_boundary", 1, after), ("random_to_boundary", 1, before))
    trials = pd.concat(
        tokens.assign(edit=edit, amount=k, said=tokens["first_letter"].where(right, ""))
        for edit, k, right in edits
    )
    return SimpleNamespace(
        trials=trials.assign(by_cosine="A", said=trials["said"] if kept else "A")
    )


def off_centre_lexicon(rng, count=1300, width=64):
    """Each letter has a direction, and the biases cancel a centroid that is far from zero."""
    words = rng.choice(_english(), count, replace=False).tolist()
    directions = np.linalg.qr(rng.normal(size=(width, 27)))[0].T.astype(np.float32)
    weights, centroid = directions[:26], 3 * directions[26] + rng.normal(1, 1, 26) @ directions[:26]
    tokens = token_table(dict(enumerate(words))).assign(distance=np.float32(1))
    own = weights[letter_indices(tokens["first_letter"])]
    vectors = (centroid + own + rng.normal(0, 0.08, (count, width))).astype(np.float32)
    ids = np.arange(count)
    embeddings = {"embedding": vectors, "centroid": centroid, "token": ids}
    bias = -(weights @ centroid) - 0.5
    probes = {"weight": weights, "bias": bias, "token": ids, "held_out": ids % 5 == 0}
    return Lexicon(tokens, embeddings, probes)


def centred_probes(rng):
    """The model names the letter of the greatest logit, as the probes do."""
    lexicon = off_centre_lexicon(rng)
    trials = letter_trials(lexicon.tokens, LetterSamples(0, 0, 400, 0), [1.0], [], seed=0)
    trials = lexicon.annotate(trials, lexicon.edited(trials, lexicon.editor(0, lambda same: same)))
    return SimpleNamespace(
        trials=trials.assign(said=trials["by_logit"]),
        roman_tokens=lexicon.roman_tokens(),
        nearest_tokens=pd.DataFrame({"run_length": [1]}),
    )


S2 = {"probes fitted on centred embeddings": centred_probes}
S12 = {
    "keeps 99%": partial(projection, 0.99),
    "probes fitted on centred embeddings": centred_probes,
    "always names one letter": partial(projection, None),
    "keeps just 90%": partial(projection, 0.9),
}
