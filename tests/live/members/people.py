"""A running shop with the directory plugin and gateway.php, its staff and its customers."""

import os
import re
import secrets
import subprocess
import time
from html import unescape

import httpx

from tests.live.shopping import ADDRESS, STORE
from tests.support.directory import Person
from tests.support.servers import program

EXPIRED, FOREVER = "membership_expired", 253402300799
PROFILE_PAGE = "/my-account/practitioner-profile/"
ACF, SUBSCRIPTIONS = "advanced-custom-fields/acf", "woocommerce-subscriptions/woocommerce-subscriptions"
DIRECTORY = "shopsync-directory/shopsync-directory"


def body_of(reply):
    assert reply.is_success, reply.text
    return reply.json() if reply.content else None


def meta_data(**values):
    return [{"key": key, "value": value} for key, value in values.items()]


class MembersShop:
    def __init__(self):
        self.url = httpx.URL(os.environ["LIVE_SHOP_URL"])
        self.address = str(self.url.copy_with(userinfo=b""))
        self._api = httpx.Client(base_url=f"{self.url}/wp-json", timeout=120)

    def get(self, route, **query):
        return body_of(self._api.get(route, params=query))

    def post(self, route, **values):
        return body_of(self._api.post(route, json=values))

    def delete(self, route, **query):
        return body_of(self._api.delete(route, params=query))

    def sql(self, script):
        """Unlike a request, it gives the plugin no chance to catch up."""
        url = httpx.URL(os.environ["LIVE_SHOP_DATABASE_URL"])
        login = [f"-h{url.host}", f"-P{url.port}", f"-u{url.username}", f"-p{url.password}", url.path[1:]]
        command = [program("mariadb"), "--no-defaults", "--default-character-set=utf8mb4", "-NB", *login]
        output = subprocess.run(command, input=script, stdout=subprocess.PIPE, text=True, check=True).stdout
        return [line.split("\t") for line in output.splitlines()]

    def use_plugin(self, name, is_active):
        self.post(f"wp/v2/plugins/{name}", status="active" if is_active else "inactive")

    def reactivate(self):
        """Activates the directory's plugin, and calls it as shopsync does until it has nothing left to do."""
        self.use_plugin(DIRECTORY, is_active=True)
        while not httpx.post(f"{self.address}/?shopsync-directory-expiry", timeout=120).json()["seconds"]:
            pass

    def membership(self, length="1 year", meta=None, **values):
        """Makes a product, and gives its ID."""
        marks = meta_data(_directory_membership="yes", _directory_length=length, **meta or {})
        return self.product(**{"name": "Membership", "meta_data": marks} | values)

    def product(self, **values):
        return self.post("wc/v3/products", **{"name": "Book", "regular_price": "100", "virtual": True} | values)["id"]

    def set_order(self, order, **values):
        return self.post(f"wc/v3/orders/{order}", **values)

    def refund(self, order, amount, product=None, quantity=0):
        """Of the order as a whole, or of a product's line. Gives the refund's ID."""
        lines = [
            {"id": line["id"], "quantity": quantity, "refund_total": amount}
            for line in self.get(f"wc/v3/orders/{order}")["line_items"]
            if line["product_id"] == product
        ]
        return self.post(f"wc/v3/orders/{order}/refunds", amount=str(amount), api_refund=False, line_items=lines)["id"]

    def staff(self):
        person = Person(self.address)
        person.post("/wp-login.php", data={"log": self.url.username, "pwd": os.environ["LIVE_LOGIN_PASSWORD"]})
        return person

    def restore_from_trash(self, order):
        """As staff do, in wp-admin's list of orders."""
        staff = self.staff()
        [[has_own_tables]] = self.sql(
            "SELECT option_value FROM wp_options WHERE option_name = 'woocommerce_custom_orders_table_enabled'"
        )
        address = (
            "admin.php?page=wc-orders&status"
            if has_own_tables == "yes"
            else "edit.php?post_type=shop_order&post_status"
        )
        form = staff.form(f"/wp-admin/{address}=trash", "action2")
        values = {"action": "untrash", "id[]": order, "post[]": order, "_wpnonce": form.values["_wpnonce"]}
        staff.get(f"/wp-admin/{address}=trash&{httpx.QueryParams(values)}", follow_redirects=False)


class Customer(Person):
    """Begins as a guest."""

    def __init__(self, shop):
        super().__init__(shop.address, email=f"ann-{secrets.token_hex(4)}@buyer.example")
        self.shop = shop

    def _store(self, route, **values):
        nonce = self.get(f"/wp-json/{STORE}/cart").headers["Nonce"]
        return body_of(self.post(f"/wp-json/{STORE}/{route}", json=values, headers={"Nonce": nonce}))

    def add(self, product, quantity=1):
        self._store("cart/add-item", id=product, quantity=quantity)

    def check_out(self, method="card", bank=""):
        """As the Checkout block does. Gives the order's ID."""
        address = ADDRESS | {"email": self.email}
        return self._store("checkout", billing_address=address, payment_method=method, customer_note=bank)["order_id"]

    def buy(self, *products, **payment):
        for product in products:
            self.add(product)
        return self.check_out(**payment)

    def follow_link(self, page, having):
        return self.get(unescape(re.search(rf'href="([^"]*{having}[^"]*)"', self.get(page).text)[1]))

    def publish(self, **typed):
        values = {"directory_button": "publish", "directory[field_contact_email]": "ann@clinic.example"}
        values |= {f"directory[{name}]": value for name, value in typed.items()}
        page = self.form(PROFILE_PAGE, "directory[name]").send(values)
        assert "Your profile is published." in page.text

    def _profiles(self):
        return self.shop.sql(
            "SELECT post.ID, post_status, ending.meta_value FROM wp_users account"
            " JOIN wp_postmeta member ON member.meta_key = '_directory_member' AND member.meta_value = account.ID"
            " JOIN wp_posts post ON post.ID = member.post_id"
            " LEFT JOIN wp_postmeta ending ON ending.meta_key = '_directory_end' AND ending.post_id = post.ID"
            f" WHERE user_email = '{self.email}'"
        )

    @property
    def profile_id(self):
        [[profile, _, _]] = self._profiles()
        return int(profile)

    @property
    def status(self):
        """That of their one profile, or None."""
        [[_, status, _]] = self._profiles() or [[None] * 3]
        return status

    @property
    def end(self):
        [[_, _, end]] = self._profiles()
        return int(end)

    @property
    def days_left(self):
        return round((self.end - time.time()) / 86400)
