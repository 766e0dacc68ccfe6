"""Imports the libraries that every command needs, without the large parts of them that shopsync never uses.

Those parts would take a fifth of a command's start. Nothing else depends on this module: without it, all is imported.
"""

import sys
from importlib import import_module
from types import ModuleType


class _Blank(ModuleType):
    """A stand-in for a module. Whatever is imported from it is None."""

    def __getattr__(self, name: str) -> None:
        return None


def import_libraries() -> None:
    # structlog takes rich, if that is installed, for tracebacks that we print plainly.
    _import_with("structlog", {"rich": None})
    # The package offers the ORM's sessions beside the engines, and so imports the whole ORM.
    asynchronous = "sqlalchemy.ext.asyncio"
    _import_with(asynchronous, {name: _Blank(name) for name in (f"{asynchronous}.session", f"{asynchronous}.scoping")})
    # Should httpx be needed, it does without its own command line, and so without click, rich and pygments.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


def _import_with(library: str, stand_ins: dict[str, ModuleType | None]) -> None:
    """Import a library while these modules are replaced. One that is replaced by None seems not to be installed."""
    replaced = stand_ins.keys() - sys.modules.keys()
    sys.modules.update({name: stand_ins[name] for name in replaced})  # type: ignore[misc]
    try:
        import_module(library)
    finally:
        for name in replaced:
            del sys.modules[name]
