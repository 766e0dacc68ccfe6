import gc


def start() -> None:
    # Importing makes little garbage, and much for the collector to walk. `run_command` switches it on again.
    gc.disable()
    from shopsync.cli.main import main

    main()


if __name__ == "__main__":
    start()
