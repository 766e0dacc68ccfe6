"""Serves a real shop's recorded REST replies, with WordPress's rules for signing in, filtering and paging.

tests/live runs the same source against a real site, which is what keeps these rules honest.
"""

import base64
import json
import re
from datetime import UTC, datetime
from urllib.parse import quote
from zoneinfo import ZoneInfo

from tests.support.client import sign
from tests.support.shop import recording
from tests.support.web import Site, json_reply

KEY, SECRET = "ck_made_up_key", "cs_made_up_secret"
USER, APPLICATION_PASSWORD = "editor", "made up application password"

_PRODUCTS, _VARIATIONS, _WEBHOOKS = "wc/v3/products", "wc/v3/variations", "wc/v3/webhooks"
_OPTION = re.compile(r"'(woocommerce_\w+)','(\w*)'")
# How the names of each group's options end.
_SETTINGS = {
    "wc/v3/settings/general": ("_currency", "_calc_taxes"),
    "wc/v3/settings/products": ("_unit",),
    "wc/v3/settings/tax": ("_prices_include_tax",),
}
_LISTED_BY_ANY = {"publish", "draft", "pending", "private", "future"}


def error(status, code):
    return json_reply({"code": code, "message": "Sorry.", "data": {"status": status}}, status)


class RestShop(Site):
    def __init__(self, name="shop", tls=None):
        super().__init__(tls)
        self.folder = ""
        self.plain_permalinks = False
        self.drops_authorization = False
        self.php_scheme = "https" if tls else "http"
        self.key_can_write = True
        self.lists_all_variations = True
        self.zone = ZoneInfo("Europe/Warsaw")
        self.webhooks = {}
        self.shows_settings = True
        self.load(name)

    @property
    def settings(self):
        key = {"consumer_key": KEY, "consumer_secret": SECRET}
        return {
            "url": self.address + self.folder,
            **key,
            "username": USER,
            "application_password": APPLICATION_PASSWORD,
        }

    def load(self, name):
        rest, replies = recording(f"{name}.rest.json"), recording(f"{name}.replies.json")
        replies[_PRODUCTS] = rest["products"] + replies.pop("trashed products")
        self.options = dict(_OPTION.findall(recording(f"{name}.sql")))
        replies[_VARIATIONS] = rest["variations"]
        self.objects = {route: body for route, body in replies.items() if isinstance(body, dict)}
        self.objects["wp/v2/statuses"] = {status: {} for status in (*_LISTED_BY_ANY, "trash", "membership_expired")}
        self.lists = {
            route: {one["id"]: one for one in body} for route, body in replies.items() if isinstance(body, list)
        }
        self.products, self.variations = self.lists[_PRODUCTS], self.lists[_VARIATIONS]
        self.lists[_WEBHOOKS] = self.webhooks
        for members in self.lists.values():  # so that only a test's own edits are recent, whenever it runs
            for member in members.values():
                self._stamp(member, datetime(2020, 1, 1, tzinfo=UTC))

    def save(self, member, at=None, **values):
        """An edit that moves the modified time."""
        member.update(values)
        self._stamp(member, at or datetime.now(UTC))

    def add_products(self, ids, at=None):
        for product_id in ids:
            self.products[product_id] = self.products[15] | {"id": product_id, "sku": f"COPY-{product_id}"}
            self.save(self.products[product_id], at)

    def public_ids(self):
        return {id_ for id_, one in self.products.items() if one["status"] == "publish" and not one["post_password"]}

    def _stamp(self, member, moment):
        for name in {"modified", "date_modified"} & member.keys():
            member[name] = moment.astimezone(self.zone).isoformat()[:19]
            member[f"{name}_gmt"] = moment.astimezone(UTC).isoformat()[:19]

    def answer(self, request):
        if request.path == f"{self.folder}/index.php":
            route = request.query["rest_route"][1:]
        elif request.path.startswith(f"{self.folder}/wp-json/") and not self.plain_permalinks:
            route = request.path.removeprefix(f"{self.folder}/wp-json/")
        else:
            return 404, {"Content-Type": "text/html"}, b"<h1>Not Found</h1>"
        if not self._is_signed_in(request):
            return error(401, "woocommerce_rest_cannot_view")
        if request.method != "GET":
            return self._write(request, route)
        if route in _SETTINGS:
            listed = self.settings_in(route)
            return json_reply(listed) if self.shows_settings else error(403, "woocommerce_rest_cannot_view")
        if route in self.objects:
            return json_reply(self.objects[route])
        if route == "wp/v2/taxonomies":
            described = {path: one for path, one in self.objects.items() if path.startswith(f"{route}/")}
            return json_reply({path.rpartition("/")[2]: one for path, one in described.items()})
        if route == _VARIATIONS and not self.lists_all_variations:
            return error(404, "rest_no_route")
        if route.endswith("/variations"):
            route = _VARIATIONS
        if "product" in request.query:  # the terms that one product has
            route += f"?product={request.query['product']}"
        if route in self.lists:
            return self._list(route, request.query)
        route, _, member_id = route.rpartition("/")
        route = _VARIATIONS if route.endswith("/variations") else route
        if route not in self.lists:
            return error(404, "rest_no_route")
        members = self.products | self.variations if route == _PRODUCTS else self.lists[route]
        if int(member_id) not in members:
            return error(404, "woocommerce_rest_product_invalid_id" if route == _PRODUCTS else "rest_post_invalid_id")
        return json_reply(_only(members[int(member_id)], request.query))

    def settings_in(self, group):
        return [{"id": name, "value": value} for name, value in self.options.items() if name.endswith(_SETTINGS[group])]

    def _is_signed_in(self, request):
        basic = "" if self.drops_authorization else request.headers.get("authorization", "")
        pair = base64.b64decode(basic.removeprefix("Basic ")).decode()
        if pair == f"{USER}:{APPLICATION_PASSWORD}":
            return True
        if not re.search("wp-json/wc[/-]", request.target) or not (self.key_can_write or request.method == "GET"):
            return False
        if self.php_scheme == "https" and pair == f"{KEY}:{SECRET}":
            return True
        values = dict(request.query)
        offered = values.pop("oauth_signature", None)
        pairs = "&".join(f"{quote(name, safe='')}={quote(values[name], safe='')}" for name in sorted(values))
        url = f"{self.php_scheme}://{self.address.partition('//')[2]}{request.path}"
        signed = "&".join((request.method, quote(url, safe=""), quote(pairs, safe="")))
        return values.get("oauth_consumer_key") == KEY and offered == sign(f"{SECRET}&".encode(), signed.encode())

    def _list(self, route, query):
        members = sorted(self.lists[route].values(), key=lambda one: one["id"], reverse=query.get("order") != "asc")
        if "include" in query:
            members = [one for one in members if str(one["id"]) in query["include"].split(",")]
        if route in (_PRODUCTS, _VARIATIONS) or "status" in query:
            asked = query.get("include_status", query.get("status", "any")).split(",")
            members = [one for one in members if one["status"] in _LISTED_BY_ANY.union(asked)]
        if after := query.get("modified_after"):
            if after.endswith("Z"):
                after = datetime.fromisoformat(after).astimezone(self.zone).isoformat()[:19]
            column = "date_modified" if route.startswith("wc/") else "modified"
            column += "_gmt" if route.startswith("wc/") and query.get("dates_are_gmt") == "true" else ""
            members = [one for one in members if one[column] > after]
        size = int(query.get("per_page", 10))
        assert size <= 100
        offset = int(query.get("offset", 0)) or (int(query.get("page", 1)) - 1) * size
        page = members[offset : offset + size]
        # What the user may not read is counted, then left out.
        shown = [_only(one, query) for one in page if not one.get("forbidden")]
        return json_reply(shown, **{"X-WP-Total": len(members) if page else 0})

    def _write(self, request, route):
        values = json.loads(request.body or "{}")
        if request.method == "POST":
            webhook_id = max(self.webhooks, default=0) + 1
            self.webhooks[webhook_id] = {"id": webhook_id, **values, "status": "active"}
            return json_reply({"id": webhook_id}, 201)
        webhook_id = int(route.rpartition("/")[2])
        if request.method == "PUT":
            self.webhooks[webhook_id] |= values
        elif request.query.get("force") == "true":
            del self.webhooks[webhook_id]
        else:
            return error(501, "woocommerce_rest_trash_not_supported")
        return json_reply({"id": webhook_id})


def _only(member, query):
    if "_fields" not in query:
        return member
    kept = {}
    for name, _, below in (field.partition(".") for field in query["_fields"].split(",")):
        if name in member and not below:
            kept[name] = member[name]
        elif isinstance(member.get(name), dict) and below in member[name]:
            kept.setdefault(name, {})[below] = member[name][below]
    return kept
