"""The yardstick: python-telegram-bot and the anthropic SDK with nothing around them. It stores nothing."""

import os

import anthropic
from telegram import LinkPreviewOptions, Update
from telegram.ext import Application, ContextTypes, MessageHandler, filters

model = anthropic.AsyncAnthropic()


async def echo(update: Update, context: ContextTypes.DEFAULT_TYPE) -> None:
    messages = [{"role": "user", "content": update.message.text}]
    async with model.messages.stream(model="claude-sonnet-5-6", max_tokens=1024, messages=messages) as stream:
        text = await stream.get_final_text()
    await update.message.reply_text(text, link_preview_options=LinkPreviewOptions(is_disabled=True))


builder = Application.builder().token(os.environ["TELEGRAM_BOT_TOKEN"])
application = builder.base_url(f"{os.environ['TELEGRAM_BASE_URL']}/bot").build()
application.add_handler(MessageHandler(filters.TEXT, echo))
application.run_polling(allowed_updates=["message"])
