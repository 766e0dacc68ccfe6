"""Looks for signs that a site has an object cache or a page cache. A direct database write leaves those stale."""

import time
from pathlib import Path

from shopsync.wordpress import php
from shopsync.writer.sql import SiteSql

_PLUGINS = (
    *("redis-cache", "redis-cache-pro", "object-cache-pro", "wp-redis", "memcached", "memcached-redux"),
    *("object-cache-4-everyone", "docket-cache", "sqlite-object-cache", "apcu-manager"),
)
# Some of these can be an object cache as well.
_PAGE_PLUGINS = (
    *("wp-super-cache", "w3-total-cache", "wp-rocket", "litespeed-cache", "wp-fastest-cache", "cache-enabler"),
    *("breeze", "comet-cache", "sg-cachepress", "nginx-helper", "varnish-http-purge"),
)
# Cloudflare's plugin caches pages only while one of these options is on.
_CLOUDFLARE_SWITCHES = ("automatic_platform_optimization", "plugin_specific_cache")
_DAY_SECONDS = 86400
# WordPress schedules the next clearing just before it carries one out, which may take this long.
_CLEARING_SECONDS = 600
# WordPress clears expired transients out of the table daily, unless it has an object cache.
_NEGLECTED_SECONDS = 3 * _DAY_SECONDS


async def _active_among(sql: SiteSql, plugins: tuple[str, ...]) -> str | None:
    files = php.stored_array((await sql.options(("active_plugins",))).get("active_plugins")).values()
    return min({str(file).partition("/")[0] for file in files}.intersection(plugins), default=None)


async def page_cache_sign(sql: SiteSql, uploads_dir: Path | None) -> str | None:
    """Returns a phrase that says why the site seems to have a page cache, or None if it does not."""
    if plugin := await _active_among(sql, _PAGE_PLUGINS):
        return f"the page cache plugin {plugin} is active"
    if await _active_among(sql, ("cloudflare",)):
        switches = map(php.stored_array, (await sql.options(_CLOUDFLARE_SWITCHES)).values())
        if any(one.get("value") not in (None, False, "off") for one in switches):
            return "Cloudflare's plugin is set to cache its pages"
    # A plugin that is switched off may leave the file there, empty.
    if uploads_dir and (file := uploads_dir.parent / "advanced-cache.php").exists() and file.stat().st_size:
        return "there is a page cache's advanced-cache.php beside its uploads"
    return None


async def object_cache_sign(sql: SiteSql, uploads_dir: Path | None) -> str | None:
    """Returns a phrase that says why the site seems to have an object cache, or None if it does not.

    A page cache counts too, since it too can be purged only by our WordPress plugin.
    """
    if uploads_dir and (uploads_dir.parent / "object-cache.php").exists():
        return "there is an object-cache.php beside its uploads"
    if plugin := await _active_among(sql, _PLUGINS):
        return f"the plugin {plugin} is active"
    if sign := await page_cache_sign(sql, uploads_dir):
        return sign

    options = await sql.options(("cron", "woocommerce_version"))
    transients = "FROM {options} WHERE (option_name LIKE ? ESCAPE '!' OR option_name LIKE ? ESCAPE '!')"
    any_at_all = await sql.rows(f"SELECT 1 {transients} LIMIT 1", "!_transient!_%", "!_site!_transient!_%")
    if not any_at_all and "woocommerce_version" in options:
        return "it runs WooCommerce, yet has no transients in its database"
    ((last_expiry,),) = await sql.rows(
        f"SELECT MAX(option_value + 0) {transients}", "!_transient!_timeout!_%", "!_site!_transient!_timeout!_%"
    )
    next_event = min((int(key) for key in php.stored_array(options.get("cron")) if key.isdecimal()), default=0)
    if last_expiry and last_expiry + _NEGLECTED_SECONDS < time.time() < next_event + _DAY_SECONDS:
        return "its cron runs, yet every transient in its database expired days ago"
    if await _has_missed_a_clearing(sql, options.get("cron")):
        return "its cron runs, yet no longer clears expired transients from its database"
    return None


async def _has_missed_a_clearing(sql: SiteSql, cron: str | None) -> bool:
    """Whether WordPress's last daily clearing has left a transient that had expired an hour before it."""
    events = php.stored_array(cron).items()
    due = [int(at) for at, hooks in events if at.isdecimal() and "delete_expired_transients" in php.as_array(hooks)]
    if not due or not time.time() < min(due) < time.time() + _DAY_SECONDS - _CLEARING_SECONDS:
        return False
    expired = await sql.rows(
        "SELECT option_name FROM {options} WHERE option_name LIKE ? ESCAPE '!' AND option_value + 0 < ? LIMIT 100",
        *("!_transient!_timeout!_%", min(due) - _DAY_SECONDS - 3600),
    )
    # WordPress never clears a timeout that has no value beside it.
    return bool(await sql.options([name.replace("_timeout_", "_", 1) for (name,) in expired])) if expired else False
