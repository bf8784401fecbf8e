"""How long Hermes lets its files grow."""

from __future__ import annotations

from gitmem.errors import Refused
from gitmem.hosts.hermes import config, places
from gitmem.store.host import Cap
from gitmem.text.document import Document

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Transaction

_MEMORY_CAPS = {places.MEMORY: ("memory_char_limit", 2200), places.USER: ("user_char_limit", 1375)}
_SOUL_CHARS = 20_000  # the least; without a setting it grows with the model's context


def caps(root: str) -> list[Cap]:
    settings = config.read_leniently(places.home_of(root))
    found = [
        Cap(
            path=places.path_in(root, path),
            most=_number(config.section(settings, "memory").get(name)) or default,
            unit="characters",
            effect="Hermes adds nothing more to it",
            loses="nothing",
            hint=f"Shorten its entries, or raise memory.{name} in Hermes's {places.CONFIG}.",
        )
        for path, (name, default) in _MEMORY_CAPS.items()
    ]
    chosen = _number(settings.get("context_file_max_chars"))
    soul = Cap(
        path="SOUL.md",
        most=chosen or _SOUL_CHARS,
        unit="characters",
        effect=f"Hermes {'leaves' if chosen else 'may leave'} out its middle",
        loses="middle",
        hint=f"Shorten it, or raise context_file_max_chars in Hermes's {places.CONFIG}.",
    )
    return [*found, soul]


def _number(value: object) -> int | None:
    return int(value) if isinstance(value, int | float) and 0 < value < 10**9 else None


def refuse_past_cap(change: Transaction, path: str) -> None:
    """A file that is too long already may still get shorter."""
    cap = next(cap for cap in caps(change.store.root) if cap.path == path)
    before, after = (_size(data) for data in (change.read(path).data, change.writes[path]))
    if after > max(cap.most, before):
        raise Refused(
            "over-cap",
            f"{path} would have {after:,} characters; past {cap.most:,}, {cap.effect}.",
            f"Nothing was written. {cap.hint} Or write it all the same, with --direct.",
        )


def _size(data: bytes | None) -> int:
    return len("\n".join(Document(data).lines).strip())
