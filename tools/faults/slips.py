"""A slip of the pen in our own source, made for a while in the running process."""

import ast
import inspect
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from types import CodeType, FrameType, ModuleType

from onnx_conformance.errors import InputError

_ABSENT = object()

Calls = set[tuple[str | None, int]]  # the file and first line of each function


@dataclass(frozen=True, eq=False)
class Slip:
    """The module as it would be with `new` written for `old`, in a function, a method or a constant.

    `old` occurs once in the module, however it is wrapped. `names` are what `new` needs beyond the module's.
    """

    module: ModuleType
    old: str
    new: str
    names: Mapping[str, object] = field(default_factory=dict)

    @cached_property
    def _change(self) -> tuple[object, str, object]:
        source = source_of(self.module)
        found = list(re.finditer(r"\s*".join(map(re.escape, self.old.split())), source))
        if len(found) != 1:
            raise InputError(
                f"a seeded fault changes `{self.old}`, which {self.module.__name__} has {len(found)} times "
                "and not once; restate the fault in tools/faults"
            )
        start, end = found[0].span()
        line = source.count("\n", 0, start) + 1
        return change_for(self.module, source[:start] + self.new + source[end:], line, self.names)

    def can_change(self, calls: Calls) -> bool:
        """Whether work that made these calls could go otherwise with the slip. Ask before it is made."""
        code = getattr(self._change[0], "__code__", None)
        return code is None or (code.co_filename, code.co_firstlineno) in calls

    @contextmanager
    def made(self) -> Iterator[None]:
        with ExitStack() as stack:
            for name, value in self.names.items():
                stack.enter_context(setting(self.module, name, value))
            stack.enter_context(setting(*self._change))
            yield


@contextmanager
def noting_calls() -> Iterator[Calls]:
    calls: Calls = set()

    def note(frame: FrameType, *_: object) -> None:
        calls.add((frame.f_code.co_filename, frame.f_code.co_firstlineno))

    before = sys.gettrace()
    sys.settrace(note)
    try:
        yield calls
    finally:
        sys.settrace(before)


def change_for(
    module: ModuleType, edited: str, line: int, names: Mapping[str, object]
) -> tuple[object, str, object]:
    """What to set so that the statement at `line` is as in the `edited` source: a holder, name and value.

    A function keeps its identity and gets other code, so the change reaches whoever has imported it.
    """
    path = statements_at(module, line)
    lines = edited.splitlines(keepends=True)
    last = (path[0].end_lineno or line) + len(lines) - len(source_of(module).splitlines())
    code = compile("".join(lines[path[0].lineno - 1 : last]), f"<slip in {module.__name__}>", "exec")
    match path:
        case [ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name))]:
            scope = {**vars(module), **names}
            exec(code, scope)
            return module, name, scope[name]
        case [*_, ast.FunctionDef()]:
            holder: object = module
            for name in (getattr(statement, "name", "") for statement in path):
                holder = vars(holder)[name]
                code = next(c for c in code.co_consts if isinstance(c, CodeType) and c.co_name == name)
            function = holder.fget if isinstance(holder, property) else getattr(holder, "__wrapped__", holder)
            return function, "__code__", code
    raise InputError(f"line {line} of {module.__name__} is in no function, method or constant")


def statements_at(module: ModuleType, line: int) -> list[ast.stmt]:
    """The module's own statement that holds a line and, if it is a class, the class's statement too."""
    path: list[ast.stmt] = []
    body = tree_of(module).body
    while inner := next((s for s in body if s.lineno <= line <= (s.end_lineno or 0)), None):
        path.append(inner)
        body = inner.body if isinstance(inner, ast.ClassDef) else []
    return path


@cache
def source_of(module: ModuleType) -> str:
    return inspect.getsource(module)


@cache
def tree_of(module: ModuleType) -> ast.Module:
    return ast.parse(source_of(module))


@contextmanager
def setting(holder: object, name: str, value: object) -> Iterator[None]:
    before = getattr(holder, name, _ABSENT)
    setattr(holder, name, value)
    try:
        yield
    finally:
        if before is _ABSENT:
            delattr(holder, name)
        else:
            setattr(holder, name, before)
