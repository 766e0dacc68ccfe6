"""The imports that are set up and saved on the dashboard, and not written in the settings file."""
