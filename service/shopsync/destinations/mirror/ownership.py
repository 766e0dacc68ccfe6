"""Two shops use the same IDs, so one must not take the other's posts for its own."""

from shopsync.settings import Settings
from shopsync.settings.values import signature_of
from shopsync.writer.batch import read_options
from shopsync.writer.schema import UnsafeSiteError
from shopsync.writer.target import Target


class Ownership:
    def __init__(self, settings: Settings, name: str, target: Target) -> None:
        self._name = name
        self._target = target
        self._option = f"shopsync_source_{settings.mirrors[name].source or ''}".rstrip("_")
        self._digest = signature_of(settings.source.address)
        self._is_ours = False

    async def claim(self, *, is_dry: bool = False, by_force: bool = False) -> None:
        if self._is_ours:
            return
        async with self._target.transaction(is_dry=is_dry) as sql:
            owner = (await read_options(sql, [self._option])).get(self._option)
            if owner and owner != self._digest and not by_force:
                raise UnsafeSiteError(
                    f"{self._target.what} holds records from another source. For a second shop, set"
                    f" mirrors.{self._name}.source; if the shop has moved, run `shopsync push {self._name} --force`"
                )
            if owner != self._digest:
                await sql.execute("DELETE FROM {options} WHERE option_name = ?", self._option)
                row = (self._option, self._digest, "no")
                await sql.insert("options", ("option_name", "option_value", "autoload"), [row])
        self._is_ours = not is_dry
