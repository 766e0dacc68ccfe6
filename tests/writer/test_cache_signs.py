"""Signs of a cache that show only in a site's options."""

import time

from shopsync.wordpress import php

HOUR = 3600
CLOUDFLARE = {"active_plugins": php.to_stored(["cloudflare/cloudflare.php"])}


def cleared_an_hour_ago(expired_hours_ago):
    now = int(time.time())
    cron = php.to_stored({now + 23 * HOUR: {"delete_expired_transients": {}}})
    lasting = {"_transient_timeout_lasting": now + 1000 * HOUR}
    return {"cron": cron, "_transient_a": 1, "_transient_timeout_a": now - expired_hours_ago * HOUR} | lasting


async def test_a_cache_that_is_a_day_old_or_at_cloudflare_stops_the_writing(embedded, shop, site):
    shop.keep_only(15)
    site.sql("DELETE FROM wp_options WHERE option_name LIKE '_transient_timeout_%'")
    for options, sign in (
        (cleared_an_hour_ago(3), "no longer clears expired transients"),
        (cleared_an_hour_ago(0) | CLOUDFLARE, ""),
        ({"automatic_platform_optimization": php.to_stored({"value": 1})}, "Cloudflare"),
    ):
        for name, value in options.items():
            site.put_option(name, value)
        run = await (await embedded.mirror_to(site)).push()
        assert (run.state, sign in (run.message or "")) == ("failed" if sign else "done", True)
