"""The database's layout, as the steps that build it.

A database's version is the number of steps that it has had. People's files depend on every
released step, so never edit one: append another.
"""

APPLICATION_ID = int.from_bytes(b"pour")
UNDATED = -(2**62)  # the time of a rating that came with none, which is before every other

_FIRST = """
-- The app's profiles. AUTOINCREMENT keeps a deleted profile's id from passing to a new one.
CREATE TABLE drinkers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    token_hash BLOB NOT NULL UNIQUE,
    likes TEXT NOT NULL DEFAULT '',
    dislikes TEXT NOT NULL DEFAULT '',
    example INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0
);
-- A rating is kept as given, beside the top of its scale. A null rating is had but not rated.
-- `beer` is an id on `site`. Times are ISO 8601, with no zone. `example` marks what came with
-- the example, as against what its visitor added.
CREATE TABLE checkins (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    drinker INTEGER NOT NULL REFERENCES drinkers ON DELETE CASCADE,
    site TEXT, beer TEXT, name TEXT, brewery TEXT, style TEXT,
    abv REAL, ibu REAL, crowd_rating REAL,
    rating REAL, time TEXT, scale REAL NOT NULL,
    example INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX checkins_by_drinker ON checkins (drinker);
-- The tap list in front of each drinker, as JSON.
CREATE TABLE menus (
    drinker INTEGER PRIMARY KEY REFERENCES drinkers ON DELETE CASCADE,
    menu TEXT NOT NULL,
    example INTEGER NOT NULL DEFAULT 0
);

-- What a site has changed since its model was trained. A null rating is a deleted one.
CREATE TABLE users (user TEXT PRIMARY KEY, revision INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE ratings (
    user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    beer TEXT NOT NULL,
    rating REAL, scale REAL, time TEXT,
    PRIMARY KEY (user, beer)
) WITHOUT ROWID;
CREATE TABLE deleted_users (user_hash BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE beers (
    beer TEXT PRIMARY KEY, name TEXT, brewery TEXT, style TEXT, abv REAL
) WITHOUT ROWID;
CREATE TABLE out_of_stock (beer TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE beers_revision (revision INTEGER NOT NULL);
INSERT INTO beers_revision VALUES (0);
"""

_SECOND = f"""
-- Every rating and deletion has a time, in milliseconds since 1970 (UTC). The deletions so far
-- had none, and are dated now, so that they stand. So is a rating from the future, which no
-- correction could otherwise follow.
ALTER TABLE ratings RENAME TO old_ratings;
CREATE TABLE ratings (
    user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    beer TEXT NOT NULL,
    rating REAL, scale REAL, time INTEGER NOT NULL,
    PRIMARY KEY (user, beer)
) WITHOUT ROWID;
UPDATE old_ratings SET time = 'now' WHERE rating IS NULL OR julianday(time) > julianday('now') + 1;
INSERT INTO ratings SELECT user, beer, rating, scale,
    ifnull(round((julianday(time) - julianday('1970-01-01')) * 86400000), {UNDATED})
FROM old_ratings;
DROP TABLE old_ratings;

-- Order lines and check-ins that came with no rating.
CREATE TABLE unrated (
    user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    beer TEXT NOT NULL,
    time INTEGER NOT NULL,
    quantity REAL NOT NULL,
    PRIMARY KEY (user, beer, time)
) WITHOUT ROWID;

-- A deletion is kept for any id, but only having a beer makes the id a user.
ALTER TABLE users ADD COLUMN has_rated INTEGER NOT NULL DEFAULT 0;
UPDATE users SET has_rated = 1 WHERE user IN (SELECT user FROM ratings WHERE rating NOT NULL);

-- 'listed', 'removed', or 'unknown' for an id that was rated and never added.
ALTER TABLE beers ADD COLUMN status TEXT NOT NULL DEFAULT 'listed';

-- `erasures` counts the deletions that may have left traces on the disk. `undated_stand` is set
-- until the ratings that were stored with no time have met the model whose own they replaced.
CREATE TABLE state (
    beers_revision INTEGER NOT NULL,
    erasures INTEGER NOT NULL,
    undated_stand INTEGER NOT NULL,
    probe BLOB
);
INSERT INTO state SELECT
    revision,
    EXISTS (SELECT 1 FROM deleted_users UNION ALL SELECT 1 FROM sqlite_sequence WHERE seq),
    EXISTS (SELECT 1 FROM ratings WHERE time = {UNDATED}),
    NULL
FROM beers_revision;
DROP TABLE beers_revision;

-- The id names the app's cookie, so that two servers on one host keep theirs apart.
-- `invitation` is the secret in the link for `serve --invite`.
CREATE TABLE app AS
SELECT lower(hex(randomblob(4))) AS id, lower(hex(randomblob(16))) AS invitation;
-- Tokens that were handed out, and have not been used yet.
CREATE TABLE new_tokens (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    drinker INTEGER NOT NULL REFERENCES drinkers ON DELETE CASCADE,
    token_hash BLOB NOT NULL UNIQUE
);
ALTER TABLE drinkers ADD COLUMN diet TEXT NOT NULL DEFAULT '';
ALTER TABLE drinkers ADD COLUMN avoid TEXT NOT NULL DEFAULT '';
ALTER TABLE drinkers ADD COLUMN tonight TEXT;  -- wishes and filters, as JSON
ALTER TABLE drinkers ADD COLUMN tonight_until REAL;  -- Unix time
ALTER TABLE drinkers ADD COLUMN site_user TEXT;
ALTER TABLE drinkers ADD COLUMN idle_since REAL;  -- Unix time, for an example

-- A drinker has many tap lists. The highest `opened` is in front of them. `reading` is JSON: the
-- skipped lines, the reader's notes and doubts, and the site whose ids the drinks have.
CREATE TABLE places (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    drinker INTEGER NOT NULL REFERENCES drinkers ON DELETE CASCADE,
    key TEXT NOT NULL, name TEXT NOT NULL, address TEXT, day TEXT, reading TEXT NOT NULL,
    opened INTEGER NOT NULL DEFAULT 0,
    example INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX places_by_drinker ON places (drinker);
-- `drink` is JSON, and so is `as_read`, which only a corrected line has.
CREATE TABLE lines (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    place INTEGER NOT NULL REFERENCES places ON DELETE CASCADE,
    position INTEGER NOT NULL, drink TEXT NOT NULL, as_read TEXT,
    removed INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX lines_by_place ON lines (place);
INSERT INTO places (id, drinker, key, name, reading, example) SELECT
    drinker, drinker, lower(hex(randomblob(8))), 'Tap list', json_remove(menu, '$.drinks'), example
FROM menus;
INSERT INTO lines (place, position, drink)
SELECT drinker, key, value FROM menus, json_each(menu, '$.drinks');
DROP TABLE menus;
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    place INTEGER NOT NULL REFERENCES places ON DELETE CASCADE,
    jpeg BLOB NOT NULL
);
CREATE INDEX photos_by_place ON photos (place);

-- `tapped`: given in the app, perhaps on a `line`. Of those so far, only a time to the second with
-- no id suggests that. A `removed` one stays, so that the next upload does not bring it back.
ALTER TABLE checkins ADD COLUMN tapped INTEGER NOT NULL DEFAULT 0;
ALTER TABLE checkins ADD COLUMN line INTEGER;
ALTER TABLE checkins ADD COLUMN removed INTEGER NOT NULL DEFAULT 0;
UPDATE checkins SET tapped = 1 WHERE beer IS NULL AND time NOT LIKE '%:00' AND NOT example;

-- The latest changes. `undo` is the steps back as JSON, and null once they are taken. `once` names
-- the request, so that one that is sent twice counts once.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    drinker INTEGER NOT NULL REFERENCES drinkers ON DELETE CASCADE,
    place INTEGER REFERENCES places ON DELETE CASCADE,
    kind TEXT NOT NULL, once TEXT, said TEXT NOT NULL, undo TEXT
);
CREATE INDEX changes_by_drinker ON changes (drinker, kind);
CREATE INDEX changes_by_place ON changes (place);

-- Friends who share one tap list, `until` a Unix time.
CREATE TABLE tables (
    code TEXT PRIMARY KEY,
    place INTEGER NOT NULL REFERENCES places ON DELETE CASCADE,
    host INTEGER NOT NULL REFERENCES drinkers ON DELETE CASCADE,
    until REAL NOT NULL
);
CREATE TABLE seats (
    drinker INTEGER NOT NULL UNIQUE REFERENCES drinkers ON DELETE CASCADE,
    code TEXT NOT NULL REFERENCES tables ON DELETE CASCADE,
    name TEXT NOT NULL
);
"""

MIGRATIONS: tuple[str, ...] = (_FIRST, _SECOND)
