"""A stand-in for WooCommerce's batch API."""

import json
import re
from urllib.parse import quote

from shopsync.wordpress.slugs import slugify
from tests.support.rest_shop import RestShop, error
from tests.support.web import json_reply

PRODUCTS = "wc/v3/products"


class BatchShop(RestShop):
    """Takes batches of simple products and of terms. It cleans what it is sent as WooCommerce 10.9 does."""

    def __init__(self):
        super().__init__()
        settings = {"manage_stock": "yes", "hide_out_of_stock_items": "no", "notify_no_stock_amount": "0"}
        settings |= {"weight_unit": "lbs", "dimension_unit": "in"}
        self.objects |= {
            f"wc/v3/settings/products/woocommerce_{key}": {"value": value} for key, value in settings.items()
        }
        self.objects["wc/v3/settings/general/woocommerce_price_num_decimals"] = {"value": "2"}
        self.objects["wc/v3/settings/general/woocommerce_currency"] = {"value": "PLN"}
        for option in ("general/woocommerce_calc_taxes", "tax/woocommerce_prices_include_tax"):
            self.objects[f"wc/v3/settings/{option}"] = {"value": "no"}
        self.objects[""] = {"timezone_string": "Europe/Warsaw", "gmt_offset": 1}
        self.objects[f"{PRODUCTS}/attributes"] = []
        classes = {"standard": "Standard rate", "reduced-rate": "Reduced rate", "zero-rate": "Zero rate"}
        self.set_tax_classes(classes)
        for route in ("wc/v3/orders", f"{PRODUCTS}/tags", f"{PRODUCTS}/shipping_classes"):
            self.lists.setdefault(route, {})
        for product in self.products.values():
            product |= {"attributes": [], "default_attributes": [], "variations": [], "tags": []}
        self.blank = self.products[15] | {
            **dict.fromkeys(("sku", "price", "regular_price"), ""),
            "categories": [],
            "brands": [],
            "meta_data": [],
            "manage_stock": False,
        }
        self.batches = []
        self.default_category = 15
        self.has_store_api = True
        # How many members it gets through before its host gives up on it.
        self.patience = 100

    def set_tax_classes(self, names_by_slug):
        """The standard one first. Their list makes slugs from the names, and only a rate's schema has the real ones."""
        self.tax_slugs = list(names_by_slug)
        listed = [{"slug": slugify(name), "name": name} for name in names_by_slug.values()]
        self.objects["wc/v3/taxes/classes"] = [listed[0] | {"slug": "standard"}, *listed[1:]]

    def answer(self, request):
        if request.path.endswith("wc/v3/taxes") and request.query.get("_method") == "OPTIONS":
            return json_reply({"schema": {"properties": {"class": {"enum": self.tax_slugs}}}})
        if request.path.endswith("wc/v3/orders"):
            request.query.pop("status")
            return self._list("wc/v3/orders", request.query)
        if request.path.endswith("wc/store/v1/products"):
            return self._storefront(request) if self.has_store_api else error(401, "rest_disabled")
        return super().answer(request)

    def settings_in(self, group):
        own = ((route.rpartition("/"), body) for route, body in self.objects.items())
        return [{"id": name, **body} for (route, _, name), body in own if route == group]

    def _storefront(self, request):
        asked = (self.products[int(id_)] for id_ in request.query["include"].split(","))
        shown = [
            {"id": one["id"], "categories": [term for term in one["categories"] if term["id"] != self.default_category]}
            for one in asked
            if one["status"] == "publish"
        ]
        return json_reply(shown, **{"X-WP-Total": len(shown)})

    def _write(self, request, route):
        route, body = route.removesuffix("/batch"), json.loads(request.body)
        members = [(kind, one) for kind in ("create", "update") for one in body[kind]]
        self.batches += [[one for _, one in members]] if route == PRODUCTS else []
        replies = {"create": [], "update": []}
        for kind, one in members[: self.patience if route == PRODUCTS else None]:
            replies[kind].append(self._save(self.lists[route], one, self.blank if route == PRODUCTS else {"parent": 0}))
        return (504, {}, b"") if route == PRODUCTS and len(members) > self.patience else json_reply(replies)

    def _save(self, stored, values, blank):
        gtin = values.get("global_unique_id")
        if values.get("name") == "Refused" or (gtin and gtin in [one["global_unique_id"] for one in stored.values()]):
            return {
                "id": 0,
                "error": {"code": "product_invalid_global_unique_id", "message": "Invalid or duplicated GTIN."},
            }
        own_id = values.get("id") or 1 + max(999, *(id_ for members in self.lists.values() for id_ in members))
        before = stored.get(own_id, blank)
        if move := values.get("shopsync", {}).get("move_stock"):
            values = {name: value for name, value in values.items() if name != "shopsync"}
            values["inventory_delta"] = move["to"] - move["from"]
        if "inventory_delta" in values:
            values = values | {"stock_quantity": before["stock_quantity"] + values["inventory_delta"]}
            del values["inventory_delta"]
        values = self._as_product(values, before) if stored is self.products else _as_term(values)
        meta = {row["key"]: row["value"] for row in (*before.get("meta_data", ()), *values.get("meta_data", ()))}
        rows = [{"key": key, "value": value} for key, value in meta.items() if value is not None and key[:3] != "wp_"]
        stored[own_id] = before | values | {"id": own_id, "meta_data": rows}
        if stored is self.products:
            self.save(stored[own_id])
        is_repriced = before is self.blank or values.keys() & {"regular_price", "sale_price"}
        if is_repriced and "price" not in values:
            stored[own_id]["price"] = stored[own_id]["sale_price"] or stored[own_id]["regular_price"]
        for name in ("categories", "brands"):
            for term in stored[own_id].get(name, ()):
                term |= {key: self.lists[f"{PRODUCTS}/{name}"][term["id"]][key] for key in ("name", "slug")}
        return stored[own_id]

    def _as_product(self, sent, before):
        """What the controller makes of a request."""
        values = dict(sent)
        if values.keys() & {"name", "description", "status"}:
            for name in ("name", "description"):
                text = _unslashed(values.get(name, before[name]))
                values[name] = re.sub(r"&(?!#?\w+;)", "&amp;", text) if name in sent else text
        if "sku" in values:
            values["sku"] = _cleaned(values["sku"])
        if values.get("tax_class", "") not in ("", *self.tax_slugs):
            values["tax_class"] = ""
        if "shipping_class" in values:
            slug, classes = (
                quote(_cleaned(values["shipping_class"])).lower(),
                self.lists[f"{PRODUCTS}/shipping_classes"],
            )
            values["shipping_class_id"] = next((id_ for id_, one in classes.items() if one["slug"] == slug), 0)
        if brands := values.pop("brands", None):
            values["brands"] = [brand for brand in brands if brand["id"]]
        if "virtual" in values:
            values |= {"weight": ""} if values["virtual"] is True else {"virtual": bool(values["virtual"])}
        if not values.get("downloadable", before["downloadable"]):
            values.pop("download_limit", None)
        if self.objects["wc/v3/settings/products/woocommerce_manage_stock"]["value"] == "no":
            values.pop("stock_quantity", None)
            values["manage_stock"] = False
        if values.get("sale_price") == "0":
            values |= {"sale_price": "", "price": "0", "on_sale": True}
        return values


def _as_term(sent):
    return sent | {"name": _cleaned(_unslashed(sent["name"]))} if "name" in sent else sent


def _cleaned(text):
    return re.sub("(?i)%[0-9a-f]{2}", "", text)


def _unslashed(text):
    return re.sub(r"\\(.?)", r"\1", text)
