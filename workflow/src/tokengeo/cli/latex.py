"""The verdicts as LaTeX that needs no package."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

_GREEK = {
    **{"Δ": "Delta", "Σ": "Sigma", "α": "alpha", "β": "beta", "δ": "delta", "ε": "varepsilon"},
    **{"κ": "kappa", "λ": "lambda", "μ": "mu", "ρ": "rho", "σ": "sigma", "τ": "tau", "χ": "chi"},
}
_SYMBOLS = {
    **{"±": "pm", "×": "times", "≤": "leq", "≥": "geq", "≈": "approx", "·": "cdot", "→": "to"},
    **{"\\": "backslash", "~": "sim", "{": "{", "}": "}"},
}
# Math mode has these in the fonts of the smallest TeX installation, whatever the encoding.
_ESCAPES = {
    **{char: f"$\\{name}$" for char, name in (_GREEK | _SYMBOLS).items()},
    **{char: f"${char}$" for char in "|<>"},
    **{char: f"\\{char}" for char in "%&#_"},
    **{"$": r"{\char36}", "^": r"\^{}", "−": "$-$", "²": "$^2$", "…": r"\ldots{}", "\n": " "},
    **{'"': "''", "“": "``", "”": "''", "‘": "`", "’": "'", "–": "--", "—": "---"},
}
_ROWS = 7
# The share of the line that each column takes.
_COLUMNS = {"": 0.05, "Claim": 0.21, "Measure": 0.18, "Source": 0.16, "Ours": 0.17, "Outcome": 0.14}

# `\@nodocument` is `\relax` within a document, and only there.
_OPENING = r"""% Compile this file by itself, or \input it. It needs no package.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\endofverdicts{}
\else
  \documentclass{article}
  \def\endofverdicts{\end{document}}
  \begin{document}
\fi
"""


def escape(text: str) -> str:
    """Text that LaTeX prints as it is. A character that it lacks is given by its code point."""
    return "".join(
        _ESCAPES.get(char) or (char if " " <= char <= "~" else f"(U+{ord(char):04X})")
        for char in text
    )


def verdict_tables(claims: pd.DataFrame) -> str:
    """Tables for each model and study. Each is short, since it cannot run over a page."""
    by_study = [claims["model"], claims["id"].str[0]]
    part = claims.groupby(by_study).cumcount() // _ROWS
    groups = claims.groupby([*by_study, part], sort=False)
    return "\n".join([_OPENING, *(_table(group) for _, group in groups), "\\endofverdicts\n"])


def _table(claims: pd.DataFrame) -> str:
    columns = "".join(rf"p{{{share}\linewidth}}" for share in _COLUMNS.values())
    first, last = claims.iloc[0], claims.iloc[-1]
    caption = f"Verdicts {first['id']} to {last['id']} for {first['model']}, with 95% intervals."
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{2pt}",
        rf"\caption{{{escape(caption)}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\hline",
        _row(list(_COLUMNS)),
        r"\hline",
        *(_row(_cells(claim)) for claim in claims.to_dict("records")),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _cells(claim: Mapping[Hashable, Any]) -> list[str]:
    ours = "–" if pd.isna(claim["value"]) else _number(claim["value"])
    if isinstance(claim["interval"], list):
        ours += f" [{', '.join(map(_number, claim['interval']))}]"
    described = [claim[key] for key in ("id", "claim", "measure", "source_says")]
    return [*described, ours, claim["outcome"]]


def _number(value: float) -> str:
    return f"{value:.3g}".replace("-", "−")


def _row(cells: list[str]) -> str:
    return " & ".join(rf"\raggedright {escape(cell)}" for cell in cells) + r" \tabularnewline"
