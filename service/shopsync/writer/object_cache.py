"""Signs that a site keeps posts in a persistent object cache, which a write to its database does not reach."""

import time
from pathlib import Path

from shopsync.wordpress import php
from shopsync.writer.batch import read_options
from shopsync.writer.sql import SiteSql

_PLUGINS = (
    *("redis-cache", "redis-cache-pro", "object-cache-pro", "wp-redis", "memcached", "memcached-redux"),
    *("object-cache-4-everyone", "docket-cache", "sqlite-object-cache", "apcu-manager"),
)
_SWITCHES = {"litespeed.conf.object": "litespeed-cache", "siteground_optimizer_enable_memcached": "sg-cachepress"}
# WordPress clears expired transients out of the table daily, unless it has an object cache.
_NEGLECTED_SECONDS = 3 * 86400


async def object_cache_sign(sql: SiteSql, uploads_dir: Path | None) -> str | None:
    if uploads_dir and (uploads_dir.parent / "object-cache.php").exists():
        return "there is an object-cache.php beside its uploads"
    options = await read_options(sql, ("active_plugins", "cron", "woocommerce_version", *_SWITCHES))
    active = {str(file).partition("/")[0] for file in php.stored_array(options.get("active_plugins")).values()}
    switched_on = {plugin for name, plugin in _SWITCHES.items() if php.truthy(options.get(name))}
    if caching := active & {*_PLUGINS, *switched_on}:
        return f"the plugin {min(caching)} is active"

    transients = "FROM {options} WHERE (option_name LIKE ? ESCAPE '!' OR option_name LIKE ? ESCAPE '!')"
    any_at_all = await sql.rows(f"SELECT 1 {transients} LIMIT 1", "!_transient!_%", "!_site!_transient!_%")
    if not any_at_all and "woocommerce_version" in options:
        return "it runs WooCommerce, yet has no transients in its database"
    ((last_expiry,),) = await sql.rows(
        f"SELECT MAX(option_value + 0) {transients}", "!_transient!_timeout!_%", "!_site!_transient!_timeout!_%"
    )
    next_event = min((int(key) for key in php.stored_array(options.get("cron")) if key.isdecimal()), default=0)
    if last_expiry and last_expiry + _NEGLECTED_SECONDS < time.time() < next_event + 86400:
        return "its cron runs, yet every transient in its database expired days ago"
    return None
