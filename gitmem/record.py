"""The base of every value that gitmem passes around or returns.

`dataclasses` and `typing` each cost more to import than a WAL write takes, so the
per-message path uses this class and `TYPE_CHECKING = False` in their place.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self, dataclass_transform
else:

    def dataclass_transform(**_):
        return lambda cls: cls


_REQUIRED = object()


@dataclass_transform(kw_only_default=True)
class Record:
    """Annotated fields, given by keyword. A list or dict default is copied per instance."""

    def __init_subclass__(cls) -> None:
        names = (*getattr(cls, "_defaults", ()), *cls.__annotations__)
        cls._defaults = {name: getattr(cls, name, _REQUIRED) for name in names}  # type: ignore[attr-defined]

    def __init__(self, **values: Any) -> None:
        defaults: dict[str, Any] = self._defaults  # type: ignore[attr-defined]
        fields = self.__dict__ = defaults | values
        if len(fields) > len(defaults):
            raise TypeError(f"{type(self).__name__} has no field {list(fields)[-1]}")
        if len(values) < len(defaults):
            for name in defaults.keys() - values.keys():
                if (default := defaults[name]) is _REQUIRED:
                    raise TypeError(f"{type(self).__name__} needs {name}")
                if type(default) in (list, dict):
                    fields[name] = default.copy()

    @classmethod
    def restored(cls, fields: dict[str, Any]) -> Self:
        """From what `vars` gave for one. It takes that dict over, so thousands cost little."""
        record = cls.__new__(cls)
        record.__dict__ = fields
        return record

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return type(self)(**{**vars(self), **changes})

    def as_dict(self) -> dict[str, Any]:
        """The plain data that `--json` prints."""
        return {name: _plain(value) for name, value in vars(self).items()}


class LeftOut(str):
    """A warning that a folder was not covered. The command then exits with `exit_code`."""

    exit_code = 1

    @classmethod
    def of(cls, text: str, fault: Any) -> Self:
        warning = cls(text)
        warning.exit_code = fault.exit_code
        return warning


class Result(Record):
    """What a command returns."""

    warnings: list[str] = []

    def exit_status(self) -> int:
        codes = [text.exit_code for text in self.warnings if isinstance(text, LeftOut)]
        return max([int(self.has_findings()), *codes])

    def has_findings(self) -> bool:
        """Whether the command exits 1."""
        return False


class Receipt(Result):
    """A change that is on the disk for good. All three are None when there was none."""

    id: str | None = None
    tag: str | None = None
    commit: str | None = None


class Notice(Record):
    """Something to look at, and what to do about it."""

    code: str
    message: str
    hint: str


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.as_dict()
    if isinstance(value, list | tuple):
        return [item if isinstance(item, str) else _plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value
