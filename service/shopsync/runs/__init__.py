"""Runs of long jobs, such as scans and imports: how they are queued, carried out, resumed and scheduled."""
