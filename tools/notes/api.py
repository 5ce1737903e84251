"""Notes and memory, as the rest of the program sees them. A `prefix` is a folder, and None is all notes."""

from tools.core.actions.dispatcher import Dispatcher
from tools.core.feature import Command, Feature, OnTap
from tools.core.meaning.index import MeaningIndex
from tools.core.storage.db import Database
from tools.core.text.i18n import deferred
from tools.notes import memory, views
from tools.notes.commands import NoteCommands
from tools.notes.meaning import NoteCorpus
from tools.notes.paths import folder, overlap, title
from tools.notes.read_tools import NoteRead, NoteSearch
from tools.notes.search import NotePage, Position, about, listing
from tools.notes.store import LARGEST, Note, anchor, as_file, changes, get
from tools.notes.transfer import Report, export_folder, import_folder
from tools.notes.views import Screen, draw
from tools.notes.write.tools import NoteDelete, NoteWrite

__all__ = [
    "LARGEST",
    "Note",
    "NoteCorpus",
    "NotePage",
    "Position",
    "Report",
    "Screen",
    "about",
    "anchor",
    "as_file",
    "changes",
    "draw",
    "export_folder",
    "feature",
    "folder",
    "get",
    "import_folder",
    "listing",
    "overlap",
    "title",
]


def feature(db: Database, dispatcher: Dispatcher, meaning: MeaningIndex) -> Feature:
    typed = NoteCommands(db, dispatcher)
    facts = memory.Memory(db, dispatcher)
    return Feature(
        tools=[NoteSearch(db, meaning), NoteRead(db), NoteWrite(db), NoteDelete(db), memory.Remember(db)],
        commands=[
            Command("note", deferred("Save a note: /note the gate code is 4711"), typed.note),
            Command("notes", deferred("Your notes, or search them: /notes boiler"), typed.notes),
            Command("memory", deferred("What I remember about you"), facts.on_command),
        ],
        actions=[
            OnTap(Screen, typed.on_show),
            OnTap(views.DeleteNote, typed.on_delete),
            OnTap(views.RestoreNote, typed.on_write),
            OnTap(views.OpenFile, typed.on_open_file),
            OnTap(views.DeleteFile, typed.on_write),
            OnTap(memory.ForgetFact, facts.on_forget),
            OnTap(memory.MemoryPage, facts.on_page),
        ],
        prompt=facts.prompt,
    )
