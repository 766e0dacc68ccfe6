"""Cells with images' addresses that hold the very sign that separates them."""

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
