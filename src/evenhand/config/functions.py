"""A user's own function, named as `file.py:function` or `package.module:function`.

Its source is found by reading imports, so that planning and gating run none of it.
"""

import ast
import hashlib
import importlib
import importlib.util
import re
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from evenhand.errors import UserError, suggest
from evenhand.paths import PACKAGE

PATTERN = re.compile(r"(?P<module>.+\.py|\w+(?:\.\w+)*):(?P<name>\w+(?:\.\w+)*)")
FORM = "give the function as file.py:function, or as package.module:function"


class Function:
    def __init__(self, path: str) -> None:
        if not (parts := PATTERN.fullmatch(path)):
            raise UserError(f"'{path}' names no function; {FORM}.")
        self._given, self._name = parts["module"], parts["name"]
        self._module, self._roots = self._given, [Path.cwd()]
        if self._given.endswith(".py"):
            file = Path(self._given).expanduser().absolute()
            root = next(folder for folder in file.parents if not (folder / "__init__.py").is_file())
            self._module = ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
            self._roots.insert(0, root)

    @property
    def _exists(self) -> bool:
        if self._given.endswith(".py"):
            return Path(self._given).expanduser().is_file()
        return self._file_of(self._module) is not None

    @cached_property
    def sources(self) -> dict[str, bytes]:
        """By module: its own, and all that it imports from its package or from the user's project."""
        if not self._exists:
            raise UserError(
                f"there is no {self._given}. Correct `path`, which starts from the working directory."
            )
        sources: dict[str, bytes] = {}
        waiting, met = list(_with_packages(self._module)), set()
        while waiting:
            if (module := waiting.pop()) not in met and (file := self._file_of(module)):
                sources[module] = file.read_bytes()
                waiting += _imports(sources[module], module, file)
            met.add(module)
        return sources

    @property
    def root(self) -> Path:
        """The folder from which its module is imported, unless that is installed."""
        return self._roots[0]

    @property
    def files(self) -> list[Path]:
        return [file for module in sorted(self.sources) if (file := self._file_of(module))]

    def version(self) -> str:
        """It is the same wherever the files lie, and whichever line endings a checkout gave them."""
        listed = [(module, source.splitlines()) for module, source in sorted(self.sources.items())]
        return hashlib.sha256(repr([self._module, self._name, listed]).encode()).hexdigest()

    def mentions(self, attribute: str) -> bool:
        return any(attribute in _attributes(source) for source in self.sources.values())

    def load(self) -> Callable[..., Any]:
        sys.path[:0] = map(str, self._roots)
        for module in self.sources:  # one of that name may have come from elsewhere, or before an edit
            if not _is_installed(self._file_of(module)):
                sys.modules.pop(module, None)
        importlib.invalidate_caches()
        # Bytecode goes by a file's size and second, so it could outlive a quick edit.
        before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            loaded = importlib.import_module(self._module)
        except (Exception, SystemExit) as error:
            raise UserError(f"{self._given} can't be imported:\n\n{own_traceback(error)}") from None
        finally:
            sys.dont_write_bytecode = before
        function: Any = loaded
        for name in self._name.split("."):
            function = getattr(function, name, None)
        if not callable(function):
            known = [name for name, value in vars(loaded).items() if callable(value)]
            raise UserError(f"{self._given} has no function '{self._name}'. {suggest(self._name, known)}")
        return function

    def _file_of(self, module: str) -> Path | None:
        """None for a library's module."""
        top, *rest = module.split(".")
        for folder in [*(root / top for root in self._roots), *self._elsewhere(top)]:
            place = folder.joinpath(*rest)
            for file in (place / "__init__.py", place.with_name(f"{place.name}.py")):
                if file.is_file():
                    return file
        return None

    def _elsewhere(self, top: str) -> Iterator[Path]:
        """Where Python finds a package that is the function's own, or is installed for editing."""
        spec = None
        with suppress(ImportError, ValueError):
            spec = importlib.util.find_spec(top)
        if spec is None or not (spec.submodule_search_locations or spec.has_location):
            return
        for place in map(Path, spec.submodule_search_locations or [str(spec.origin).removesuffix(".py")]):
            if top == self._module.partition(".")[0] or not _is_installed(place):
                yield place


def own_traceback(error: BaseException) -> str:
    """From where the user's code begins."""
    frames, machinery = error.__traceback__, (str(PACKAGE), "<frozen ", sysconfig.get_path("stdlib"))
    while frames and (file := frames.tb_frame.f_code.co_filename).startswith(machinery):
        if "site-packages" in file and not file.startswith(str(PACKAGE)):
            break
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()


def _is_installed(place: Path | None) -> bool:
    """Whether it is Python's, a library's or ours."""
    homes = (PACKAGE, sysconfig.get_path("stdlib"))
    if place is None or {"site-packages", "dist-packages"}.intersection(place.parts):
        return True
    return any(place.resolve().is_relative_to(Path(home).resolve()) for home in homes)


def _with_packages(module: str) -> Iterator[str]:
    parts = module.split(".")
    return (".".join(parts[:length]) for length in range(1, len(parts) + 1))


@cache
def _attributes(source: bytes) -> frozenset[str]:
    """Those that it may read, by a dot, by getattr or in a pattern."""
    names = []
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(attr=name) | ast.Constant(value=str(name)):
                names.append(name)
            case ast.MatchClass(kwd_attrs=matched):
                names += matched
    return frozenset(names)


def _imports(source: bytes, module: str, file: Path) -> Iterator[str]:
    """All that may be modules, even those imported within a function."""
    try:
        tree = ast.parse(source, file)
    except (SyntaxError, ValueError) as error:
        raise UserError(f"{file} isn't valid Python: {error}") from None
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                for alias in names:
                    yield from _with_packages(alias.name)
            case ast.ImportFrom(module=parent, names=names, level=level):
                with suppress(ImportError):
                    parent = importlib.util.resolve_name("." * level + (parent or ""), package)
                    for alias in names:
                        yield from _with_packages(f"{parent}.{alias.name}")
