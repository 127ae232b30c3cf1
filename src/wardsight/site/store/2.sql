-- lost: the boxes of those who were already out of sight when the room was last seen. `people` holds the others.
ALTER TABLE rooms ADD COLUMN lost TEXT NOT NULL DEFAULT '[]';
