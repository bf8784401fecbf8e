"""The weekly look, for a heartbeat or a session's end, so that no turn pays for it."""

from gitmem.errors import GitmemError
from gitmem.features.findings import weekly
from gitmem.store.workspace import Store


def look_weekly(store: Store) -> None:
    if not weekly.begin_look(store):
        return
    from gitmem.features.findings.finders import examined

    owner = store.acting_as(in_owners_chat=True, has_guests=False)  # only the owner is told
    try:
        found = [f.id for each in examined(owner) for f in each.findings if each.is_pressing(f)]
    except GitmemError as error:
        store.warnings.append(f"The weekly review was left out: {error.message}")
    else:
        weekly.note_as_found(store, found)
