"""`check`: examine everything, and with `repair` mend what can be mended without losing text.

A finding counts as repaired only when a fresh examination no longer makes it.
"""

from collections.abc import Callable, Iterable

from gitmem.errors import GitmemError, StorageFault
from gitmem.features.check import history, hook_health, layout, repository, sessions
from gitmem.features.check.problems import Problem
from gitmem.features.sync.notices import notices as copy_notices
from gitmem.features.watchdog.verify import inspect_edits
from gitmem.record import Notice, Result
from gitmem.store.scope import Caller
from gitmem.store.workspace import FATAL_CODES, Store

_ROUNDS = 6  # one repair can uncover the next: objects, then main, then tags, then entries


class Finding(Notice):
    repaired: bool = False


class Checked(Result):
    findings: list[Finding]

    def has_findings(self) -> bool:
        return any(not finding.repaired for finding in self.findings)


def check(root: str, caller: Caller, repair: bool) -> Checked:
    tried: dict[tuple[str, str], Problem] = {}
    warnings: list[str] = []
    for rounds_left in reversed(range(_ROUNDS + 1)):
        try:
            store = Store(root, caller, inspect_edits, "examining")
        except StorageFault as fault:
            return Checked(findings=[_finding(_problem_of(fault))])
        try:
            standing = _examine(store)
            due = [p for p in standing if p.mend and (p.code, p.message) not in tried]
            if not (repair and due and rounds_left):
                break
            for problem in due:
                tried[problem.code, problem.message] = problem
                _mend(store, problem)
        finally:
            warnings += store.warnings
            store.close()
    remaining = {(problem.code, problem.message) for problem in standing}
    repaired = [_finding(p, repaired=True) for name, p in tried.items() if name not in remaining]
    findings = [*repaired, *map(_finding, standing)]
    for finding in findings:  # a file's name or a setting's may hold a secret
        finding.message, finding.hint = map(
            store.secrets.mask_text, (finding.message, finding.hint)
        )
    return Checked(findings=findings, warnings=list(dict.fromkeys(warnings)))


def _examine(store: Store) -> list[Problem]:
    of_files = _run(repository.file_problems, store)
    if any(problem.blocks for problem in of_files):
        return of_files
    found = _run(layout.repository_problems, store) + _run(history.problems, store) + of_files
    if not any(problem.mend or problem.blocks for problem in found):
        found += _run(repository.complaints_of_git, store)
    if store.fault:
        found.append(_problem_of(store.fault))
    else:
        found += _run(layout.workspace_problems, store)
        found += _run(sessions.file_problems, store)
    if any(problem.blocks for problem in found):
        return list({(p.code, p.message): p for p in found}.values())
    found += _run(sessions.entry_problems, store) + _run(history.secret_problems, store)
    found += [Problem(**vars(notice)) for notice in copy_notices(store)]
    return found + _run(lambda s: (Problem(**vars(n)) for n in hook_health.notices(s)), store)


def _run(examination: Callable[[Store], Iterable[Problem]], store: Store) -> list[Problem]:
    found: list[Problem] = []
    try:
        found.extend(examination(store))
    except GitmemError as fault:
        found.append(_problem_of(fault))
    return found


def _mend(store: Store, problem: Problem) -> None:
    try:
        with store.locked():
            if problem.mend:
                problem.mend()
    except GitmemError as fault:
        store.warnings.append(f"A repair failed: {_problem_of(fault).message}")


def _problem_of(fault: GitmemError) -> Problem:
    if fault.code in FATAL_CODES:
        raise fault
    return Problem(code=fault.code, message=fault.message, hint=fault.hint, blocks=True)


def _finding(problem: Problem, repaired: bool = False) -> Finding:
    return Finding(code=problem.code, message=problem.message, hint=problem.hint, repaired=repaired)
