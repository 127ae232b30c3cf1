-- evidence: sight, sound or both. listened: its camera was listening, so the trend compares it with other such time.
ALTER TABLE events ADD COLUMN evidence TEXT NOT NULL DEFAULT 'sight';
ALTER TABLE events ADD COLUMN listened INTEGER NOT NULL DEFAULT 0;

-- These are the parts of readable_seconds and of symptoms in which the camera was listening.
ALTER TABLE stays ADD COLUMN listened_seconds REAL NOT NULL DEFAULT 0;
ALTER TABLE hours ADD COLUMN listened_seconds REAL NOT NULL DEFAULT 0;
ALTER TABLE hours ADD COLUMN listened_symptoms INTEGER NOT NULL DEFAULT 0;

DROP TRIGGER count_new;
CREATE TRIGGER count_new AFTER INSERT ON events WHEN new.counted BEGIN
    INSERT INTO hours (zone, hour, camera, symptoms, listened_symptoms)
    VALUES (new.zone, CAST(new.start / 3600 AS INTEGER), new.camera, 1, new.listened)
    ON CONFLICT DO UPDATE SET symptoms = symptoms + 1, listened_symptoms = listened_symptoms + new.listened;
END;
DROP TRIGGER count_again;
CREATE TRIGGER count_again AFTER UPDATE OF counted ON events BEGIN
    UPDATE hours SET
        symptoms = symptoms + new.counted - old.counted,
        listened_symptoms = listened_symptoms + (new.counted - old.counted) * new.listened
    WHERE (zone, hour, camera) = (new.zone, CAST(new.start / 3600 AS INTEGER), new.camera);
END;
