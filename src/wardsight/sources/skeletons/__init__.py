"""Skeletons that other programs found are read as if they were saved tracks. `reading` joins the steps."""
