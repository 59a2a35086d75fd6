"""Reads which modules of a Rust crate import from which."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

Name = tuple[str, ...]

NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|\b[bc]?r(\#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\])'""",
    re.DOTALL,
)
FOR_TESTS = re.compile(r"#\[cfg\(test\)\]\s*(?:pub\S* )?mod \w+\s*[;{]")
INLINE_MODULE = re.compile(r"\bmod \$?\w+\s*\{")
DECLARATION = re.compile(r"\bmod (\w+);")
USE = re.compile(r"\b(pub(?:\([^)]*\))? )?use ([^;]+);")
PATH = re.compile(r"(?<![\w:$])\w+(?:::\w+)+")
DEFINITION = re.compile(r"\b(?:struct|enum|union|trait|type|fn|const|static) (\w+)")


@dataclass
class Module:
    file: Path
    words: set[str]
    defined: set[str]
    paths: list[Name] = field(default_factory=list)
    # By the name that each binds, which is "*" for a glob.
    uses: list[tuple[str, Name]] = field(default_factory=list)


def end_of_block(code: str, start: int) -> int:
    depth = 1
    for brace in re.finditer("[{}]", code[start:]):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return start + brace.end()
    return len(code)


def code_of(text: str) -> str:
    """Drops comments, literals and unit tests, and makes an inline module part of its file."""
    code = NOT_CODE.sub(" ", text)
    while found := FOR_TESTS.search(code):
        end = end_of_block(code, found.end()) if found[0].endswith("{") else found.end()
        code = code[: found.start()] + code[end:]
    while found := INLINE_MODULE.search(code):
        end = end_of_block(code, found.end())
        body = re.sub(r"(?<!::)\bsuper::", "self::", code[found.end() : end - 1])
        code = code[: found.start()] + body + code[end:]
    return code


def leaves(tree: str) -> Iterator[tuple[str, Name]]:
    """The bound name and the path of each leaf of a `use` tree."""
    prefixes: list[Name] = [()]
    path: Name = ()
    alias = ""
    for token in re.findall(r"\bas\s+\w+|\w+|[{},*]", tree + ","):
        if token == "{":
            prefixes.append(prefixes[-1] + path)
            path = ()
        elif token in ",}":
            if path:
                whole = prefixes[-1] + (() if path == ("self",) else path)
                yield alias or whole[-1], whole
            path, alias = (), ""
            if token == "}":
                prefixes.pop()
        elif len(token.split()) == 2:
            alias = token.split()[1]
        else:
            path += (token,)


class Crate:
    def __init__(self, root_file: Path) -> None:
        self.modules: dict[Name, Module] = {}
        self.read((), root_file, root_file.parent)

    def read(self, name: Name, file: Path, folder: Path) -> None:
        text = file.read_text(encoding="utf-8")
        code = code_of(text)
        rest = USE.sub("", code)
        children = set(DECLARATION.findall(code))
        words, defined = set(re.findall(r"\w+", rest)), set(DEFINITION.findall(rest))
        module = self.modules[name] = Module(file, words, defined)
        module.paths += [tuple(path.split("::")) for path in PATH.findall(rest)]
        for is_public, tree in USE.findall(code):
            for bound, path in leaves(tree):
                module.uses.append((bound, path))
                # To pass a name on is not to depend on it.
                if not is_public or bound in words:
                    module.paths.append(path)
        for child in children:
            # One that has a `#[path]` is shared between crates, and so imports from none.
            self.modules[(*name, child)] = Module(file, set(), set())
            for place in (folder / f"{child}.rs", folder / child / "mod.rs"):
                if place.exists():
                    self.read((*name, child), place, folder / child)

    def home(self, start: Name, path: Name, depth: int = 0) -> Name | None:
        """The module that defines what a path names, past any re-exports. None outside the crate."""
        at = start
        for index, part in enumerate(path):
            module = self.modules[at]
            if part in ("crate", "super", "self"):
                at = {"crate": (), "super": at[:-1], "self": at}[part]
            elif (*at, part) in self.modules and (index + 1 < len(path) or part not in module.defined):
                at = (*at, part)
            elif index == 0:
                bound = [target for name, target in module.uses if name == part and target[0] != part]
                return self.home(at, bound[0] + path[1:], depth + 1) if bound and depth < 20 else None
            else:
                return self.item_home(at, path[index:], depth)
        return at

    def item_home(self, at: Name, path: Name, depth: int) -> Name | None:
        module = self.modules[at]
        if path[0] in module.defined or path[0] == "*" or depth >= 20:
            return at
        for name, target in module.uses:
            if name == path[0]:
                return self.home(at, target + path[1:], depth + 1)
        globbed = [self.home(at, target[:-1], depth + 1) for name, target in module.uses if name == "*"]
        inside = [name for name in globbed if name is not None and name != at]
        for other in inside:
            found = self.item_home(other, path, depth + 1)
            if found is not None and path[0] in self.modules[found].defined:
                return found
        # A macro has defined it.
        named = [name for name in inside if path[0] in self.modules[name].words - dict(self.modules[name].uses).keys()]
        return named[0] if named else at

    def imports(self) -> Iterator[tuple[Name, Name, str]]:
        """Each importing module, the module that it imports from, and the path by which it does."""
        for name, module in self.modules.items():
            for path in module.paths:
                home = self.home(name, path)
                if home is not None and home != name:
                    yield name, home, "::".join(path)
