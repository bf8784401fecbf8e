"""A value that is carried forward through history."""

from support import MAIN

from gitmem.history import queries
from gitmem.history.cached import HistoryCache
from gitmem.opening import open_store
from gitmem.store.scope import Caller


def subjects(ws, valid_for=None):
    """All entries' subjects, and those that had to be read for this answer."""
    read = []

    def step(value, changes):
        read.extend(change.subject.removeprefix("wal: ") for change in changes)
        return value + read

    with open_store(str(ws.root), Caller()) as store:
        return HistoryCache(store, "test", valid_for).fold([], step, kind="wal"), read


def test_only_newer_changes_are_read_and_oldest_first(ws):
    ws.session(MAIN).wal("One")
    assert subjects(ws) == (["One"], ["One"])
    ws.session(MAIN).wal("Two")
    ws.session(MAIN).wal("Three")
    assert subjects(ws) == (["One", "Two", "Three"], ["Two", "Three"])
    assert subjects(ws) == (["One", "Two", "Three"], [])
    assert subjects(ws, "other settings")[1] == ["One", "Two", "Three"]


def test_a_value_of_another_history_is_not_loaded(ws):
    ws.session(MAIN).wal("One")
    with open_store(str(ws.root), Caller()) as store:
        cache, change = HistoryCache(store, "test"), queries.newest(store)
        cache.save(change, "value")
        assert cache.load() == (change.seq, "value")
        store.repo.refs.set("refs/heads/main", store.repo.head().parents[0])
        assert cache.load() is None
        store.repo.refs.set("refs/heads/main", change.commit)


def test_a_value_that_a_forget_overtakes_is_not_kept(ws, monkeypatch):
    ws.session(MAIN).wal("The zebracorn is here")
    with open_store(str(ws.root), Caller()) as store:
        change, save = queries.newest(store), store.cache.save

        def forget_and_save(*arguments):
            ws.session(MAIN).forget(text="zebracorn", yes=True)
            save(*arguments)

        monkeypatch.setattr(store.cache, "save", forget_and_save)
        HistoryCache(store, "test").save(change, change.subject)
    assert not (ws.root / ".gitmem/cache/test").exists()
