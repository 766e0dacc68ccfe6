"""shopsync's own tables, and what differs between SQLite and MariaDB."""
