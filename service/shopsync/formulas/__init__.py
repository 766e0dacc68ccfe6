"""Makes values from a row's cells: formulas, templates, and numbers with their units. It knows no file or product."""
