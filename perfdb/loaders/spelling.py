"""Takes a kernel's name apart, so that the join can tell when two tools mean the same kernel.

One kernel, as three tools spell it:

    GNU         void ns::io::sweep<true, 128ul, f(float*)::{lambda(int)#2}>(float const*, ...)
    Nsight      void ns::io::sweep<(bool)1, (unsigned long)128, f(float *)::[lambda(int) (instance 2)]>(T3)
    ncu's CSV   void io::sweep<1, 128, f(float *)::[lambda(int) (instance 2)]>(T3)
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from perfdb.loaders import limits

_REWRITES = [
    (re.compile(r"\(anonymous namespace\)|<unnamed>|_GLOBAL__N_\w+"), "_anonymous_"),
    (re.compile(r"\[abi:\w+\]|\btypename "), ""),
    (re.compile(r"\[lambda(?=[(<])"), "{lambda"),
    (re.compile(r" \(instance (\d+)\)\]"), r"#\1}"),
    (re.compile(r"\btrue\b"), "1"),
    (re.compile(r"\bfalse\b"), "0"),
    (re.compile(r"\b(\d+)(?:ull|ul|ll|u|l)\b"), r"\1"),
    (re.compile(r"decltype\(nullptr\)"), "std::nullptr_t"),
]
_TOKEN = re.compile(r"\w+|::|\.\.\.|\S")
_CLOSERS = {"<": ">", "(": ")", "{": "}", "[": "]"}
_TEMPLATE_PARAMETER = re.compile(r"T(\d{1,3})")
_DEEPEST = 100
_LONGEST_ARGUMENTS = 24
_LONGEST_LABEL = 72
_MOST_TYPES = 8


class _Group(NamedTuple):
    """What stands between a pair of brackets, split at its commas."""

    opener: str
    items: "list[list[str | _Group]]"


_Phrase = list[str | _Group]


class Spelling(NamedTuple):
    skeleton: str  # the function and its template arguments, without namespaces and casts
    parameters: str | None  # None where a parameter pack hides them
    scopes: tuple[str, ...]  # the namespaces and classes that the skeleton leaves out
    labels: tuple[str, ...]  # names for people, shortest first


@cache
def demangled(mangled: str, fallback: str) -> str:
    """The GNU spelling, which Caliper and PyTorch record."""
    if not mangled.startswith("_Z"):
        return fallback or mangled
    import demangle

    _check_length(mangled)
    signature: str = demangle.demangle(mangled, language="itanium", style="gnu")
    return (fallback or mangled) if signature == mangled else signature


def analyse(signature: str) -> Spelling:
    _check_length(signature)
    phrase = _parse(signature)
    if not phrase or not _is_group(phrase[-1], "(") or len(phrase) < 2:
        return Spelling(signature, "", (), (signature,))
    *function, call = phrase
    assert isinstance(call, _Group)
    arguments = function[-1].items if _is_group(function[-1], "<") and isinstance(function[-1], _Group) else []
    scopes: list[str] = []
    skeleton = _render(function, scopes)
    filled_in = [list(_substitute(parameter, arguments)) for parameter in call.items]
    # A template's parameters repeat its arguments, whose scopes are already counted.
    parameters = ",".join(_render(parameter, [] if arguments else scopes) for parameter in filled_in)
    labels = _labels(function, skeleton, parameters)
    return Spelling(skeleton, None if "..." in parameters else parameters, tuple(scopes), labels)


def _check_length(name: str) -> None:
    limits.check(len(name), limits.NAME_CHARACTERS, "characters in a kernel's name", "the file is damaged")


def _is_group(part: str | _Group | None, opener: str) -> bool:
    return isinstance(part, _Group) and part.opener == opener


def _parse(signature: str) -> _Phrase | None:
    """Nest the name by its brackets; None if they do not pair up, as in a name that is not C++."""
    for pattern, replacement in _REWRITES:
        signature = pattern.sub(replacement, signature)
    stack = [_Group("", [[]])]
    for token in _TOKEN.findall(signature):
        group = stack[-1]
        phrase = group.items[-1]
        if token in _CLOSERS:
            stack.append(_Group(token, [[]]))
            phrase.append(stack[-1])
            if len(stack) > _DEEPEST:
                return None
        elif token == _CLOSERS.get(group.opener):
            stack.pop()
        elif token == "," and group.opener:
            group.items.append([])
        elif len(phrase) == 1 and _is_group(phrase[0], "(") and (token == "-" or token.isdigit()):
            phrase[0] = token  # a cast, which the CSV drops
        else:
            phrase.append(token)
    return stack[0].items[0] if len(stack) == 1 else None


def _substitute(phrase: _Phrase, arguments: list[_Phrase]) -> Iterator[str | _Group]:
    """Replace Nsight's `T1`, `T2`, ... with the template arguments that they stand for."""
    for part in phrase:
        if isinstance(part, _Group):
            yield _Group(part.opener, [list(_substitute(item, arguments)) for item in part.items])
        elif (found := _TEMPLATE_PARAMETER.fullmatch(part)) and 0 < int(found[1]) <= len(arguments):
            yield from arguments[int(found[1]) - 1]
        else:
            yield part


def _render(phrase: _Phrase, scopes: list[str]) -> str:
    """One spelling of a phrase. The names before each `::` move to `scopes`."""
    text = ""
    consts = 0
    for previous, part, following in zip([None, *phrase], phrase, [*phrase[1:], None], strict=False):
        if isinstance(part, _Group):
            if part.opener == "(" and _is_group(previous, "<"):
                # A function template that owns a lambda: tools differ on its parameters and return type.
                continue
            items = ",".join(_render(item, scopes) for item in part.items)
            text += part.opener + items + _CLOSERS[part.opener]
        elif part == "const":
            consts += 1  # tools put it on either side of the type
        elif following == "::":
            scopes.append(part)
        elif part != "::":
            if _is_group(following, "<"):
                text = text.removeprefix("void") if text == "void" else text
            text += f" {part}" if text[-1:].isalnum() and part[0].isalnum() else part
    return text + " const" * consts


def _lambda_label(phrase: _Phrase) -> str | None:
    """`ENERGY#3` for the third lambda of a method of ENERGY, or of a function of that name."""
    for part in phrase:
        if isinstance(part, _Group) and part.opener == "<":
            for item in part.items:
                if label := _lambda_label(item):
                    return label
    lambdas = [part.items[-1] for part in phrase if isinstance(part, _Group) and part.opener == "{"]
    numbers = [item[-1] for item in lambdas if item[:1] == ["lambda"] and isinstance(item[-1], str)]
    if not numbers:
        return None
    ends = (place for place, part in enumerate(phrase) if _is_group(part, "(") or _is_group(part, "{"))
    owner = _words(phrase[: next(ends)]) or ["lambda"]
    in_class = len(owner) > 1 and owner[-2][0].isupper()
    return f"{owner[-2] if in_class else owner[-1]}#{'.'.join(numbers)}"


def _words(phrase: _Phrase) -> list[str]:
    return [part for part in phrase if isinstance(part, str) and part not in ("void", "::", "_anonymous_", "operator")]


def _labels(function: _Phrase, skeleton: str, parameters: str) -> tuple[str, ...]:
    *scopes, name = _words(function) or [skeleton]
    arguments = skeleton[skeleton.find("<") :] if _is_group(function[-1], "<") else ""
    # Long template arguments are told apart by the types in them, such as PyTorch's functors.
    types = list(dict.fromkeys(re.findall(r"[A-Za-z_]\w{4,}", arguments)))[:_MOST_TYPES]
    if owner := _lambda_label(function):
        brief = re.sub(r"(?<=#)(\d+\.)+", "", owner)
        labels = [brief, owner, f"{name}<{brief}>", *(f"{brief} {kind}" for kind in types)]
    elif len(arguments) <= _LONGEST_ARGUMENTS:
        labels = [
            name + arguments,
            "::".join([*scopes[-1:], name + arguments]),
            f"{name}{arguments}({parameters})",
        ]
    else:
        labels = [name, *(f"{name}<{kind}>" for kind in types), name + arguments]
        labels += [f"{name}<{types[0]},{kind}>" for kind in types[1:]]
    return tuple(dict.fromkeys(label for label in labels if len(label) <= _LONGEST_LABEL)) or (name,)
