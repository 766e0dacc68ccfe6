"""Empty stores as the first release made them."""

from alembic import command
from alembic.config import Config

from shopsync.settings import load_settings
from shopsync.store import migrate
from shopsync.store.store import Store, store_url


async def make_store_of_format_0007(hub):
    def create_tables(connection):
        config = Config(attributes={"connection": connection, "version_table": migrate.VERSION_TABLE})
        config.set_main_option("script_location", str(migrate._SCRIPTS))
        command.upgrade(config, "0007")

    store = Store(store_url(load_settings(hub.config())))
    async with store.write() as connection:
        await connection.run_sync(create_tables)
    await store.aclose()
