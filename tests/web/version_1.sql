-- A frozen database of schema version 1, with invented rows. Every release must open it.
PRAGMA application_id = 1886352754;
PRAGMA user_version = 1;
CREATE TABLE drinkers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    token_hash BLOB NOT NULL UNIQUE,
    likes TEXT NOT NULL DEFAULT '',
    dislikes TEXT NOT NULL DEFAULT '',
    example INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE checkins (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    drinker INTEGER NOT NULL REFERENCES drinkers ON DELETE CASCADE,
    site TEXT, beer TEXT, name TEXT, brewery TEXT, style TEXT,
    abv REAL, ibu REAL, crowd_rating REAL,
    rating REAL, time TEXT, scale REAL NOT NULL,
    example INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX checkins_by_drinker ON checkins (drinker);
CREATE TABLE menus (
    drinker INTEGER PRIMARY KEY REFERENCES drinkers ON DELETE CASCADE,
    menu TEXT NOT NULL,
    example INTEGER NOT NULL DEFAULT 0
);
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

INSERT INTO drinkers VALUES
    (1, X'fafdcdb608ed43c6210b13a47152bb6be5fcd5d9051ad176a286a6fd04737f11', 'Stout', 'Sour', 0, 3);
INSERT INTO checkins VALUES
    (1, 1, 'untappd', '11', 'Black Harbour', 'Harbour Brewing', 'Stout', 6, 30, 3.9, 4.5, '2024-03-01T20:15:42', 5, 0),
    (2, 1, NULL, NULL, 'Salt Marsh', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 5, 0);
INSERT INTO menus VALUES (1, '{"site": null, "drinks": [
    {"beer": null, "name": "Pucker Up", "brewery": null, "style": "Gose", "abv": 4.2, "ibu": null,
     "crowd_rating": null, "description": null, "line": "Pucker Up, Gose, 4.2%"},
    {"beer": "12", "name": "Night Shift", "brewery": "Harbour Brewing", "style": "Stout", "abv": 7.0,
     "ibu": 40.0, "crowd_rating": 4.1, "description": "Roasty", "line": null}],
    "skipped": [{"line": "On tap", "reason": "a heading"}]}', 0);
INSERT INTO users VALUES ('a b/ü', 2);
INSERT INTO ratings VALUES ('a b/ü', '007', 8, 10, '2024-03-01T20:15:42'), ('a b/ü', '8', NULL, NULL, NULL);
INSERT INTO deleted_users VALUES (X'283bb9deef02e6843abfb538efa1eca70801bd8a701c3f98191e123496339247');
INSERT INTO beers VALUES ('007', 'Night Shift', 'Harbour Brewing', 'Stout', 7);
INSERT INTO out_of_stock VALUES ('007');
