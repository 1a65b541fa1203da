"""`tokengeo spell`: one token before and after an edit, from a finished run."""

from pathlib import Path

from tokengeo.errors import UserError
from tokengeo.studies.spelling.finished import FinishedModel, finished_models

COSINES_PER_LINE = 7


def find_model(model: str, run: str | None) -> FinishedModel:
    """A model that finished the spelling study, by its name or its source."""
    runs = [Path("results", Path(run).name)] if run else sorted(Path("results").glob("*"))
    finished = [each for folder in runs for each in finished_models(folder)]
    found = [each for each in finished if model in (each.name, each.source)]
    if len(found) == 1:
        return found[0]
    listed = ", ".join(f"{each.name} in {each.run.name}" for each in found or finished)
    if found:
        raise UserError(f"Several runs have {model} ({listed}). Choose one with --run.")
    advice = f"There is: {listed}." if finished else "Run the target `spelling` first."
    raise UserError(f"No finished spelling run under results/ has a model {model}. {advice}")


def spell(
    model: FinishedModel, text: str, pushback: float | None, add: str | None, size: float
) -> str:
    """What the command prints."""
    from tokengeo.studies.spelling.one_token import read_token

    trials = read_token(model, text, pushback, add, size).to_dict("records")
    lines = [f"{text!r} is token {trials[0]['token']} of {model.name}."]
    for trial in trials:
        extent = f" ({trial['gap_share']:.0%} of the class gap)" if trial["gap_share"] else ""
        lines += [
            f"\n{trial['name']}{extent}",
            "  cosines     " + "\n              ".join(_cosine_lines(trial["cosines"])),
            f"  probes say  {trial['by_cosine']} by cosine, {trial['by_logit']} by logit",
            f"  prompt says {trial['output']!r}",
            f"  definition  {trial['definition']!r}",
        ]
    return "\n".join(lines)


def _cosine_lines(cosines: dict[str, float]) -> list[str]:
    greatest_first = sorted(cosines, key=lambda letter: -cosines[letter])
    cells = [f"{letter} {cosines[letter]:+.3f}" for letter in greatest_first]
    starts = range(0, len(cells), COSINES_PER_LINE)
    return ["  ".join(cells[start : start + COSINES_PER_LINE]) for start in starts]
