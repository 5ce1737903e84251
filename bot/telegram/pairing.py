"""Set-up's two questions to Telegram: is this a bot, and who is its owner?"""

import asyncio
from contextlib import suppress

from bot.telegram.client import TokenRejected, call, get_updates, open_bot
from tools.core.errors import Failure


async def bot_username(token: str, base_url: str) -> str:
    async with open_bot(token, base_url) as bot:
        return (await call(bot.get_me())).username or ""


async def wait_for_owner(token: str, base_url: str, code: str) -> tuple[int, str, str]:
    """The id, name and language tag of the first person to send `/start <code>` in a private chat."""
    async with open_bot(token, base_url) as bot:
        await call(bot.delete_webhook(drop_pending_updates=False))
        offset = None
        while True:
            try:
                updates = await get_updates(bot, offset, 20)
            except TokenRejected:
                raise
            except Failure:
                await asyncio.sleep(2)
                continue
            for update in updates:
                offset = update["update_id"] + 1
                message = update.get("message", {})
                if message.get("text") == f"/start {code}" and message["chat"]["type"] == "private":
                    # The update stays unconfirmed, so the bot's first start greets the owner.
                    with suppress(Failure):
                        await get_updates(bot, update["update_id"], 0)
                    sender = message["from"]
                    return sender["id"], sender.get("first_name", ""), sender.get("language_code", "")
