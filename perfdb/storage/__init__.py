"""The database file: opening it, installing the SQL, and writing runs into it."""
