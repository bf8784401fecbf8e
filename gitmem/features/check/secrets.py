"""`check` on what today's secret rules find in history."""

from __future__ import annotations

from gitmem.features.check.problems import Problem, some
from gitmem.history.past_secrets import past_secrets
from gitmem.store.settings import CONFIG_PATH
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.store.workspace import Store


def problems(store: Store) -> Iterator[Problem]:
    found = past_secrets(store)
    if not found:
        return
    # The lines of an armoured key are one secret.
    values = {s.path if s.rule == "private-key" else s.value for s in found}
    places = {secret.place(store) for secret in found}
    yield Problem(
        code="secret-in-history",
        message=f"History holds {count(len(values), 'secret')} in the clear "
        f"({some({secret.rule for secret in found})}), in {some(places)}.",
        hint=f"If one is no secret, add it to allow_secrets in {CONFIG_PATH}. Revoke the others, "
        "then erase them from history: gitmem forget --secrets",
    )
