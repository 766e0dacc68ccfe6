"""Memberships that WooCommerce Subscriptions sells."""

import time
from datetime import UTC, datetime

import pytest

from tests.live.members.people import DIRECTORY, EXPIRED, FOREVER, PROFILE_PAGE, SUBSCRIPTIONS, meta_data

WEEKLY = {"_subscription_price": "100", "_subscription_period": "week", "_subscription_period_interval": "1"}


@pytest.fixture(scope="module")
def weekly(live):
    live.use_plugin(SUBSCRIPTIONS, is_active=True)
    options = {"accept_manual_renewals": "yes", "enable_early_renewal": "yes", "multiple_purchase": "yes"}
    options |= {
        "allow_switching": "variable",
        "enable_simple_subscription": "yes",
        "enable_variable_subscription": "yes",
    }
    live.post("live/options", **{f"woocommerce_subscriptions_{name}": value for name, value in options.items()})
    return live.membership(type="subscription", meta=WEEKLY)


class Subscription:
    def __init__(self, live, first_order):
        [found] = live.get("wc/v3/subscriptions", parent=first_order)
        self.live, self.first_order, self.id = live, first_order, found["id"]
        self.route, self.page = f"wc/v3/subscriptions/{self.id}", f"/my-account/view-subscription/{self.id}/"

    def set(self, **values):
        return self.live.post(self.route, **values)

    def renew(self):
        """As cron does on the day of the next payment. Gives the renewal's order."""
        self.live.post("live/renewal", id=self.id)
        return max(order["id"] for order in self.live.get(f"{self.route}/orders"))


@pytest.fixture
def subscribe(live, ann, weekly):
    def subscribe_and_publish(product=weekly, **payment):
        subscription = Subscription(live, ann.buy(product, **payment))
        ann.publish()
        return subscription

    return subscribe_and_publish


def test_a_subscription_has_no_end_and_its_renewal_does_not_touch_the_profile(live, ann, subscribe):
    subscription = subscribe()
    saved = f"SELECT post_modified_gmt FROM wp_posts WHERE ID = {ann.profile_id}"
    before = live.sql(saved)
    time.sleep(1)
    assert live.get(f"wc/v3/orders/{subscription.renew()}")["date_paid"]
    assert (ann.status, ann.end, live.sql(saved)) == ("publish", FOREVER, before)


@pytest.mark.parametrize("payment", [{"bank": "answers later"}, {"method": "cod"}], ids=["card", "cash"])
def test_a_subscription_gives_nothing_before_its_first_payment(live, ann, weekly, payment):
    order = ann.buy(weekly, **payment)
    assert ann.status is None
    live.set_order(order, status="completed")
    assert (ann.status, ann.end) == ("draft", FOREVER)


def test_a_plain_product_with_a_subscription_plan_lasts_as_long_as_the_subscription(live, ann, subscribe):
    plan = {"subscription_period": "week", "subscription_period_interval": 1, "subscription_length": 0}
    plans = {"_wcsatt_schemes": [plan], "_wcsatt_schemes_status": "override", "_wcsatt_force_subscription": "yes"}
    subscription = subscribe(live.membership(meta=plans))
    assert ann.end == FOREVER
    subscription.set(transition_status="cancelled")
    assert ann.status == EXPIRED


def test_cash_that_never_comes_gives_nothing(live, ann, weekly):
    live.set_order(ann.buy(weekly, method="cod"), status="cancelled")
    assert ann.status is None


def test_a_free_trial_counts(live, ann, subscribe):
    trial = {"_subscription_trial_length": "7", "_subscription_trial_period": "day"}
    subscribe(live.membership(type="subscription", meta=WEEKLY | trial))
    assert (ann.status, ann.end) == ("publish", FOREVER)


def test_a_subscription_that_staff_enter_counts_once_it_is_active(live, ann, weekly):
    customer = live.post("wc/v3/customers", email=ann.email)["id"]
    terms = {"billing_period": "week", "billing_interval": 1, "line_items": [{"product_id": weekly}]}
    made = live.post("wc/v3/subscriptions", customer_id=customer, **terms)
    assert ann.status is None
    live.post(f"wc/v3/subscriptions/{made['id']}", status="active")
    assert ann.status == "draft"


def test_a_suspension_hides_the_profile_until_it_is_lifted(ann, subscribe):
    subscription = subscribe()
    subscription.set(transition_status="on-hold")
    assert ann.status == EXPIRED
    subscription.set(transition_status="active")
    assert ann.status == "publish"


def test_a_declined_renewal_hides_the_profile_until_the_member_pays_it(ann, subscribe):
    subscribe(bank="declines renewals").renew()
    assert ann.status == EXPIRED
    ann.follow_link(PROFILE_PAGE, "pay_for_order")
    ann.check_out()
    assert (ann.status, ann.end) == ("publish", FOREVER)


def test_a_member_who_cancels_keeps_the_time_paid_for_and_may_change_their_mind(ann, subscribe):
    subscription = subscribe()
    ann.follow_link(subscription.page, "change_subscription_to=cancelled")
    assert (ann.status, ann.days_left) == ("publish", 7)
    ann.follow_link(subscription.page, "change_subscription_to=active")
    assert (ann.status, ann.end) == ("publish", FOREVER)


@pytest.mark.parametrize("ending", ["cancelled", "expired"])
def test_an_ended_subscription_hides_the_profile_until_the_member_subscribes_again(ann, subscribe, ending):
    subscription = subscribe()
    subscription.set(transition_status=ending)
    assert ann.status == EXPIRED
    ann.follow_link(subscription.page, "resubscribe=")
    ann.check_out()
    assert (ann.status, ann.end) == ("publish", FOREVER)


@pytest.mark.parametrize("force", [False, True], ids=["trash", "delete"])
def test_a_removed_subscription_hides_the_profile(live, ann, subscribe, force):
    live.delete(subscribe().route, force=force)
    assert ann.status == EXPIRED


def test_the_end_date_holds_though_cron_has_not_ended_the_subscription(live, ann, subscribe):
    subscription = subscribe()
    subscription.set(transition_status="pending-cancel")
    subscription.set(end_date=f"{datetime.fromtimestamp(time.time() + 4, UTC):%F %T}")
    assert ann.status == "publish"
    time.sleep(max(0, min(5, ann.end - time.time())))
    assert (live.get(subscription.route)["status"], ann.status) == ("pending-cancel", EXPIRED)


@pytest.mark.parametrize("ending", ["refunded", "cancelled"])
@pytest.mark.parametrize("is_renewed", [False, True], ids=["first", "renewal"])
def test_undoing_the_last_payment_hides_the_profile(live, ann, subscribe, is_renewed, ending):
    subscription = subscribe()
    live.set_order(subscription.renew() if is_renewed else subscription.first_order, status=ending)
    assert ann.status == EXPIRED


def test_only_a_whole_refund_of_the_last_payment_counts_and_only_until_the_next(live, ann, weekly, subscribe):
    subscription = subscribe()
    renewal = subscription.renew()
    live.refund(subscription.first_order, 100)
    live.refund(renewal, 40, weekly)
    assert ann.status == "publish"
    live.refund(renewal, 60, weekly)
    assert ann.status == EXPIRED
    subscription.renew()
    assert ann.status == "publish"


def test_an_early_renewal_adds_a_period_and_its_refund_leaves_the_one_that_was_paid(live, ann, subscribe):
    subscription = subscribe()
    ann.follow_link(subscription.page, "subscription_renewal_early")
    renewal = ann.check_out()
    assert (ann.status, ann.end) == ("publish", FOREVER)
    subscription.set(transition_status="pending-cancel")
    assert ann.days_left == 14
    subscription.set(transition_status="active")
    live.refund(renewal, 100)
    assert (ann.status, ann.days_left) == ("publish", 7)


def test_one_of_two_subscriptions_is_enough(ann, subscribe):
    first, second = subscribe(), subscribe()
    first.set(transition_status="cancelled")
    assert ann.status == "publish"
    second.set(transition_status="cancelled")
    assert ann.status == EXPIRED


def test_a_length_in_the_same_cart_outlasts_the_subscription(live, ann, weekly):
    Subscription(live, ann.buy(weekly, live.membership("30 day"))).set(transition_status="cancelled")
    assert (ann.status, ann.days_left) == ("draft", 30)


def test_a_subscription_to_something_else_gives_no_profile(live, ann, weekly):
    Subscription(live, ann.buy(live.product(type="subscription", meta_data=meta_data(**WEEKLY)))).renew()
    assert ann.status is None


def test_a_switch_to_another_variation_keeps_the_profile(live, ann, subscribe):
    attribute = {"name": "Plan", "variation": True, "options": ["week", "month"]}
    product = live.membership(type="variable-subscription", attributes=[attribute])
    variations = {}
    for period in attribute["options"]:
        values = {"attributes": [{"name": "Plan", "option": period}], "regular_price": "100", "virtual": True}
        values["meta_data"] = meta_data(**WEEKLY | {"_subscription_period": period})
        variations[period] = live.post(f"wc/v3/products/{product}/variations", **values)["id"]
    subscription = subscribe(variations["week"])

    page = ann.follow_link(subscription.page, "switch-subscription")
    ann.post(page.url, data={"add-to-cart": product, "variation_id": variations["month"], "attribute_plan": "month"})
    ann.check_out()

    assert (live.get(subscription.route)["billing_period"], ann.status) == ("month", "publish")
    subscription.set(transition_status="cancelled")
    assert ann.status == EXPIRED


@pytest.mark.parametrize("is_deleted", [False, True], ids=["cancelled", "deleted"])
def test_an_end_while_the_plugin_was_inactive_counts_once_it_is_back(live, ann, subscribe, is_deleted):
    subscription = subscribe()
    live.use_plugin(DIRECTORY, is_active=False)
    if is_deleted:
        live.delete(subscription.route, force="true")
    else:
        subscription.set(transition_status="cancelled")
    assert ann.status == "publish"
    live.reactivate()
    assert ann.status == EXPIRED
