"""What kind of folder a workspace is, by the names at its top."""

from __future__ import annotations

from gitmem.store.layout import SOURCE_CODE, Layout
from gitmem.system import disk

_AGENTS_OWN = ("SOUL.md", "IDENTITY.md")
_PROJECTS_OWN = (
    *("src", "lib", "tests", ".github", ".claude", "CLAUDE.md", "Makefile", "Dockerfile"),
    *("package.json", "pyproject.toml", "requirements.txt", "Cargo.toml", "go.mod", "pom.xml"),
    *("build.gradle", "build.gradle.kts", "Gemfile", "composer.json", "CMakeLists.txt"),
    *("mix.exs", "pubspec.yaml"),
)


def holds_code(names: list[str]) -> bool:
    return any(name in _PROJECTS_OWN or name.endswith((*SOURCE_CODE, ".sln")) for name in names)


def is_software_project(root: str, layout: Layout) -> bool:
    """An agent's own workspace is none, even with code in it and a repository for its backup."""
    names = disk.names_in(root)
    is_agents_own = any(name in names for name in _AGENTS_OWN)
    if layout.is_software_project:
        return not (is_agents_own and layout.has_many_chats)
    return holds_code(names) and not (is_agents_own or layout.has_many_chats)
