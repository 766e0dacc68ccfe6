"""The shop's own export leaves a sale's dates as they are. The shop is in Warsaw."""

from tests.support.grocery import Grocer, counts

# The midnight at which 31 December 2030 begins.
MIDNIGHT = 1924902000


async def test_an_end_at_midnight_is_not_put_off_by_a_day(writable_shop, make_hub):
    shop, grocer = writable_shop, Grocer(make_hub(writable_shop))
    grocer.hub.settings["imports"] = {"products": {"owns": ["sale_price"]}}
    shop.set_meta(14, _sale_price_dates_to=str(MIDNIGHT))
    shop.set_meta(15, _sale_price_dates_to="2030-12-31")
    rows = ["14,simple,SKU-0001,A,2030-12-31 0:00:00", "15,simple,SKU-0002,A,2030-12-31 0:00:00"]
    rows.append("16,simple,SKU-0003,A,2030-12-31")
    run = await grocer.run("products", "\n".join(["ID,Type,SKU,Name,Date sale price ends", *rows, ""]))
    assert counts(run) == {"unchanged": 2, "updated": 1}
    ends = [shop.meta(post_id, "_sale_price_dates_to") for post_id in (14, 15, 16)]
    assert ends == [str(MIDNIGHT), "2030-12-31", str(MIDNIGHT + 86399)]
