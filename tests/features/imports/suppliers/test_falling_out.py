"""Offers fall out when their supplier is silent or gone, and the gate judges that as it does a bad file."""

import shutil

import pytest

from shopsync.app.ops.status import report
from tests.support.client import eventually
from tests.support.grocery import counts
from tests.support.modes import thorough
from tests.support.suppliers import PLAIN, SUPPLIER, offer

MANY = range(1, 25)


async def stock_up(dealer):
    """Product 1 has both suppliers, and each of the others has one."""
    await dealer.send("a", offer(1, 9, 5), offer(2, 20, 2))
    await dealer.send("b", offer(1, 10, 3), offer(3, 30, 3))


@pytest.mark.parametrize("dealer", ["sql", "rest"], indirect=True)
async def test_stale_offers_fall_out_and_come_back_with_the_next_file(dealer):
    await stock_up(dealer)
    dealer.let_age("a", 9)
    assert await dealer.sweep() == []
    dealer.let_age("a", 2)
    run = await dealer.send("b", offer(1, 10, 3), offer(3, 30, 3))
    assert f"run {run.id + 1} of import:a drops offers that are no longer valid: done" in run.progress.notes
    assert dealer.states(1, 2, 3) == [(10, 3), "archived", (30, 3)]
    assert await dealer.sweep() == []

    await dealer.send("a", offer(1, 9, 5), offer(2, 20, 2))
    assert dealer.states(1, 2) == [(9, 8), (20, 2)]


async def test_a_worker_drops_stale_offers_with_no_file_and_the_status_says_so(dealer, monkeypatch):
    monkeypatch.setattr("shopsync.features.imports.share.feature._WATCH_SECONDS", 0)
    await stock_up(dealer)
    dealer.let_age("a", 11)
    client = await dealer.hub.start()
    await eventually(lambda: dealer.states(1, 2) == [(10, 3), "archived"])
    assert "a: its offers are stale, after 10 days with no file" in str(await client.status())


async def test_a_mass_going_stale_is_held_where_it_does_harm_and_can_be_undone(dealer):
    dealer.hub.settings["sync"]["removal_cap_percent"] = 20
    await dealer.send("a", *(offer(number, 10, 5) for number in MANY))
    await dealer.send("b", offer(1, 11, 1), *(offer(number, 25, 1) for number in range(2, 13)))
    dealer.let_age("a", 11)
    (held,) = await dealer.sweep()
    assert (held.state, counts(held)) == ("held", {"held": 24})
    assert dealer.states(2, 24) == [(10, 6), (10, 5)]
    approval = await dealer.approve(held)
    assert dealer.states(1, 2, 24) == [(11, 1), (25, 1), "archived"]
    await dealer.undo(approval)
    assert dealer.states(1, 2, 24) == [(10, 6), (10, 6), (10, 5)]


async def test_a_removed_suppliers_offers_fall_out_and_stay_out_if_it_is_put_back(dealer):
    await stock_up(dealer)
    settings_of_a = dealer.imports.pop("a")
    (run,) = await dealer.sweep()
    assert counts(run) == {"updated": 1, "archived": 1}
    assert dealer.states(1, 2, 3) == [(10, 3), "archived", (30, 3)]
    dealer.let_age("a", 2)
    assert [counts(run) for run in await dealer.sweep()] == [{}]
    assert not dealer.hub.store_sql("SELECT 1 FROM places WHERE name = 'offers:a'")

    dealer.imports["a"] = settings_of_a
    await dealer.send("b", offer(1, 10, 4), offer(2, 22, 1), offer(3, 30, 3))
    assert dealer.states(1, 2) == [(10, 4), (22, 1)]


async def test_removing_a_supplier_with_many_products_of_its_own_needs_approval(dealer):
    dealer.hub.settings["sync"]["removal_cap_percent"] = 20
    await stock_up(dealer)
    del dealer.imports["a"]
    (held,) = await dealer.sweep()
    assert (held.state, dealer.states(1, 2)) == ("held", [(10, 3), (20, 2)])
    assert await dealer.sweep() == []
    assert (await dealer.approve(held)).state == "done"
    assert dealer.state(2) == "archived"


@pytest.mark.parametrize("dealer", ["sql", pytest.param("rest", marks=thorough)], indirect=True)
async def test_the_last_suppliers_products_are_archived_once_that_is_approved(dealer):
    dealer.hub.settings["sync"]["removal_cap_percent"] = 20
    await stock_up(dealer)
    dealer.imports.clear()
    assert "the offers of a, b still stand" in str((await report(await dealer.service())).problems)
    (held,) = await dealer.sweep()
    assert (held.state, dealer.states(1, 2)) == ("held", [(9, 8), (20, 2)])
    assert [f"run {held.id} is held" in one for one in (await report(await dealer.service())).problems] == [True]
    await dealer.approve(held)
    assert dealer.states(1, 2, 3) == ["archived"] * 3
    assert not (await report(await dealer.service())).problems

    dealer.imports["c"] = SUPPLIER
    await dealer.send("c", offer(1, 11, 1), offer(4, 40, 4, Code="a2"))
    assert dealer.states(1, 2, 4) == [(11, 1), "archived", (40, 4)]


async def test_the_last_suppliers_products_stay_on_sale_if_it_comes_back_as_a_plain_import(dealer):
    dealer.hub.settings["sync"]["removal_cap_percent"] = 20
    await dealer.send("a", offer(1, 9, 5))
    dealer.imports.clear()
    assert [run.state for run in await dealer.sweep()] == ["held"]
    dealer.imports["a"] = PLAIN
    assert [run.state for run in await dealer.sweep()] == ["done"]
    dealer.imports.clear()
    assert (await dealer.sweep(), dealer.state(1)) == ([], (9, 5))
    assert not (await report(await dealer.service())).problems


async def test_a_renamed_supplier_keeps_its_products_names_and_sales(dealer):
    await dealer.send("a", offer(1, 9, 5), offer(2, 20, 2), offer(4, 40, 4))
    await dealer.send("b", offer(1, 10, 3))
    dealer.checkout.sell(dealer.id_of(1), 2, status="completed")
    dealer.imports["c"] = dealer.imports.pop("a")
    assert await dealer.sweep() == []
    await dealer.send("c", offer(1, 9, 5, Code="a1"), offer(2, 20, 2, Code="a2"))
    await dealer.send("b", offer(1, 10, 3))
    assert dealer.states(1, 2, 4) == [(9, 6), (20, 2), "archived"]
    assert dealer.title(1) == "C 1"


async def test_a_removed_suppliers_offers_are_dropped_though_the_store_is_lost(dealer):
    await stock_up(dealer)
    await dealer.hub.stop()
    shutil.rmtree(dealer.hub.folder / ".shopsync")
    del dealer.imports["a"]
    await dealer.send("b", offer(1, 10, 3), offer(3, 30, 3))
    assert dealer.states(1, 2, 3) == [(10, 3), "archived", (30, 3)]


async def test_a_supplier_that_becomes_a_plain_import_keeps_its_products(dealer):
    await stock_up(dealer)
    dealer.imports["a"] = PLAIN
    await dealer.sweep()
    await dealer.send("a", offer(1, 9, 5), offer(2, 20, 2))
    await dealer.send("b", offer(1, 8, 4), offer(3, 30, 3))
    assert dealer.states(1, 2) == [(9, 5), (20, 2)]


async def test_a_process_with_older_settings_does_not_take_a_new_supplier_for_a_removed_one(dealer):
    settings_of_b = dealer.imports.pop("b")
    await dealer.send("a", offer(1, 9, 5))
    older = await dealer.service()
    dealer.imports["b"] = settings_of_b
    await dealer.send("b", offer(2, 10, 3))
    assert await older.feature_of("former-offers").queue_due_runs() == []


async def test_a_collapsed_or_cut_file_is_held_though_another_supplier_has_the_products(dealer):
    await dealer.send("a", *(offer(number, 10, 5) for number in MANY))
    await dealer.send("b", *(offer(number, 11, 3) for number in MANY))
    await dealer.send("b", *(offer(number, "0.11", 4) for number in MANY), state="held")
    assert dealer.states(1, 24) == [(10, 9), (10, 9)]
    await dealer.send("a", *(offer(number, 10, 6) for number in MANY))
    assert dealer.states(1, 24) == [(10, 10), (10, 10)]

    held = await dealer.send("a", *(offer(number, 10, 6) for number in MANY[:14]), state="held")
    assert "10 of 24 offers would be dropped, but" in held.message
    assert dealer.state(24) == (10, 10)
    await dealer.approve(held)
    assert dealer.states(1, 24) == [(10, 10), (11, 4)]
