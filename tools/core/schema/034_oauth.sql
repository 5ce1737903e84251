-- Those that registered themselves. A client whose id is the address of its metadata has no row.
CREATE TABLE oauth_clients (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    redirects TEXT NOT NULL,
    created_at REAL NOT NULL
);

-- A door token that was given by OAuth. Nobody has the secret of its own digest.
CREATE TABLE oauth_grants (
    token INTEGER PRIMARY KEY REFERENCES door_tokens,
    client TEXT NOT NULL,
    resource TEXT NOT NULL
);

CREATE TABLE oauth_secrets (
    digest TEXT PRIMARY KEY,
    token INTEGER NOT NULL REFERENCES oauth_grants,
    kind TEXT NOT NULL CHECK (kind IN ('access', 'refresh')),
    -- Null for a refresh token until it is replaced.
    ends_at REAL
) WITHOUT ROWID;

CREATE INDEX oauth_secrets_token ON oauth_secrets (token, ends_at);
