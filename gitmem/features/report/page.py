"""The template, the style sheet and the scripts, put together as one file that loads nothing."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from gitmem.features.report.reading import Data
from gitmem.record import Notice
from gitmem.version import VERSION

_STYLES = ("base.css", "views.css")
_SCRIPTS = (
    *("parts.js", "source.js", "visit.js", "words.js", "acting.js", "cards.js", "inbox.js"),
    *("review.js", "search.js", "activity.js", "timeline.js", "files.js", "main.js"),
)


def policy(is_live: bool) -> str:
    """Only these exact bytes may run, no string can become markup, and nothing else is fetched."""
    own_server = "connect-src 'self'; " if is_live else ""
    return (
        f"default-src 'none'; style-src {_digest(_style())}; "
        f"script-src {_digest(joined_script())}; img-src data:; {own_server}"
        "base-uri 'none'; form-action 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    )


def render(data: Data | None, left_out: list[Notice]) -> str:
    """Without `data` it is the live page, which asks its server."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.from_string(_asset("page.html")).render(
        data=data,
        left_out=left_out,
        policy=policy(data is None),
        style=_style(),
        script=joined_script(),
        version=VERSION,
    )


def joined_script() -> str:
    return "\n".join(map(_asset, _SCRIPTS))


def _style() -> str:
    return "\n".join(map(_asset, _STYLES))


def _asset(name: str) -> str:
    return (files("gitmem.features.report") / "assets" / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
