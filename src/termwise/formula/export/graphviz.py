"""The formula's tree, in Graphviz's DOT language."""

from termwise.formula.export.printer import Job
from termwise.formula.operators import Operator
from termwise.formula.printer import write, write_number
from termwise.formula.tree import Leaf, Variable, fold


def graphviz(job: Job) -> str:
    nodes: list[str] = []
    edges: list[str] = []

    def add(label: str, shape: str) -> int:
        text = (
            label.replace("\\", "\\\\")
            .replace('"', '\\"')
            .replace("&", "&amp;")
            .replace("\n", "\\n")
        )
        nodes.append(f'  n{len(nodes)} [label="{text}", shape={shape}];')
        return len(nodes) - 1

    def leaf(node: Leaf) -> int:
        if isinstance(node, Variable):
            return add(write((node,)) if node.reading else node.name, "box")
        return add(node.name or write_number(node.value), "plaintext")

    def apply(operator: Operator, *operands: int) -> int:
        parent = add(operator.symbol or operator.spelling, "ellipse")
        edges.extend(f"  n{parent} -> n{operand};" for operand in operands)
        return parent

    fold(job.linked, leaf, apply)
    return "\n".join(["digraph formula {", "  ordering=out;", *nodes, *edges, "}\n"])


LANGUAGES = {("graphviz", "dot"): graphviz}
