"""Promises as a feature."""

from tools.core.feature import Feature, OnTap, Retention
from tools.core.storage.db import Database
from tools.mail.promises import open_items, store, views
from tools.mail.promises.intake import PROMISES
from tools.mail.promises.tool import NotePromise


def feature(db: Database) -> Feature:
    return Feature(
        tools=[NotePromise(db)],
        actions=[OnTap(views.MarkPromise, open_items.on_mark)],
        preferences=[PROMISES],
        retention=[Retention(90, store.prune)],
        open_items=open_items.source(db),
    )
