"""The things that shopsync does with a shop. Each is one package, and none imports another."""
