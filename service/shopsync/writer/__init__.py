"""The only code that writes WordPress's tables. It takes plain changes, and applies them in batches."""
