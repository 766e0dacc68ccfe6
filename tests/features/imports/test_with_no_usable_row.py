"""An import fails if all of its rows are rejected, even for faults that show only while they are written."""

from tests.support.grocery import counts

FIELDS = {"name": "Code", "regular_price": "Price", "attribute:Size": "Size"}
ORPHANS = "Code,Parent,Size,Price\nA-S,A,S,5\nA-M,A,M,5\n"


async def test_a_file_of_variations_with_no_parent_fails_and_names_the_first(grocer):
    grocer.hub.settings["imports"] = {
        "feed": {"match": {"sku": "Code", "parent": "Parent"}, "fields": FIELDS},
        "tree": {"terms": {"code": "Code", "parent": "Parent", "name": "Size"}},
    }
    done = grocer.hub.command("import", "feed", grocer.save(ORPHANS))
    cause = '"file" has no row that can be used; on line 2, its parent, "A", is not in the shop'
    assert (done.returncode, cause in done.stdout + done.stderr) == (1, True)
    assert (await grocer.run("feed", ORPHANS, dry_run=True, state="failed")).message == cause
    assert 'the parent "A" is not in the file' in (await grocer.run("tree", ORPHANS, state="failed")).message
    assert counts(await grocer.run("feed", ORPHANS + "B,,,7\n")) == {"created": 1, "rejected": 2}


async def test_selling_out_what_a_file_lacks_does_not_count_as_using_a_row(grocer):
    fields, match = FIELDS | {"stock_quantity": "Price"}, {"sku": "Code", "parent": "Parent"}
    grocer.hub.settings["imports"] = {"feed": {"match": match, "fields": fields, "warehouses": {"column": "Size"}}}
    await grocer.run("feed", "Code,Parent,Size,Price\nB,,,7\n")
    assert "no row that can be used" in (await grocer.run("feed", ORPHANS, state="failed")).message
