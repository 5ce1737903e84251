-- Without these, each row that is pruned costs a pass over the whole table that refers to it.
CREATE INDEX shown_outbox ON shown (outbox_id);
CREATE INDEX notes_seq ON notes (seq);
CREATE INDEX note_imports_id ON note_imports (id);
