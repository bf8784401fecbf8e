"""Somebody else's lines stay theirs in whichever file they turn up, until a person keeps them."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from gitmem.history.ledger.sources import Source
    from gitmem.history.ledger.state import FileLedger
    from gitmem.text.gist import Statements


class ForeignLines:
    """`lines` has, by their text, the change that wrote each and the file that it wrote to."""

    def __init__(self, lines: dict[str, tuple[str, str]]) -> None:
        self.lines = lines
        self._statements: Statements | None = None

    def changes(self) -> set[str]:
        return {change for change, _ in self.lines.values()}

    def follow(self, ledger: FileLedger, path: str, source: Source) -> None:
        """Learn a foreign change's lines, or mark the copies of such that another has written."""
        is_new_text = not (source.is_ruling or source.returns_lines or source.is_git)
        if not (is_new_text and (source.is_foreign or self.lines)):
            return
        for key, marks in ledger.came.items():
            text = ledger.text_of(key) if marks and marks[-1][0] == source.id else None
            if text is None or (not ledger.is_only_appended and key in ledger.ruled):
                continue
            if source.is_foreign:
                self.lines.setdefault(text.strip(), (source.id, path))
                self._statements = None
            elif len(marks) == 1 and (original := self._original_of(text)):
                marks.insert(0, (self.lines[original][0], 0, 0))

    def _original_of(self, text: str) -> str | None:
        from gitmem.text.gist import Statements

        if self._statements is None:
            self._statements = Statements(self.lines)
        return self._statements.repeated_by(text)

    def standing_in(self, ledger: FileLedger, sources: Mapping[str, Source]) -> set[str]:
        if not self.lines:
            return set()
        keys = (
            k for k, marks in ledger.came.items() if any(sources[m[0]].is_foreign for m in marks)
        )
        return {text.strip() for text in map(ledger.text_of, keys) if text}

    def release(
        self,
        before: set[str],
        ledger: FileLedger,
        sources: Mapping[str, Source],
        written_to: str | None = None,
    ) -> None:
        """Those of `before` that no longer wait here: they were kept, or are held."""
        for text in before and before - self.standing_in(ledger, sources):
            if text in self.lines and written_to in (None, self.lines[text][1]):
                del self.lines[text]
                self._statements = None
