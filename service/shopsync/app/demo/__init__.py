"""`shopsync demo`: a sample shop, and a tour of what shopsync does with it."""
