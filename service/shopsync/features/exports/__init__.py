"""Exports: files of the catalogue's products that are kept current, such as feeds for Google and Meta."""
