"""The limit on every file that comes through the chat."""

from tools.core.text.i18n import deferred

LARGEST_DOWNLOAD = 20 * 2**20
TOO_LARGE = deferred("Telegram hands me no file over 20 MB, so send a smaller one.")
