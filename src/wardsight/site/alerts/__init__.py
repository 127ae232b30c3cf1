"""This package follows each alert until it is answered: whom it goes to and when, its wording, and its link."""
