"""The images that an import's file gives by their addresses."""

import pytest

from tests.support.grocery import counts, remarks, table
from tests.support.site import ImageHost

PATHS = ["/w_800,h_600/a.png", "/c_fill,,q_80/b;v=2,x.png", "/fetch/w_1,h_2/https://origin.example/c.png"]


@pytest.mark.parametrize(("split", "between"), [(None, [", ", ","]), (";", [" ; ", ";;"])])
async def test_an_address_may_hold_the_separator(grocer, split, between):
    """With no `split`, the file is in WooCommerce's layout."""
    mapping = {"match": {"sku": "SKU"}, "fields": {"name": "Name", "images": {"column": "Images", "split": split}}}
    grocer.imports.clear()
    grocer.imports["pictures"] = mapping if split else {}
    with ImageHost() as host:
        grocer.hub.settings["shop"] |= {"uploads_dir": "incoming", "image_hosts": [host.address.partition("//")[2]]}
        first, second, third = (host.address + path for path in PATHS)
        cells = {
            "ALL": first + between[0] + second + between[1] + third + between[1],
            "ESCAPED": first.replace(split or ",", f"\\{split or ','}"),  # as WooCommerce exports it
            "BARE": f"{first}{between[0]}d.png",
        }
        rows = [["simple", sku, sku, "10", cell] for sku, cell in cells.items()]
        run = await grocer.run("pictures", table(["Type", "SKU", "Name", "Regular price", "Images"], *rows))
        assert sorted(request.path for request in host.requests) == sorted(PATHS)
    assert counts(run) == {"created": 2, "rejected": 1}
    assert '"d.png" is not an http or https address' in remarks(run, "rejected")[4]
    every, escaped = (grocer.id_of(sku, "_sku") for sku in ("ALL", "ESCAPED"))
    assert grocer.shop.meta(every, "_thumbnail_id") == grocer.shop.meta(escaped, "_thumbnail_id")
    assert len(grocer.shop.meta(every, "_product_image_gallery").split(",")) == 2


async def test_images_for_new_products_that_failed_come_with_a_later_file_unless_staff_have_chosen_one(grocer):
    grocer.imports.clear()
    on_create = {"name": "SKU", "images": "Image", "image_alt": "SKU"}
    grocer.imports["pictures"] = {"match": {"sku": "SKU"}, "fields": {"regular_price": "Price"}, "on_create": on_create}
    with ImageHost() as host:
        grocer.hub.settings["shop"]["uploads_dir"] = "incoming"
        grocer.imports["pictures"]["image_hosts"] = [host.address.partition("//")[2]]
        file = table(["SKU", "Price", "Image"], *([sku, "10", f"{host.address}/{sku}.png"] for sku in ("LATE", "OWN")))
        host.interfere = lambda request: (404, {}, b"")
        await grocer.run("pictures", file)
        late, own = (grocer.id_of(sku, "_sku") for sku in ("LATE", "OWN"))
        grocer.shop.set_meta(own, _thumbnail_id="99999")
        host.interfere = lambda request: None
        await grocer.run("pictures", file)
        assert grocer.shop.meta(grocer.shop.meta(late, "_thumbnail_id"), "_wp_attachment_image_alt") == "LATE"
        assert grocer.shop.meta(own, "_thumbnail_id") == "99999"

        # Once they have come, they are the staff's to remove.
        grocer.shop.sql(f"DELETE FROM wp_postmeta WHERE meta_key = '_thumbnail_id' AND post_id IN ({late}, {own})")
        assert counts(await grocer.run("pictures", file)) == {"unchanged": 2}
    assert not any(grocer.shop.meta(post_id, "_thumbnail_id") for post_id in (late, own))


async def test_a_new_products_gallery_is_completed_by_a_later_file_unless_staff_have_changed_it(grocer):
    grocer.imports.clear()
    on_create = {"name": "SKU", "images": "Images"}
    grocer.imports["pictures"] = {"match": {"sku": "SKU"}, "fields": {"regular_price": "Price"}, "on_create": on_create}
    with ImageHost() as host:
        grocer.hub.settings["shop"]["uploads_dir"] = "incoming"
        grocer.imports["pictures"]["image_hosts"] = [host.address.partition("//")[2]]
        images = ", ".join(f"{host.address}/{name}.png" for name in ("front", "side", "back"))
        file = table(["SKU", "Price", "Images"], *([sku, "10", images] for sku in ("LATE", "OWN")))
        host.interfere = lambda request: (404, {}, b"") if "side" in request.path else None
        await grocer.run("pictures", file)
        late, own = (grocer.id_of(sku, "_sku") for sku in ("LATE", "OWN"))
        back = grocer.shop.meta(late, "_product_image_gallery")
        grocer.shop.set_meta(own, _product_image_gallery="")
        host.interfere = lambda request: None
        await grocer.run("pictures", file)
    assert grocer.shop.meta(late, "_product_image_gallery").split(",")[1:] == [back]
    assert not grocer.shop.meta(own, "_product_image_gallery")
    assert counts(await grocer.run("pictures", file)) == {"unchanged": 2}
