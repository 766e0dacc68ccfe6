"""Writes the rows that an import rejected as a file of their own, for a person to mend and upload."""
