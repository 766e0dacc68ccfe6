"""Saves small named values, such as cursors, in shopsync's database, where any process may change them."""

from typing import Generic, TypeVar

import msgspec
from sqlalchemy import bindparam, select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.store.dialect import put_rows
from shopsync.store.store import Store
from shopsync.store.tables import places

Value = TypeVar("Value", bound=msgspec.Struct)

_IS_NAMED = places.c.name == bindparam("state_name")
_SELECT = select(places.c.place).where(_IS_NAMED)
_LOCK = _SELECT.with_for_update()
_UPDATE = places.update().where(_IS_NAMED)


class SavedState(Generic[Value]):
    """One Struct that is saved as JSON under a name. Until it is first saved, it has the value `start`."""

    def __init__(self, store: Store, name: str, start: Value) -> None:
        self._store = store
        self._name = name
        self._start = start

    async def load(self) -> Value:
        for row in await self._store.rows(_SELECT, {"state_name": self._name}):
            return msgspec.json.decode(row.place, type=type(self._start))
        return self._start

    async def put(self, connection: AsyncConnection, new: Value) -> None:
        """Saves the state, whatever it was before. Use it where only one process at a time writes this state."""
        await put_rows(connection, places, [(self._name, msgspec.json.encode(new).decode())], replace=True)

    async def move(self, old: Value, new: Value) -> bool:
        """Saves `new` and returns True, unless someone else has changed the state since `old` was loaded."""
        if old == self._start:
            await self._store.add_if_missing(places, name=self._name, place=msgspec.json.encode(old).decode())
        this_one = {"state_name": self._name}
        async with self._store.write() as connection:
            stored = (await connection.execute(_LOCK, this_one)).scalar_one()
            if msgspec.json.decode(stored, type=type(old)) != old:
                return False
            await connection.execute(_UPDATE, this_one | {"place": msgspec.json.encode(new).decode()})
        return True
