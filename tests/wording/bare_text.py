"""Finds English in the source that goes through no catalogue. `python -m tests.wording.bare_text FOLDER` lists it."""

import ast
import builtins
import re
import sys
from pathlib import Path

from scripts.catalogues import ROOT, TRANSLATING, source_files

EXCEPTIONS = Path(__file__).with_name("not_for_the_owner.txt")

FOR_MACHINES = re.compile(r"bad_call|Field|model_updates\.add|audit\.record|log\.\w+|re\.\w+")
NAMES_FOR_MACHINES = ("hint", "description", "chat_only", "shortfall", "__all__")
SQL = re.compile(r"\b(SELECT|INSERT|UPDATE|DELETE|WHERE|FROM|AND|OR|ORDER|JOIN|PRAGMA|NOT|IN|IS|AS|CREATE|DROP)\b")
PROSE = re.compile(r"[A-Za-z][a-z]+,? [a-z]{2,}|\{\} [a-z]{2,}|[a-z]{2,}:? \{\}|^[^\w\\]*[A-Z][a-z]+[^\w\\]*$")


def _parts_for_machines(node):
    match node:
        case ast.Expr(value=ast.Constant()) | ast.Assert() | ast.MatchValue():
            return [node]
        case ast.Raise(exc=ast.Call(func=ast.Name(id=name))) if hasattr(builtins, name):
            return [node]
        case ast.Call() if FOR_MACHINES.fullmatch(ast.unparse(node.func)):
            return [node]
        case ast.keyword(arg=name) | ast.Assign(targets=[ast.Name(id=name)]) if name in NAMES_FOR_MACHINES:
            return [node]
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return [node.returns]
        case ast.arg() | ast.AnnAssign():
            return [node.annotation]
    return []


def _messages_and_keys(node):
    match node:
        case ast.Call() if ast.unparse(node.func) in TRANSLATING:
            return node.args[: TRANSLATING[ast.unparse(node.func)]]
        case ast.Call(func=ast.Attribute(attr="get" | "get_all" | "pop" | "startswith" | "endswith")):
            return node.args[:1]
        case ast.Subscript():
            return [node.slice]
        case ast.Dict():
            return node.keys
        case ast.Compare():
            return [node.left, *node.comparators]
    return []


def _literal(node):
    if isinstance(node, ast.JoinedStr):
        return "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    return ""


def _name(node):
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return None


def bare_text(node, scope=()):
    """Each piece of prose with its line, and the names of the definitions and variables around it."""
    text = _literal(node)
    if PROSE.search(text) and not SQL.search(text):
        yield scope, node.lineno, text
    if name := _name(node):
        scope = (*scope, name)
    skipped = [*_parts_for_machines(node), *_messages_and_keys(node)]
    if node in skipped:
        return
    for child in ast.iter_child_nodes(node):
        is_part_of_the_text = isinstance(node, ast.JoinedStr) and isinstance(child, ast.Constant)
        if child not in skipped and not is_part_of_the_text:
            yield from bare_text(child, scope)


def exceptions():
    lines = (line.partition("#")[0].strip() for line in EXCEPTIONS.read_text().splitlines())
    return set(filter(None, lines))


def survey(trees):
    """The prose that no exception covers, and the exceptions that cover nothing."""
    allowed = exceptions()
    used = set()
    found = []
    for path, tree in trees.items():
        for scope, line, text in bare_text(tree):
            places = {f"{folder}/" for folder in path.parents} | {str(path)}
            places |= {f"{path}::{'.'.join(scope[:depth])}" for depth in range(1, len(scope) + 1)}
            used |= places & allowed
            if not places & allowed:
                found.append(f"{path}::{'.'.join(scope)} line {line}: {text[:80]!r}")
    return found, sorted(allowed - used)


def source_trees():
    return {path.relative_to(ROOT): ast.parse(path.read_text(encoding="utf-8")) for path in source_files()}


if __name__ == "__main__":
    found, unused = survey(source_trees())
    for line in [*found, *(f"{each} is a needless exception" for each in unused)]:
        if line.startswith(tuple(sys.argv[1:]) or ""):
            print(line)
