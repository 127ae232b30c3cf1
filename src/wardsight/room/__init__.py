"""This package keeps the state of a room: who is in it, who is on its floor, and whether a robot may enter."""
