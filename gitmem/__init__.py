"""Version control for an AI agent's Markdown memory. Start with `Memory`."""

from gitmem.api import Memory
from gitmem.errors import BadInput, GitmemError, Refused, StorageFault
from gitmem.version import VERSION as __version__

__all__ = ["BadInput", "GitmemError", "Memory", "Refused", "StorageFault", "__version__"]
