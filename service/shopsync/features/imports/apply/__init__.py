"""Turns rows into changes to posts, inside the writer's transaction."""
