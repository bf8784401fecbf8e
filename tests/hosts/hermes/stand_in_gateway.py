"""Hermes's real gateway with a stand-in for Telegram. Hermes's own Python runs this.

Each line of input is [sender, text], a direct message. Each line of output is what was sent back.
"""

import asyncio
import json
import sys

from agent.shell_hooks import register_from_config
from gateway.config import GatewayConfig, Platform, PlatformConfig
from gateway.platforms.base import BasePlatformAdapter, MessageEvent, SendResult
from gateway.run import GatewayRunner
from hermes_cli.config import load_config
from hermes_cli.plugins import discover_plugins

OUT, sys.stdout = sys.stdout, sys.stderr
sent = []


class Telegram(BasePlatformAdapter):
    async def connect(self, **_):
        return True

    async def disconnect(self):
        """There is no connection."""

    async def send(self, chat_id, content, reply_to=None, metadata=None):
        sent.append(content)
        return SendResult(success=True, message_id="1")

    async def get_chat_info(self, chat_id):
        return {"name": chat_id, "type": "dm"}


async def main():
    discover_plugins()
    register_from_config(load_config())
    settings = PlatformConfig(enabled=True, token="unused")
    runner = GatewayRunner(GatewayConfig(platforms={Platform.TELEGRAM: settings}))
    adapter = runner.adapters[Platform.TELEGRAM] = Telegram(settings, Platform.TELEGRAM)
    adapter.set_message_handler(runner._handle_message)
    while line := await asyncio.to_thread(sys.stdin.readline):
        sender, text = json.loads(line)
        source = adapter.build_source(chat_id=sender, chat_type="dm", user_id=sender)
        await adapter.handle_message(MessageEvent(text=text, source=source))
        await asyncio.gather(*adapter._background_tasks)
        print(json.dumps("\n".join(sent)), file=OUT, flush=True)
        sent.clear()


asyncio.run(main())
