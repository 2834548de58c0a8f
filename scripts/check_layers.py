"""Fails if a file of the runtime imports from a higher layer, or is part of an import cycle."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first. A module may import from its own layer and from those before it.
LAYERS = [
    {"directories", "error", "event", "executor", "files", "interceptor", "pack", "paths"}
    | {"metadata", "process", "refusal", "text"},
    {"oci", "tools"},
    {"policy"},
    {"state", "audit"},
    {"approval"},
    {"sandbox"},
    {"load"},
    {"session"},
    {"host", "builder"},
    {"facade"},
]

Module = tuple[str, ...]


def code_of(file: Path) -> str:
    """A file's text without its comments, visibilities and unit tests."""
    text = re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", file.read_text())[0]
    return re.sub(r"//.*|pub\(in [^)]*\)", "", text)


def paths_in(code: str) -> Iterator[list[str]]:
    """Every path that starts in this crate. `a::{b, c}` gives `a::b` and `a::c`."""
    group = re.compile(r"([\w:]+)::\{([^{}]*)\}")

    def spread(found: re.Match[str]) -> str:
        return ", ".join(f"{found[1]}::{item.strip()}" for item in found[2].split(","))

    while group.search(code):
        code = group.sub(spread, code)
    for path in re.findall(r"\b(?:crate|super|self)(?:::\w+)+", code):
        yield path.split("::")


def resolve(path: list[str], origin: Module, modules: set[Module]) -> Module:
    """The file that holds what `path` names. The crate's root is the empty tuple."""
    module = origin
    for step in path:
        if step == "crate":
            module = ()
        elif step == "super":
            module = module[:-1]
        elif (*module, step) in modules:
            module = (*module, step)
        elif step != "self":
            break
    return module


def problems(source: Path) -> Iterator[str]:
    """What is wrong with the imports of the crate in `source`."""
    files = {file.relative_to(source).with_suffix("").parts: file for file in source.rglob("*.rs")}
    files = {name: file for name, file in files.items() if name != ("lib",) and "tests" not in name}
    layer = {name: index for index, names in enumerate(LAYERS) for name in names}
    imports: dict[Module, set[Module]] = {}
    for module, file in sorted(files.items()):
        if module[0] not in layer:
            yield f"{file}: its module is in no layer; add it to {Path(__file__).name}"
            continue
        found = {resolve(path, module, set(files)) for path in paths_in(code_of(file))}
        if () in found:
            yield f"{file}: it imports through the crate's root; name the module instead"
        imports[module] = found - {(), module}
        for other in sorted(imports[module]):
            if layer.get(other[0], 0) > layer[module[0]]:
                yield f"{file}: it imports {'::'.join(other)}, which is in a higher layer"
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        yield "an import cycle: " + " -> ".join("::".join(one) for one in reversed(error.args[1]))


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(sys.argv[1]))) or None)
