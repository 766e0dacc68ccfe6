"""Memberships whose length is set on the product, on a shop without Subscriptions."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.live.members.people import DIRECTORY, EXPIRED, FOREVER, PROFILE_PAGE, SUBSCRIPTIONS, meta_data
from tests.live.shopping import ADDRESS


@pytest.fixture(scope="module")
def month(live):
    live.use_plugin(SUBSCRIPTIONS, is_active=False)
    return live.membership("30 day")


@pytest.fixture
def order(ann, month):
    """Ann's first, after which she has published."""
    order = ann.buy(month)
    ann.publish()
    return order


def test_a_guest_who_pays_gets_an_account_and_one_draft(live, ann, month):
    order = ann.buy(month)
    assert (ann.status, ann.days_left) == ("draft", 30)
    assert ann.form(PROFILE_PAGE, "directory[name]").values["directory[name]"] == ["A B"]
    live.set_order(order, status="completed")
    assert (ann.status, ann.days_left) == ("draft", 30)


def test_the_classic_checkout_gives_a_guest_an_account_too(live, ann, month):
    page = live.post("wp/v2/pages", title="Till", status="publish", content="[woocommerce_checkout]")
    ann.get("/", params={"add-to-cart": month})
    form = ann.form(page["link"], "billing_email")
    typed = {f"billing_{name}": value for name, value in (ADDRESS | {"email": ann.email}).items()}
    reply = ann.post("/?wc-ajax=checkout", data=form.values | typed | {"payment_method": "card"}).json()

    assert reply["result"] == "success", reply
    assert "You can now edit your profile" in ann.get(reply["redirect"]).text
    ann.publish()


def test_another_product_needs_no_account_and_gives_no_profile(live, ann, month):
    assert live.get(f"wc/v3/orders/{ann.buy(live.product())}")["customer_id"] == 0
    assert ann.status is None


def test_an_order_that_staff_enter_for_a_guest_makes_the_account(live, ann, month):
    billing = ADDRESS | {"email": ann.email}
    order = live.post("wc/v3/orders", billing=billing, line_items=[{"product_id": month}], set_paid=True)["id"]
    assert (ann.status, ann.days_left) == ("draft", 30)
    live.refund(order, 100)
    assert ann.status == EXPIRED


def test_an_unpaid_order_gives_nothing(live, ann, month):
    order = ann.buy(month, bank="answers later")
    for status in ("pending", "on-hold", "failed", "cancelled"):
        live.set_order(order, status=status)
        assert "You get a profile once a membership is paid for." in ann.get(PROFILE_PAGE).text
    assert ann.status is None


def test_cash_on_delivery_counts_once_the_order_is_completed(live, ann, month):
    order = ann.buy(month, method="cod")
    assert ann.status is None
    live.set_order(order, status="completed")
    assert ann.status == "draft"


def test_a_gateway_that_calls_three_times_at_once_gives_one_profile_and_one_length(live, ann, month):
    order = ann.buy(month, bank="answers later")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: live.post("live/paid", id=order), range(3)))
    assert (ann.status, ann.days_left) == ("draft", 30)


def test_a_variation_has_its_own_length_or_its_products(live, ann, month):
    plans = {"Short": "2 week", "Usual": "", "Life": "lifetime"}
    attribute = {"name": "Plan", "variation": True, "options": list(plans)}
    product = live.membership("10 day", type="variable", attributes=[attribute])

    def buy(plan):
        values = {"attributes": [{"name": "Plan", "option": plan}], "regular_price": "10", "virtual": True}
        values["meta_data"] = meta_data(_directory_length=plans[plan])
        ann.buy(live.post(f"wc/v3/products/{product}/variations", **values)["id"])
        return ann.days_left

    assert (buy("Short"), buy("Usual")) == (14, 24)
    buy("Life")
    assert ann.end == FOREVER


def test_an_early_renewal_adds_to_what_is_left_and_its_refund_takes_only_that(live, ann, month, order):
    renewal = ann.buy(month)
    assert (ann.status, ann.days_left) == ("publish", 60)
    live.refund(renewal, 100)
    assert (ann.status, ann.days_left) == ("publish", 30)


def test_each_unit_counts_until_it_is_refunded(live, ann, month):
    week, book = live.membership("1 week"), live.product()
    ann.add(month, quantity=2)
    order = ann.buy(week, book)
    assert ann.days_left == 67

    live.refund(order, 100, book, quantity=1)
    live.refund(order, 20, week)
    live.refund(order, 5)
    assert ann.days_left == 67
    live.refund(order, 100, month, quantity=1)
    assert ann.days_left == 37
    live.refund(order, 80, week)
    assert ann.days_left == 30
    mistake = live.refund(order, 50, month, quantity=1)
    assert ann.status == EXPIRED
    live.delete(f"wc/v3/orders/{order}/refunds/{mistake}", force=True)
    assert (ann.status, ann.days_left) == ("draft", 30)


@pytest.mark.parametrize("ending", ["refunded", "cancelled", "failed", "trash"])
def test_an_order_that_is_undone_hides_the_profile_until_the_next(live, ann, month, order, ending):
    if ending == "trash":
        live.delete(f"wc/v3/orders/{order}")
    else:
        live.set_order(order, status=ending)
    assert ann.status == EXPIRED
    assert "It returns to the directory when you renew." in ann.get(PROFILE_PAGE).text

    ann.buy(month)
    assert (ann.status, ann.days_left) == ("publish", 30)


def test_an_order_that_staff_take_out_of_the_trash_counts_again(live, ann, order):
    live.delete(f"wc/v3/orders/{order}")
    live.restore_from_trash(order)
    assert (ann.status, ann.days_left) == ("publish", 30)


def test_what_was_bought_outlasts_a_change_of_the_product(live, ann, month):
    product = live.membership("30 day")
    order = ann.buy(product)
    live.post(f"wc/v3/products/{product}", meta_data=meta_data(_directory_length="1 day"))
    live.set_order(order, status="completed")
    live.delete(f"wc/v3/products/{product}", force=True)
    live.set_order(order, customer_note="Thank you")
    assert (ann.status, ann.days_left) == ("draft", 30)


def test_time_runs_out_with_no_cron_and_a_late_renewal_counts_from_its_payment(live, ann, month, order):
    live.post("live/paid-at", id=order, time=int(time.time()) - 30 * 86400 + 4)
    assert ann.status == "publish"
    time.sleep(max(0, ann.end - time.time()))
    ann.get("/")
    assert ann.status == EXPIRED

    ann.buy(month)
    assert (ann.status, ann.days_left) == ("publish", 30)


def test_a_plan_of_woocommerce_memberships_decides_in_place_of_the_length(live, ann, month):
    product = live.membership()
    values = {"post_type": "wc_membership_plan", "post_status": "publish", "meta_input": {"_product_ids": [product]}}
    plan = live.post("live/post", post_title="Plan", **values)
    live.post("live/options", live_has_memberships="yes")
    try:
        user = live.get(f"wc/v3/orders/{ann.buy(product)}")["customer_id"]
        assert ann.status is None
        post = {"post_type": "wc_user_membership", "post_title": "A", "post_parent": plan, "post_author": user}
        end = time.strftime("%F %T", time.gmtime(time.time() + 5 * 86400))
        post["ID"] = live.post("live/post", post_status="wcm-active", meta_input={"_end_date": end}, **post)
        assert (ann.status, ann.days_left) == ("draft", 5)
        for status, expected in (("paused", EXPIRED), ("pending", "draft"), ("cancelled", EXPIRED)):
            live.post("live/post", post_status=f"wcm-{status}", **post)
            assert ann.status == expected
    finally:
        live.post("live/options", live_has_memberships="no")


def test_a_refund_while_the_plugin_was_inactive_counts_once_it_is_back(live, ann, order):
    live.use_plugin(DIRECTORY, is_active=False)
    live.refund(order, 100)
    assert ann.status == "publish"
    live.reactivate()
    assert ann.status == EXPIRED
