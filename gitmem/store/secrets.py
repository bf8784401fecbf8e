"""The secret rules as this workspace has set them. They load on use: a `tick` needs none."""

from __future__ import annotations

from gitmem.errors import Refused
from gitmem.store.settings import CONFIG_PATH


class Secrets:
    def __init__(self, allowed: list[str]) -> None:
        self._allowed = allowed

    def mask(self, data: bytes) -> bytes:
        from gitmem.text.secrets.masking import mask_bytes

        return mask_bytes(data, self._allowed)

    def mask_text(self, text: str) -> str:
        from gitmem.text.secrets.detect import mask

        return mask(text, self._allowed)

    def refuse(self, *texts: str | None) -> None:
        from gitmem.text.secrets.detect import find

        for text in texts:
            for secret in find(text or "", self._allowed):
                raise Refused(
                    "secret",
                    f"This looks like a secret ({secret.rule}), so nothing was written.",
                    "Note where it is kept instead. If it is no secret, add it to "
                    f"allow_secrets in {CONFIG_PATH}.",
                )
