"""Version control for an AI agent's Markdown memory. Start with `Memory`."""

from gitmem.api import Memory
from gitmem.errors import BadInput, GitmemError, Refused, StorageFault
from gitmem.version import VERSION as __version__

__all__ = ["BadInput", "GitmemError", "Memory", "Refused", "StorageFault", "__version__"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.types import *  # noqa: F403
else:

    def __getattr__(name):
        """The types load every feature, which a write cannot afford."""
        if name[:1].isupper():
            from gitmem import types

            if name in types.__all__:
                return getattr(types, name)
        raise AttributeError(f"module 'gitmem' has no attribute {name!r}")
