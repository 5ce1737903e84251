-- The event that the owner's own write made of another: by a move to another calendar, a split or an Undo.
CREATE TABLE calendar_successors (
    event TEXT NOT NULL,
    successor TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (event, successor)
);
