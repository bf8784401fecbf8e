"""Version control for an AI agent's Markdown memory. Start with `Memory`."""

from gitmem.errors import BadInput, GitmemError, Refused, StorageFault
from gitmem.version import VERSION as __version__

__all__ = ["BadInput", "GitmemError", "Memory", "Refused", "StorageFault", "__version__"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.api import Memory
    from gitmem.types import *  # noqa: F403
else:

    def __getattr__(name):
        """On use, so that a hook loads no `Memory`, and a write none of the features' types."""
        if name in ("Memory", "api"):
            from gitmem.api import Memory

            globals()["Memory"] = Memory
            return globals()[name]
        if name[:1].isupper():
            from gitmem import types

            if name in types.__all__:
                return getattr(types, name)
        raise AttributeError(f"module 'gitmem' has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
