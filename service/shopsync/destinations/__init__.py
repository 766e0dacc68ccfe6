"""What follows the catalogue and is told of its changes."""
