"""Checks the caches of a WordPress site that shopsync writes to, for `shopsync doctor`.

Only shopsync's WordPress plugin can purge those caches, so this also checks that the plugin answers.
"""

from contextlib import aclosing

from shopsync.core.errors import UnavailableError
from shopsync.framework.doctor.check import ResultSheet
from shopsync.framework.doctor.reach import reach_fix
from shopsync.settings.sites import WritableSite
from shopsync.writer.caches import StaleCaches
from shopsync.writer.object_cache import object_cache_sign, page_cache_sign
from shopsync.writer.plugin import Plugin
from shopsync.writer.target import Target

_INSTALL = "install shopsync.zip, which `shopsync plugins DIR` writes, define SHOPSYNC_SECRET in wp-config.php"


def target_without_cache_check(what: str, site: WritableSite) -> Target:
    """Open the site as if it had no object cache, so that `Target.check` tests only the site's tables.

    `check_caches` tests the caches and the plugin separately.
    """
    return Target(what, site.model_copy(update={"has_object_cache": False}))


async def check_caches(table: str, url_key: str, what: str, site: WritableSite, sheet: ResultSheet) -> None:
    """Look for signs of a cache on the site, and call the plugin if `plugin_secret` is set.

    `table` is the site's section of the settings file, such as "mirrors.blog". `url_key` is the key in that section for
    the site's address. `what` is the site's name in error messages.
    """
    home, sign, is_known = site.url, "has_object_cache is set" if site.has_object_cache else None, True
    overruled = None
    with sheet.step("object cache"):
        try:
            async with aclosing(Target(what, site)) as target, target.reading() as sql:
                options = await sql.options(("home", "siteurl"))
                home = home or options.get("home") or options.get("siteurl")
                if site.has_object_cache is None:
                    sign = await object_cache_sign(sql, site.uploads_dir)
                elif not (site.has_object_cache or site.plugin_secret):
                    overruled = await page_cache_sign(sql, site.uploads_dir)
        except UnavailableError:  # the check of the database says why
            is_known = site.has_object_cache is not None
        if sign and site.plugin_secret:
            sheet.ok(f"it seems to have one ({sign}), so nothing is written unless the plugin answers")
        elif sign:
            fix = f"{_INSTALL}, and set {table}.plugin_secret to it; or if there is none, set has_object_cache = false"
            sheet.fail(f"it seems to have one ({sign}), so nothing is written without the plugin", fix)
        elif overruled:
            fix = f"{_INSTALL}, and set {table}.plugin_secret to it"
            sheet.warn(f"has_object_cache is false, but {overruled}, so visitors may see old pages", fix)
        elif is_known:
            sheet.ok("it shows no sign of one" if site.has_object_cache is None else "has_object_cache is false")
    if site.plugin_secret:
        await _check_plugin(sheet, table, f"{table}.{url_key}", what, home, site.plugin_secret.get_secret_value())


async def _check_plugin(sheet: ResultSheet, table: str, url_key: str, what: str, home: str | None, secret: str) -> None:
    fixes = {
        "answered 401": f"set {table}.plugin_secret to SHOPSYNC_SECRET from the site's wp-config.php;"
        " if they match, bring its clock within 5 minutes of ours",
        "answered 404": _INSTALL,
        "answered 403": "let the site's firewall or security plugin pass POST /?rest_route=/shopsync/v1/purge",
        "answered 5": "see the site's PHP error log",
    }
    with sheet.step("plugin", reach_fix(url_key, fixes, f"set {url_key} to where the site answers from here")):
        if not home:
            sheet.warn("not tried: its address is in the database", f"mend the database first, or set {url_key}")
            return
        async with aclosing(Plugin(what, home, secret)) as plugin:
            await plugin.purge(StaleCaches())  # an empty purge changes nothing
        sheet.ok("it answers, and takes plugin_secret")
