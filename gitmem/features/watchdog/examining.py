"""From the files that were edited to what each of them has lost."""

from __future__ import annotations

from gitmem.features.watchdog.losses import Loss
from gitmem.features.watchdog.moves import excuse_moves
from gitmem.history.ledger.sources import is_listed
from gitmem.history.ledger.state import FileLedger
from gitmem.history.ledger.unlisted import UnlistedFile
from gitmem.history.session_files import file_of
from gitmem.text.formats.message import OUTSIDE_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping

    from gitmem.history.alarms import Window
    from gitmem.history.versions import Versions
    from gitmem.store.index import Step


def losses(
    versions: Versions, ledger_of: Callable[[str], FileLedger], windows: Mapping[str, Window]
) -> list[Loss]:
    """Examine each file from where its window starts. A file may have one for each session."""
    found = []
    for path, window in windows.items():
        steps = _steps_in(versions, path, window)
        if not steps:
            continue
        if all(_only_appends(versions, step) for step in reversed(steps)):
            form = versions.store.layout.form_of(path)
            whole = FileLedger(versions.note, form, versions.current(path))
            found.append(Loss(versions, steps, window, whole))
        elif is_listed(versions.store, path):
            found.append(Loss(versions, steps, window, ledger_of(path)))
        else:
            found += _of_unlisted(versions, steps, window)
    if shrunk := [loss for loss in found if loss.lost or loss.is_wiped]:
        excuse_moves(versions, shrunk)
    return found


def _steps_in(versions: Versions, path: str, window: Window) -> list[Step]:
    """From the first outside edit on."""
    settled = {seq for end in window.settled for seq in versions.leading_to(end, window.since)}
    steps = [step for step in versions.steps_of(path, window.since) if step.seq not in settled]
    first = next((i for i, step in enumerate(steps) if step.kind in OUTSIDE_KINDS), len(steps))
    return steps[first:]


def _only_appends(versions: Versions, step: Step) -> bool:
    if step.kind not in OUTSIDE_KINDS or step.old is None:
        return True
    return step.new is not None and (versions.data(step.new) or b"").startswith(
        versions.data(step.old) or b""
    )


def _of_unlisted(versions: Versions, steps: list[Step], window: Window) -> Iterator[Loss]:
    file = UnlistedFile(versions, steps)
    for key, ledger in file.ledgers.items():
        if key == file.key:
            yield Loss(versions, steps, window, ledger, key)
        elif key and ledger.losses:
            home = _home_of_session(versions, steps[0].path, key)
            if (loss := Loss(versions, steps, window, ledger, key, home)).lost:
                yield loss


def _home_of_session(versions: Versions, path: str, key: str) -> str:
    layout = versions.with_all_edits().store.layout
    folder = layout.checkpoints if layout.is_checkpoint(path) else layout.sessions
    return file_of(versions.store, key, folder)
