"""Checks that the Redis server in `redis_url` answers."""

from collections.abc import Iterator
from contextlib import aclosing
from functools import partial

from redis.exceptions import AuthenticationError, NoPermissionError, RedisError, ResponseError

from shopsync.app.runtime.arq_wakeups import ArqWakeups
from shopsync.framework.doctor.check import Check, ResultSheet
from shopsync.settings import Settings


def checks(settings: Settings) -> Iterator[Check]:
    if settings.redis_url:
        yield Check("redis", partial(_check, settings.redis_url.get_secret_value()))


async def _check(url: str, sheet: ResultSheet) -> None:
    with sheet.step("connection"):
        try:
            async with aclosing(ArqWakeups(url)) as wakeups:
                await wakeups.redis.ping()
            sheet.ok("it answers")
        except (AuthenticationError, NoPermissionError) as error:
            sheet.fail(f"Redis: {error}", "correct the user and password in redis_url, as in redis://:PASSWORD@host/0")
        except ResponseError as error:
            sheet.fail(f"Redis: {error}", "correct the database number in redis_url, or see Redis's log")
        except (RedisError, OSError) as error:
            sheet.fail(f"Redis: {error}", "start Redis, or correct the host and port in redis_url")
