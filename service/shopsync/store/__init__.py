"""The store (shopsync's own database), and what differs between SQLite, MariaDB and MySQL."""
