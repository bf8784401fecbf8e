"""A file's front matter, read and never written back."""

from __future__ import annotations

from gitmem.text.markdown import preamble_end

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def front_matter(lines: Sequence[str]) -> dict[str, object]:
    """Empty when there is none, or when it is not valid YAML."""
    end = preamble_end(lines)
    if end < 2:
        return {}
    import frontmatter
    import yaml

    try:
        return dict(frontmatter.parse("\n".join(lines[:end]) + "\n")[0])
    except (yaml.YAMLError, ValueError, RecursionError):
        return {}
