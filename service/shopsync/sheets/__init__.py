"""What the export of a sheet and the import of its edits must agree on: fields, the text of cells, and stamps."""
