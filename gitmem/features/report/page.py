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
    "parts.js",
    "visit.js",
    "inbox.js",
    "learned.js",
    "activity.js",
    "timeline.js",
    "files.js",
    "main.js",
)


def render(data: Data, left_out: list[Notice]) -> str:
    style, script = "\n".join(map(_asset, _STYLES)), joined_script()
    # Only these exact bytes may run, nothing may be fetched, and no string can become markup.
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    )
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.from_string(_asset("page.html")).render(
        data=data, left_out=left_out, policy=policy, style=style, script=script, version=VERSION
    )


def joined_script() -> str:
    return "\n".join(map(_asset, _SCRIPTS))


def _asset(name: str) -> str:
    return (files("gitmem.features.report") / "assets" / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
