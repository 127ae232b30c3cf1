-- subject: the part of the site that a fault or a notice is about. told: the names of the receivers told, as JSON.
ALTER TABLE alerts ADD COLUMN subject TEXT;
ALTER TABLE alerts ADD COLUMN told TEXT NOT NULL DEFAULT '[]';
ALTER TABLE alerts ADD COLUMN outcome TEXT;
ALTER TABLE alerts ADD COLUMN outcome_by TEXT;
ALTER TABLE alerts ADD COLUMN note TEXT;
DROP INDEX alerts_unacknowledged;

-- priority: 0 is sent first. recipients: the names of the people's receivers that it is for, as JSON.
ALTER TABLE messages ADD COLUMN priority INTEGER NOT NULL DEFAULT 2;
ALTER TABLE messages ADD COLUMN created REAL NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN recipients TEXT NOT NULL DEFAULT '[]';
UPDATE messages SET priority = 1 WHERE alert IS NOT NULL;
UPDATE messages SET priority = 0 WHERE event IN (SELECT id FROM events WHERE label = 'fall') OR id IN (
    SELECT min(m.id) FROM messages m JOIN alerts a ON a.id = alert
    WHERE kind IN ('fall', 'floor', 'bed_exit') GROUP BY alert
);
CREATE INDEX messages_by_priority ON messages (priority, id);

-- The last message of each priority up to which a receiver has had them all.
CREATE TABLE cursors (
    receiver TEXT NOT NULL,
    priority INTEGER NOT NULL,
    message INTEGER NOT NULL,
    PRIMARY KEY (receiver, priority)
) WITHOUT ROWID;
INSERT INTO cursors SELECT name, column1, delivered FROM receivers, (VALUES (0), (1), (2));
DROP TABLE receivers;

CREATE TABLE set_aside (
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    receiver TEXT NOT NULL,
    PRIMARY KEY (message, receiver)
) WITHOUT ROWID;

-- When a receiver first took an alert, or else why it refused it.
CREATE TABLE receipts (
    alert INTEGER NOT NULL REFERENCES alerts ON DELETE CASCADE,
    receiver TEXT NOT NULL,
    time REAL NOT NULL,
    refusal TEXT,
    PRIMARY KEY (alert, receiver)
) WITHOUT ROWID;

-- It has one row. clock: the time when retention last ran. link_key: signs the links in messages.
CREATE TABLE site (clock REAL, link_key BLOB);
INSERT INTO site VALUES (NULL, NULL);
-- time: what the clock showed after the jump. seconds: negative if it went back.
CREATE TABLE clock_jumps (id INTEGER PRIMARY KEY, time REAL NOT NULL, seconds REAL NOT NULL);
