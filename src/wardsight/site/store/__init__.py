"""This package keeps the site's SQLite database. Times in it are seconds since 1970, UTC."""
