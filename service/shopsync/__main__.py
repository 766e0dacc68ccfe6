"""Starts the command line, for both `shopsync` and `python -m shopsync`, or a helper process."""

import gc
import os

from shopsync.app.runtime.libraries import import_libraries


def start() -> None:
    _hasten_imports()
    from shopsync.app.cli.main import main

    main()


def start_helper() -> None:
    _hasten_imports()
    from shopsync.app.runtime.helper_process import main

    main()


def _hasten_imports() -> None:
    # Imports create many objects and little garbage, so collecting would only slow the start.
    # `prepare_process` switches the collector on again.
    gc.disable()
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # or it reads every installed package's metadata for them
    import_libraries()


if __name__ == "__main__":
    start()
