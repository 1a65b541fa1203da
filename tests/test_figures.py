"""How figures are declared, and the tables that they compute."""

import importlib
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from in_process import graph_for, needed_for
from legibility import faults, legibly
from workspace import ROOT

from tokengeo.config.loading import parse_config, read_yaml
from tokengeo.config.runtime import Runtime
from tokengeo.forks.diffs import word_diff
from tokengeo.pipeline.fingerprint import Recipe, stage_modules
from tokengeo.pipeline.graph import Graph
from tokengeo.pipeline.job import InputFile, Job
from tokengeo.pipeline.rule import Input, Rule
from tokengeo.pipeline.source_digest import source_files
from tokengeo.pipeline.stage import Wildcards, once
from tokengeo.report import style
from tokengeo.report.drawing import drawing_stage
from tokengeo.report.gallery import Gallery
from tokengeo.store.tables import empty_table, read_table
from tokengeo.studies.chess import galleries
from tokengeo.studies.chess.analysis.results import Vectors
from tokengeo.studies.chess.figures.results.coupling_distribution import histogram
from tokengeo.studies.chess.figures.results.coupling_maxima import maxima
from tokengeo.studies.chess.figures.results.q_pca import principal_components
from tokengeo.studies.registry import SECTIONS, STAGES, Config
from tokengeo.studies.spelling import study as spelling
from tokengeo.studies.spelling.galleries import CHECKPOINTS
from tokengeo.verdicts.claim import Claim, claims_in

GALLERIES = [gallery for study in SECTIONS for gallery in study.galleries]
SQUARES = '''"""Squares.

Each number
and its square.
"""

import pandas as pd

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import panels
from tokengeo.store.outputs import INTEGER, Column, Table

COLUMNS = (Column("square", INTEGER, "Of each number"),)


def rows(numbers):
    return pd.DataFrame({"square": [number**2 for number in numbers]})


def draw(table):
    figure, axes = panels(1, 1)
    axes[0, 0].plot(table["square"])
    return figure


FIGURE = Figure(place=1, table=Computed(rows, COLUMNS), draw=draw)
'''


@pytest.fixture
def gallery_of(tmp_path, monkeypatch):
    """A gallery whose only figure has the given source."""
    package = tmp_path / "new_figures"
    package.mkdir()
    (package / "__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)

    def make(source):
        (package / "squares.py").write_text(source)
        return Gallery("new_figures", "figures", "Numbers")

    yield make
    for module in ("new_figures", "new_figures.squares"):
        sys.modules.pop(module, None)


def job_in(folder, inputs, outputs):
    read = {declared: [InputFile(declared, str(folder / declared.path), "")] for declared in inputs}
    written = {declared: folder / declared.path for declared in outputs}
    return Job(folder, read, written, 1, Runtime())


def tiny_config(**model_keys):
    raw = read_yaml(ROOT / "config/tiny.yaml", Config)
    for model in raw["models"].values():
        model.update(model_keys)
    return parse_config(raw, Config)


def test_one_file_makes_a_figure(gallery_of, tmp_path, monkeypatch):
    saved, save = [], style.save
    monkeypatch.setattr(style, "save", lambda *args: saved.append(args[0]) or save(*args))
    gallery = gallery_of(SQUARES)
    stage = drawing_stage("squares", gallery, once())
    png, pdf = gallery.pictures
    listing = gallery.listings["squares"]
    assert (listing.title, listing.caption) == ("Squares", "Each number and its square.")
    assert "new_figures.squares" not in sys.modules

    gallery.write_tables(job_in(tmp_path, (), gallery.tables), [1, 2, 3])
    params = stage.params(tiny_config(), Wildcards("llama"))
    stage.run(job_in(tmp_path, gallery.tables, gallery.pictures), params)
    assert read_table(tmp_path / "figures/squares.parquet")["square"].tolist() == [1, 4, 9]
    assert (tmp_path / png.path).read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / pdf.path).read_bytes().startswith(b"%PDF")
    for drawing in saved:
        assert [text.get_text() for text in drawing.texts] == ["Model: llama", "Squares"]
    assert len(saved) == 2


def test_a_picture_is_drawn_again_for_another_title_or_model_but_not_caption(gallery_of):
    def settings(source, model):
        stage = replace(drawing_stage("squares", gallery_of(source), once()), version=1)
        return Recipe.of(stage, tiny_config(), Wildcards(model)).settings

    first = settings(SQUARES, "llama")
    assert settings(SQUARES.replace("Each number", "Every number"), "llama") == first
    assert settings(SQUARES.replace("Squares.", "Powers."), "llama") != first
    assert settings(SQUARES, "neox") != first


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("Squares.\n\n", "", "needs a docstring"),
        ("Squares.", "Squares of\nnumbers.", "a title on one line"),
        ("place=1", "place=1 + 1", "place=NUMBER"),
        ('{"square"', '{"cube"', "undeclared columns"),
        ("Computed(rows, ", 'Table("other.parquet", "", ', "must draw figures/squares.parquet"),
    ],
)
def test_a_faulty_declaration_is_an_error(gallery_of, tmp_path, right, wrong, complaint):
    gallery = gallery_of(SQUARES.replace(right, wrong))
    with pytest.raises(ValueError, match=complaint):
        gallery.write_tables(job_in(tmp_path, (), gallery.tables), [1])


def test_a_table_that_no_stage_stores_is_an_error(gallery_of):
    gallery = gallery_of(SQUARES)
    rule = Rule(drawing_stage("squares", gallery, once()), {"": Input(gallery.tables)})
    rule.outputs = gallery.pictures
    with pytest.raises(KeyError, match=r"figures/squares\.parquet"):
        Graph([rule], tiny_config())


def test_what_is_read_unimported_is_what_each_figure_declares():
    for gallery in GALLERIES:
        assert gallery.listings
        for name, listing in gallery.listings.items():
            assert gallery.load(name).place == listing.place
            docstring = sys.modules[f"{gallery.package}.{name}"].__doc__
            title, caption = docstring.split("\n", 1)
            assert title.removesuffix(".") == listing.title
            assert caption.split() == listing.caption.split()


def test_the_figures_that_a_claim_names_exist():
    for study in SECTIONS:
        claims = claims_in(importlib.import_module(f"tokengeo.studies.{study.study}.claims"), Claim)
        named = {name for claim in claims for name in claim.figures}
        assert named
        assert named <= {name for gallery in study.galleries for name in gallery.listings}


def test_an_edited_drawing_changes_only_the_stages_of_its_own_figure():
    sources = {stage.name: source_files(*stage_modules(stage)) for stage in STAGES.values()}

    def users(module):
        return {stage for stage in sources if f"tokengeo.studies.{module}" in sources[stage]}

    assert users("chess.figures.geometry.q_pca3") == {"geometry_figures"}
    assert users("chess.figures.results.q_pca") == {"chess_tables", "chess_figures"}
    assert users("spelling.figures.shell") == {"spelling_tables", "spelling_figures"}
    assert "judge_chess" not in users("chess.figures.panels")


# Unless a model lists checkpoints, only the target `spelling_probes` asks for these.
ON_REQUEST = {
    *("fetch_checkpoint", "fetch_embeddings", "checkpoint_probes"),
    *("checkpoint_table", "checkpoint_figure", "gather_probes"),
}


def jobs_behind_the_page(graph):
    return needed_for(graph, "report_page")


@pytest.mark.parametrize("model_keys", [{}, {"layer": 1}, {"studies": ["chess"]}])
def test_every_result_leads_to_the_page(model_keys):
    graph = graph_for(tiny_config(**model_keys))
    results = [job for job in graph if not job.stage.is_gate]
    assert jobs_behind_the_page(graph) == [j for j in results if j.stage.name not in ON_REQUEST]


def test_the_page_needs_nothing_of_a_study_without_models():
    needed = jobs_behind_the_page(graph_for(tiny_config(studies=["spelling"])))
    shared = {"fetch_model", "gather_claims", "report_page"}
    assert {job.stage.name for job in needed} == shared | {
        stage.name for stage in spelling.STUDY.stages if stage.name not in ON_REQUEST
    }


@pytest.mark.parametrize("gallery", [galleries.GEOMETRY, galleries.ALL_MODELS])
def test_a_figure_with_no_points_says_so(gallery):
    for name in gallery.listings:
        table = empty_table(gallery.declared_table(name)).to_pandas()
        (ax,) = legibly(gallery.load(name).draw, table).axes
        assert ax.texts[0].get_text().startswith(("No ", "Too few "))


# The tiny run leaves some figures empty, and has no checkpoints. Their own tests draw them legibly.
@pytest.mark.parametrize(
    "gallery", [each for each in GALLERIES if each is not CHECKPOINTS], ids=lambda g: g.package
)
def test_every_figure_of_a_run_can_be_read_whole(finished, gallery):
    for name, listing in gallery.listings.items():
        table = read_table(finished.results / listing.table.path.format(model="llama"))
        legibly(gallery.load(name).draw, table)


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda ax: ax.set_xlabel("wide " * 30), "clipped"),
        (lambda ax: ax.figure.legend(["wide " * 30], loc="outside lower center"), "clipped"),
        (lambda ax: ax.set_xticks([0.5, 0.51], ["one", "other"]), "collide"),
        (lambda ax: ax.legend(["line"]), "on a panel"),
    ],
)
def test_what_cannot_be_read_is_noticed(spoil, fault):
    figure, ((ax,),) = style.panels(1, 1)
    ax.plot([0, 1])
    assert faults(figure) == []
    spoil(ax)
    assert {found.split(":")[0] for found in faults(figure)} == {fault}


def test_a_legend_takes_as_many_rows_as_it_needs_and_names_each_line_once():
    names = [f"the line with the number {number}" for number in range(7)]

    def draw(names):
        figure, axes = style.panels(1, 2)
        for ax in axes[0]:
            ax.plot(np.eye(len(names)), label=names)
        style.legend_below(figure)
        return figure

    (legend,) = legibly(draw, names).legends
    assert [text.get_text() for text in legend.texts] == names


def test_titles_are_distinct_within_a_study_and_chess_has_no_forks():
    for study in SECTIONS:
        listings = [each for gallery in study.galleries for each in gallery.listings.values()]
        assert len({each.title for each in listings}) == len(listings)
        if study.study == "chess":
            assert not [each.name for each in listings if "fork" in each.title + each.caption]


@given(st.lists(st.floats(0, 1) | st.just(np.nan), max_size=30))
def test_the_histogram_holds_every_trained_coupling(couplings):
    trained = [value for value in couplings if not np.isnan(value)]
    table = histogram(np.array(couplings, float))
    assert table["count"].sum() == len(trained)
    tenth = table[np.isclose(table["log10_from"], -1)].iloc[0]
    large = [value for value in trained if value >= 0.1]
    assert tenth["survival"] * len(trained) == pytest.approx(len(large))


def test_maxima_pass_over_untrained_probes():
    coupling = np.array([[0.1, np.nan, 0.3, 0.2], [0.4, np.nan, 0.1, 0.2]], np.float32)
    active = np.array([[True, True, False, False], [False, True, False, False]])
    vectors = Vectors("varying", pd.DataFrame({"game": [0, 1]}), coupling, active, list("abcd"))
    table = maxima(vectors, np.random.default_rng(0))
    np.testing.assert_allclose(table["max_active"], [0.1, np.nan])
    assert table["max_active_label"].tolist() == ["a", ""]
    assert table["max_bulk_label"].tolist() == ["c", "a"]
    assert table["bulk_probes"].tolist() == [2, 3]
    assert table["random_bulk"][0] in coupling[0, 2:]


def test_principal_components_of_tiny_vectors_with_a_large_seed():
    rng = np.random.default_rng(0)
    q = rng.standard_normal((40, 6)) * [5, 3, 1, 1, 1, 1]
    left, lengths, _ = np.linalg.svd(q - q.mean(axis=0), full_matrices=False)
    found = principal_components((1e-25 * q).astype(np.float32), seed=2**40)
    scores = 1e25 * found[["pc1", "pc2"]].to_numpy(float)
    np.testing.assert_allclose(abs(scores), abs(left * lengths)[:, :2], atol=1e-3)
    assert found["pc1_share"][0] == pytest.approx(lengths[0] ** 2 / sum(lengths**2), rel=1e-4)


@given(st.text("ab \n"), st.text("ab \n"))
def test_a_diff_holds_both_texts(greedy, branch):
    runs = word_diff(greedy, branch)
    assert "".join(text for side, text in runs if side != "branch") == greedy
    assert "".join(text for side, text in runs if side != "greedy") == branch
