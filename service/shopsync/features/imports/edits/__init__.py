"""Imports a sheet that shopsync has exported, and writes only the cells that people have edited in it."""
