"""What the process that commands are forked from does beforehand, so that they need not each do it."""

import gc
from importlib import import_module

_MODULES = (
    *("aiosqlite", "alembic.command", "arq", "asyncmy", "httpcore", "oauthlib.oauth1", "pymysql"),
    "uvicorn.protocols.http.httptools_impl",
    "shopsync.app.runtime.libraries",
    "shopsync.app.api.server",
    "shopsync.app.cli.doctor",
    "shopsync.app.cli.main",
    "shopsync.features.marketplaces.preview",
    "shopsync.features.mirrors.mirror",
    "shopsync.features.imports.importer",
    "shopsync.app.ops.doctor.examination",
    "shopsync.writer.undo",
    "tests.support.accidents",
)

gc.disable()  # as `python -m shopsync` does while it imports
for name in _MODULES:
    import_module(name)
import_module("shopsync.settings").Settings.model_rebuild()  # it puts off building its validator
