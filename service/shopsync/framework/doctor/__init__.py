"""The building blocks of the checks that `shopsync doctor` runs, and the steps that several features share."""
