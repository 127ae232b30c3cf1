-- Ids are never used twice, since receivers tell a repeated delivery by its id.
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    camera TEXT NOT NULL,
    zone TEXT NOT NULL,
    person INTEGER,
    label TEXT NOT NULL,
    start REAL NOT NULL,
    end REAL NOT NULL,
    confidence REAL NOT NULL,
    scores TEXT NOT NULL,
    box TEXT NOT NULL,
    counted INTEGER NOT NULL DEFAULT 0, -- it adds to its zone's trend
    review TEXT,
    reviewed_label TEXT,
    reviewer TEXT
);
CREATE INDEX events_by_time ON events (start);
CREATE INDEX events_by_camera ON events (camera, start, zone, label, review);
CREATE INDEX events_by_zone ON events (zone, start, label, review);
CREATE INDEX events_by_label ON events (label, start, review);
CREATE INDEX events_by_review ON events (review, start) WHERE review IS NOT NULL;
CREATE INDEX events_by_person ON events (camera, person, start);

-- tracks: the bytes of a track file, whose first tick is at `start`.
CREATE TABLE snippets (
    event INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    start REAL NOT NULL,
    tracks BLOB NOT NULL
);
CREATE INDEX snippets_by_time ON snippets (start);

-- An hour with no row was not watched.
CREATE TABLE hours (
    zone TEXT NOT NULL,
    hour INTEGER NOT NULL,
    camera TEXT NOT NULL,
    watched REAL NOT NULL DEFAULT 0,
    person_seconds REAL NOT NULL DEFAULT 0,
    readable_seconds REAL NOT NULL DEFAULT 0,
    symptoms INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (zone, hour, camera)
) WITHOUT ROWID;
CREATE TRIGGER count_new AFTER INSERT ON events WHEN new.counted BEGIN
    INSERT INTO hours (zone, hour, camera, symptoms) VALUES (new.zone, CAST(new.start / 3600 AS INTEGER), new.camera, 1)
    ON CONFLICT DO UPDATE SET symptoms = symptoms + 1;
END;
CREATE TRIGGER count_again AFTER UPDATE OF counted ON events BEGIN
    UPDATE hours SET symptoms = symptoms + new.counted - old.counted
    WHERE (zone, hour, camera) = (new.zone, CAST(new.start / 3600 AS INTEGER), new.camera);
END;

-- The unbroken stretches in which a camera was really watched.
CREATE TABLE watched (camera TEXT NOT NULL, start REAL NOT NULL, end REAL NOT NULL, PRIMARY KEY (camera, start))
WITHOUT ROWID;

CREATE TABLE stays (
    camera TEXT NOT NULL,
    person INTEGER NOT NULL,
    zone TEXT NOT NULL,
    end REAL NOT NULL,
    readable_seconds REAL NOT NULL DEFAULT 0,
    coughs INTEGER NOT NULL DEFAULT 0,
    sneezes INTEGER NOT NULL DEFAULT 0,
    evidence TEXT,
    PRIMARY KEY (camera, person)
) WITHOUT ROWID;
CREATE INDEX stays_by_time ON stays (end);

-- people: the boxes of those who are in the room or were lost in it. down: those who have long been on the floor.
-- numbered: the highest person number given out.
CREATE TABLE rooms (camera TEXT PRIMARY KEY, people TEXT NOT NULL, down TEXT NOT NULL, numbered INTEGER NOT NULL);

-- What has happened in a zone since it was last cleaned.
CREATE TABLE soiled (
    zone TEXT NOT NULL,
    label TEXT NOT NULL,
    confidence REAL NOT NULL,
    time REAL NOT NULL,
    PRIMARY KEY (zone, label)
);

CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    camera TEXT,
    zone TEXT,
    text TEXT NOT NULL,
    event INTEGER REFERENCES events ON DELETE SET NULL,
    raised REAL NOT NULL,
    announced REAL NOT NULL,
    repeats INTEGER NOT NULL DEFAULT 0,
    resolved REAL,
    acknowledged REAL,
    acknowledged_by TEXT
);
CREATE INDEX alerts_by_event ON alerts (event);
CREATE INDEX alerts_by_time ON alerts (raised);
CREATE INDEX alerts_unresolved ON alerts (kind) WHERE resolved IS NULL;
CREATE INDEX alerts_unacknowledged ON alerts (kind) WHERE acknowledged IS NULL;

-- What is to be announced, in order. It points to its subject, so erasing that leaves no copy.
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    event INTEGER REFERENCES events ON DELETE CASCADE,
    alert INTEGER REFERENCES alerts ON DELETE CASCADE
);
CREATE INDEX messages_by_event ON messages (event);
CREATE INDEX messages_by_alert ON messages (alert);
-- It has a row in a backup, until that is restored.
CREATE TABLE copied (time REAL NOT NULL);
CREATE TABLE receivers (name TEXT PRIMARY KEY, delivered INTEGER NOT NULL);

-- password: an Argon2 hash, or null for one who has a token. Keys are the SHA-256 of tokens and session cookies.
CREATE TABLE users (name TEXT PRIMARY KEY COLLATE NOCASE, role TEXT NOT NULL, password TEXT);
CREATE TABLE keys (
    digest TEXT PRIMARY KEY,
    user TEXT NOT NULL COLLATE NOCASE REFERENCES users ON DELETE CASCADE,
    expires REAL
);
CREATE TABLE audit (id INTEGER PRIMARY KEY, time REAL NOT NULL, user TEXT NOT NULL, action TEXT NOT NULL);
