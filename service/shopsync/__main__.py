"""Starts the command line, for both `shopsync` and `python -m shopsync`."""

import gc


def start() -> None:
    # Imports create many objects and little garbage, so collecting would only slow the start.
    # `prepare_process` switches the collector on again.
    gc.disable()
    from shopsync.app.cli.main import main

    main()


if __name__ == "__main__":
    start()
