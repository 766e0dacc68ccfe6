import asyncio


class Pause:
    """Holds up the first matching call of a real method, after it has done its work, until told to go on."""

    def __init__(self, monkeypatch, owner, method, when=lambda *arguments: True):
        self._reached, self._released = asyncio.Event(), asyncio.Event()
        real = getattr(owner, method)

        async def paused(*arguments, **options):
            result = await real(*arguments, **options)
            if not self._reached.is_set() and when(*arguments):
                self._reached.set()
                await self._released.wait()
            return result

        monkeypatch.setattr(owner, method, paused)

    async def reached(self):
        await asyncio.wait_for(self._reached.wait(), 30)

    def release(self):
        self._released.set()
