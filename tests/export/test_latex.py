"""LaTeX exports compile in pdfLaTeX, with only amsmath."""

import os
import subprocess

import pytest

from termwise import Formula
from termwise.formula.operators import OPERATORS
from termwise.formula.tree import Constant, Variable
from tests.strategies import ODD_NAMES

ALPHA = "\N{GREEK SMALL LETTER ALPHA}"


def squared(name):
    return Formula((Variable(name), "square"))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (ALPHA, r"\alpha"),
        ("ΔT", r"{\Delta\text{T}}"),
        ("CO₂", r"{\text{CO}{}_{\text{2}}}"),
        ("µg/m³", r"{\mu\text{g/m}{}^{\text{3}}}"),
        ("Größe", r"\text{Gr\"{o}ße}"),
        ("温度", r"\text{[U+6E29][U+5EA6]}"),
    ],
)
def test_names_are_typeset(name, expected):
    assert squared(name).export("latex") == expected + "^{2}\n"


def test_other_scripts_can_be_kept():
    assert squared("温度").export("latex-unicode") == "\\text{温度}^{2}\n"


def test_any_name_and_every_operator_compiles(tmp_path):
    codes = [*range(1, 0x500), *range(0x1E00, 0x2300), 0x1F600]
    names = [*ODD_NAMES, ALPHA, "ΔT", "CO₂", "°", "x²₁³", r"\input{none}", "^^5c", "a\n\nb"]
    names += ["".join(map(chr, codes[k : k + 16])) for k in range(0, len(codes), 16)]
    formulas = [*map(squared, names)]
    formulas += [Formula((Variable("k", "equals", name),)) for name in names]
    operands = Variable(ALPHA, "fill", -1e-9), Constant(2e30)
    formulas += [Formula((*operands[: o.arity], name)) for name, o in OPERATORS.items()]
    body = "".join(rf"\[{formula.export('latex')}\]" + "\n\n" for formula in formulas)
    start = r"\documentclass{article}\usepackage{amsmath}\tracinglostchars=3\begin{document}"
    (tmp_path / "page.tex").write_text(start + body + r"\end{document}", "utf-8")
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "page.tex"],
        cwd=tmp_path,
        env=os.environ | {"TEXMFVAR": str(tmp_path)},
        capture_output=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stdout[-1500:]
    assert "invalid in math mode" not in done.stdout
