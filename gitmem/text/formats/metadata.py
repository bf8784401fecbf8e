"""What a file says about itself: front matter and provenance header.

YAML is read with a parser but changed only line by line, so the user's formatting stays.
"""

from collections.abc import Mapping, Sequence

from gitmem.text.markdown import preamble_end

PROVENANCE_KEYS = ("provenance", "last-reviewed", "reviewed-by")
_HEADER_WITHIN = 60  # lines from the top


def front_matter(lines: Sequence[str]) -> dict[str, object]:
    """Empty when there is none, or when it is not valid YAML."""
    return _parsed(lines) or {}


def is_readable(lines: Sequence[str]) -> bool:
    return _parsed(lines) is not None


def _parsed(lines: Sequence[str]) -> dict[str, object] | None:
    end = preamble_end(lines)
    if end < 2:
        return {}
    import frontmatter
    import yaml

    try:
        return dict(frontmatter.parse("\n".join(lines[:end]) + "\n")[0])
    except (yaml.YAMLError, ValueError, TypeError, RecursionError):
        return None


def _header_span(lines: Sequence[str]) -> range | None:
    """The `key: value` lines of the first comment that has its markers on lines of their own."""
    start = next(
        (i for i, line in enumerate(lines[:_HEADER_WITHIN]) if line.strip() == "<!--"), None
    )
    if start is None:
        return None
    end = next((i for i in range(start, len(lines)) if lines[i].strip() == "-->"), start)
    names = {line.partition(":")[0].strip() for line in lines[start + 1 : end]}
    return range(start + 1, end) if names.intersection(PROVENANCE_KEYS) else None


def provenance(lines: Sequence[str]) -> dict[str, str]:
    """What the provenance header, or else the front matter, says about the file."""
    said = {k: str(v) for k, v in front_matter(lines).items() if k in PROVENANCE_KEYS and v}
    for index in _header_span(lines) or ():
        name, _, value = lines[index].partition(":")
        if name.strip() in PROVENANCE_KEYS and value.strip():
            said[name.strip()] = value.strip()
    return said


def with_provenance(lines: Sequence[str], values: Mapping[str, str]) -> list[str]:
    """Set these keys where the file keeps them, line by line; failing that, in a new header."""
    result = list(lines)
    span, indent = _header_span(lines), "  "
    if span is None and set(front_matter(lines)).intersection(PROVENANCE_KEYS):
        span, indent = range(1, preamble_end(lines) - 1), ""
    if span is None:
        at = preamble_end(lines)
        result[at:at] = ["<!--", "-->"]
        span = range(at + 1, at + 1)
    held = {result[i].partition(":")[0].strip(): i for i in span if indent or result[i][:1] != " "}
    for name, value in values.items():
        if name in held:
            result[held[name]] = f"{indent}{name}: {value}"
    result[span.stop : span.stop] = [
        f"{indent}{k}: {v}" for k, v in values.items() if k not in held
    ]
    return result
