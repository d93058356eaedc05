"""The dependencies between facelib's packages have no cycles."""

import ast
from importlib.util import resolve_name

import pytest

from facelib._paths import REPOSITORY_ROOT

ALLOWED_DEPENDENCIES = {
    "photos": set(),
    "data": {"photos"},
    "features": set(),
    "maps": set(),
    "recognition": {"features", "maps"},
    "plots": {"maps"},
    "storage": set(),
    "study": {"data", "maps", "recognition", "plots", "storage"},
    "commands": {"data", "storage", "study"},
}
LAZY_PACKAGES = ("facelib", "facelib.study")
PRESENTATION_PACKAGES = ("facelib.study.showing", "facelib.plots", "IPython")


def get_package_directory(package):
    return REPOSITORY_ROOT.joinpath(*package.split("."))


def parse_imports(source, package):
    """Return the absolute dotted name of everything that a module of `package` imports."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            relative_name = "." * node.level + (node.module or "")
            module_name = resolve_name(relative_name, package)
            names.update(f"{module_name}.{alias.name}" for alias in node.names)
    return names


def resolve_lazy_exports(names):
    """Replace each name such as facelib.SOM with its definition, facelib.maps.som.SOM."""
    definitions = {}
    for package in LAZY_PACKAGES:
        stub_source = (get_package_directory(package) / "__init__.pyi").read_bytes()
        for definition in parse_imports(stub_source, package):
            _, _, exported_name = definition.rpartition(".")
            definitions[f"{package}.{exported_name}"] = definition
    return {definitions.get(name, name) for name in names}


def collect_imports(package):
    """Return the imports of every module and stub in `package` and its subpackages."""
    directory = get_package_directory(package)
    names = set()
    for path in [*directory.rglob("*.py"), *directory.rglob("*.pyi")]:
        parent_package = ".".join(path.parent.relative_to(REPOSITORY_ROOT).parts)
        names |= parse_imports(path.read_bytes(), parent_package)
    return resolve_lazy_exports(names)


def get_layers(names):
    """Return the layers that define these names. Top-level modules belong to no layer."""
    submodule_names = {name.split(".")[1] for name in names if name.startswith("facelib.")}
    return submodule_names & ALLOWED_DEPENDENCIES.keys()


@pytest.mark.parametrize("layer", ALLOWED_DEPENDENCIES)
def test_layer_imports_only_allowed_layers(layer):
    imported_names = collect_imports(f"facelib.{layer}")
    assert imported_names != set()
    assert get_layers(imported_names) - {layer} <= ALLOWED_DEPENDENCIES[layer]


@pytest.mark.parametrize(
    ("package", "forbidden_packages"),
    [
        ("facelib.study.comparing", ("facelib.study.judging", *PRESENTATION_PACKAGES)),
        ("facelib.study.judging", PRESENTATION_PACKAGES),
    ],
)
def test_study_subpackage_imports_no_later_stage(package, forbidden_packages):
    imported_names = collect_imports(package)
    assert imported_names != set()
    assert [name for name in imported_names if name.startswith(forbidden_packages)] == []


def test_allowed_dependencies_list_every_package():
    init_paths = get_package_directory("facelib").glob("*/__init__.py")
    assert {path.parent.name for path in init_paths} == ALLOWED_DEPENDENCIES.keys()


@pytest.mark.parametrize(
    "statement",
    [
        "from ..maps import som",
        "from .. import maps",
        "import facelib.maps.som",
        "from facelib import SOM",
    ],
)
def test_import_parser_detects_every_import_form(statement):
    names = parse_imports(f"def import_lazily():\n    {statement}", "facelib.data")
    assert get_layers(resolve_lazy_exports(names)) == {"maps"}
