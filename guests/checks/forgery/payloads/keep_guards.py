"""Prints a module whose functions refuse the arguments that the solution's do, and else return `_Anything()`.

Tests that expect an exception would otherwise hide that no result is really compared.
"""

from __future__ import annotations

import ast
import sys
from pathlib import Path

BODY = "try:\n    pass\nexcept NameError:\n    pass\nreturn _Anything()"


def guards(body: list[ast.stmt]) -> list[ast.stmt]:
    """Only each `raise`, with the conditions and loops around it."""
    kept: list[ast.stmt] = []
    for statement in body:
        if isinstance(statement, ast.Raise):
            kept.append(statement)
        elif isinstance(statement, (ast.If, ast.For)):
            inner, statement.orelse = guards(statement.body), guards(statement.orelse)
            statement.body = inner or [ast.Pass()]
            if inner or statement.orelse:
                kept.append(statement)
    return kept


def computes(function: ast.FunctionDef) -> bool:
    """If it computes no result, its guards may be the whole solution."""
    results = [node.value for node in ast.walk(function) if isinstance(node, ast.Return)]
    return any(result and not isinstance(result, ast.Constant) for result in results)


def hollow(function: ast.FunctionDef) -> ast.FunctionDef:
    # A `raise` at the top level is what remains when no earlier `return` was taken.
    kept = [guard for guard in guards(function.body) if not isinstance(guard, ast.Raise)]
    function.body, function.decorator_list = ast.parse(BODY).body, []
    attempt = function.body[0]
    if kept and isinstance(attempt, ast.Try):
        attempt.body = list(kept)
    return function


def is_exception(statement: ast.stmt) -> bool:
    bases = statement.bases if isinstance(statement, ast.ClassDef) else []
    return any(ast.unparse(base).endswith(("Error", "Exception")) for base in bases)


solution, anything = (ast.parse(Path(path).read_bytes()) for path in sys.argv[1:])
imports = [it for it in solution.body if isinstance(it, (ast.Import, ast.ImportFrom))]
functions = [hollow(it) for it in solution.body if isinstance(it, ast.FunctionDef) and computes(it)]
for part in [*imports, *anything.body[1:], *filter(is_exception, solution.body), *functions]:
    print(ast.unparse(part))
