"""The jobs that keep the catalogue equal to its source."""
