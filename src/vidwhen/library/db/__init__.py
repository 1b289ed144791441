"""The library's SQLite file. All of its SQL is here."""
