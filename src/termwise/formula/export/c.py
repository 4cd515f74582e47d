"""C and C++."""

import math
import re

from termwise.formula.export.printer import (
    ARITHMETIC,
    FUNCTIONS,
    Dialect,
    Job,
    Template,
    braced,
    calls,
    helped,
    identifiers,
)
from termwise.formula.intervals import PROTECTION

_WORDS = frozenset(
    """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum errno explicit
    export extern false float for friend goto i386 if inline int linux long math_errhandling mutable
    namespace new noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast
    std struct switch template this thread_local throw true try typedef typeid typename typeof union
    unix unsigned using virtual void volatile wchar_t while xor xor_eq fabs pow power minimum
    maximum greater isfinite isnan strcmp is_category size_t predict""".split()  # noqa: SIM905
) | set(FUNCTIONS)

_IS_CATEGORY = r"""static double is_category(const char *a, const char *b) {
    const char *blanks = " \t\r\n";
    const std::size_t n = std::strlen(b);
    a = a ? a + std::strspn(a, blanks) : "";
    return std::strncmp(a, b, n) == 0 && !a[n + std::strspn(a + n, blanks)] ? 1.0 : 0.0;
}"""


class _Reserved:
    def __contains__(self, name: object) -> bool:
        """Names in capitals may be the standard library's macros."""
        macro = re.fullmatch(r"[A-Z]{3,}[0-9]*|(M|FP|HUGE|MATH)_\w*[A-Za-z0-9]", str(name))
        return name in _WORDS or bool(macro and not re.search(r"_[0-9]{2,}$", str(name)))


def _two(name: str, value: str) -> str:
    return f"static double {name}(double a, double b) {{ return {value}; }}"


def _literal(text: str) -> str:
    """UTF-8, with an octal escape for every byte that could be more than text."""
    plain = re.compile(r"[ !#-9;=@-Z_a-z]")
    return '"{}"'.format(
        "".join(chr(byte) if plain.match(chr(byte)) else f"\\{byte:03o}" for byte in text.encode())
    )


def _export(job: Job, headers: tuple[str, str], space: str) -> str:
    # The library's fmin, fmax and pow can lose a NaN, so they have stand-ins.
    forms = {
        **ARITHMETIC,
        **calls(space + "{name}", *FUNCTIONS),
        **helped(
            square="static double square(double a) { return a * a; }",
            min=_two("minimum", "a < b || a != a ? a : b"),
            max=_two("maximum", "a > b || a != a ? a : b"),
            pow=_two("power", f"a == a && b == b ? {space}pow(a, b) : NAN"),
            pdiv=_two("pdiv", f"{space}fabs(b) <= {PROTECTION} && a == a ? 1.0 : a / b"),
            greater=_two("greater", "a > b ? 1.0 : a <= b ? 0.0 : NAN"),
        ),
        "equals": Template("is_category({a}, {b})", helper=_IS_CATEGORY.replace("std::", space)),
        "missing": Template(f"({space}isnan({{a}}) ? 1.0 : 0.0)"),
        "fill": Template(f"({space}isnan({{a}}) ? {{b}} : {{a}})"),
        "abs": Template(space + "fabs({a})"),
        "pow_by_number": Template(space + "pow({a}, {b})"),
        "finite": Template(f"({space}isfinite({{a}}) ? {{a}} : NAN)"),
    }
    names = identifiers(job.variables, _Reserved())
    arguments = job.declared(names, "double ", "const char *") or "void"
    dialect = Dialect(forms, repr(math.pi), text=_literal)
    includes = "".join(f"#include <{header}>\n" for header in headers[: 1 + bool(job.texts)])
    head = f"double predict({arguments})"
    return f"{includes}\n{braced(job, dialect, names, head, 'const double')}"


def c(job: Job) -> str:
    return _export(job, ("math.h", "string.h"), "")


def cpp(job: Job) -> str:
    return _export(job, ("cmath", "cstring"), "std::")


LANGUAGES = {("c",): c, ("cpp", "c++"): cpp}
