"""The grocer's recorded files, and a purchase through WooCommerce's Store API."""

from decimal import Decimal

from tests.live.conftest import LiveApi
from tests.support.grocery import FILES

ADDRESS = {"first_name": "A", "last_name": "B", "address_1": "1 Quay", "city": "Gdańsk", "postcode": "80-001"}
ADDRESS |= {"country": "PL", "state": "", "email": "buyer@shop.example"}
STORE = "wc/store/v1"
CSV, XML = ((FILES / name).read_bytes() for name in ("catalogue.csv", "pos.xml"))
FIRST, SECOND, THIRD = "5910100000013", "5910100000020", "5910100000037"


async def buy(live, product, quantity=2):
    async with LiveApi(base_url=live.visitor.base_url, timeout=120) as buyer:
        buyer.headers["Cart-Token"] = (await buyer.call("GET", f"{STORE}/cart")).headers["Cart-Token"]
        cart = (await buyer.call("POST", f"{STORE}/cart/add-item", id=product["id"], quantity=quantity)).json()
        await buyer.call("POST", f"{STORE}/checkout", billing_address=ADDRESS, payment_method="cod")
    return Decimal(cart["totals"]["total_items"]) / 100 / quantity
