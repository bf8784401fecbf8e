"""The rules of docs/architecture.md that import-linter cannot state."""

import graphlib
import re

import grimp
from support import REPOSITORY

from gitmem.cli.catalog import MODULES, declared_in

SOURCES = {
    str(file.relative_to(REPOSITORY / "gitmem")): file.read_text(encoding="utf-8")
    for file in (REPOSITORY / "gitmem").rglob("*.py")
}


def holding(pattern):
    return {name for name, source in SOURCES.items() if re.search(pattern, source)}


def test_no_files_import_each_other_in_a_circle_even_inside_functions_or_for_types():
    graph = grimp.build_graph("gitmem", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(SOURCES)


def test_only_the_named_queries_put_sql_to_the_index():
    assert holding(r"index\.(rows|changes|steps)\(") == {"history/queries.py"}


def test_only_system_makes_calls_that_some_operating_systems_lack():
    callers = holding(r"\bos\.(open|chown|gete?uid|kill|killpg|nice|posix_spawn|\w+xattr)\(")
    assert {name.partition("/")[0] for name in callers} == {"system"}


def test_the_catalog_names_each_modules_commands():
    for module, words in MODULES.items():
        assert {command.name.split()[0] for command in declared_in(module)} == set(words)
