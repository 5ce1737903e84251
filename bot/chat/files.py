"""The limit on every file that comes through the chat."""

LARGEST_DOWNLOAD = 20 * 2**20
TOO_LARGE = "Telegram hands me no file over 20 MB, so send a smaller one."
