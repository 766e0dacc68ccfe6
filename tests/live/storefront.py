"""What a visitor sees of a running shop, in a form that does not depend on the site's address, IDs or units."""

import json
import re
from decimal import Decimal
from io import BytesIO
from itertools import groupby
from operator import itemgetter

import httpx
from lxml import html
from PIL import Image

_IN_GRAMS_OR_MILLIMETRES = {"g": 1, "kg": 1000, "mm": 1, "cm": 10, "m": 1000}
_MEASURE = re.compile(r"\b([\d.]+(?: × [\d.]+)*) (kg|g|mm|cm|m)\b")
# Related products are picked at random, and the form for reviews belongs to the site.
_LEFT_OUT = """
    .//script | .//style | .//svg | .//template | .//*[@id='reviews'] | .//*[@id='comments']
    | .//*[@data-collection='woocommerce/product-collection/related']
"""
_VARIATION_FACTS = ("attributes", "sku", "display_price", "display_regular_price", "is_in_stock", "is_purchasable")
_VARIATION_TEXTS = ("availability_html", "variation_description", "weight_html", "dimensions_html")


def _plain(text):
    def in_small_units(found):
        numbers = (Decimal(number) * _IN_GRAMS_OR_MILLIMETRES[found[2]] for number in found[1].split(" × "))
        return " × ".join(f"{number.normalize():f}" for number in numbers) + (" g" if "g" in found[2] else " mm")

    return _MEASURE.sub(in_small_units, " ".join(text.replace("&times;", "×").split()))


class Storefront(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=httpx.URL(url).copy_with(userinfo=b""), timeout=120)
        self.address = str(self.base_url).rstrip("/")

    def page(self, path):
        """The page's status, then the texts, links, pictures, drop-downs and variations of its main part, in order."""
        response = self.get(path)
        seen = [("status", response.status_code)]
        if response.status_code != 200:
            return seen
        main = html.fromstring(response.text).find(".//main")
        for element in main.xpath(_LEFT_OUT):
            element.drop_tree()
        for node in main.xpath(".//text() | .//a | .//img | .//option | .//form[@data-product_variations]"):
            if not isinstance(node, str):
                seen.append(self._element(node))
            elif node.strip():
                seen.append(("text", _plain(node)))
        return seen

    def _element(self, element):
        if element.tag == "a":
            return "link", self._target(element.get("href", ""))
        if element.tag == "img":
            return "picture", element.get("alt"), self._picture(element.get("src"))
        if element.tag == "option":
            return "option", element.getparent().get("name"), element.get("value"), "selected" in element.attrib
        return "variations", [
            [variation[name] for name in _VARIATION_FACTS] + [_plain(variation[name]) for name in _VARIATION_TEXTS]
            for variation in json.loads(element.get("data-product_variations"))
        ]

    def _target(self, link):
        """A link into another site stays whole, so it differs from a link into this one."""
        if link.startswith(self.address) and "/wp-content/uploads/" in link:
            return self._picture(link)
        return re.sub(r"(add-to-cart|attachment_id)=\d+", r"\1", link.removeprefix(self.address))

    def _picture(self, address):
        """Its size and rough colour, since each site names and compresses its files in its own way."""
        if not address.startswith(self.address):
            return address
        picture = Image.open(BytesIO(self.get(address).raise_for_status().content)).convert("RGB")
        return picture.size, [round(part / 16) for part in picture.resize((1, 1)).getpixel((0, 0))]

    def ask(self, route, **query):
        """An answer of the Store API, which is what WooCommerce's filter blocks show."""
        return self.get(f"/wp-json/wc/store/v1/{route}", params=query).raise_for_status().json()

    def filters(self):
        """Each attribute's label, and its options in order, each with its count and the products that it finds."""
        filters = {}
        for attribute in self.ask("products/attributes"):
            taxonomy = attribute["taxonomy"]
            asked = {
                "calculate_attribute_counts[0][taxonomy]": taxonomy,
                "calculate_attribute_counts[0][query_type]": "or",
            }
            counts = self.ask("products/collection-data", **asked)["attribute_counts"] or []
            counts = {one["term"]: one["count"] for one in counts}
            options = []
            for term in self.ask(f"products/attributes/{attribute['id']}/terms", orderby=attribute["order"]):
                found = self.ask(
                    "products", **{"attributes[0][attribute]": taxonomy, "attributes[0][term_id]": term["id"]}
                )
                options.append((term["name"], term["slug"], counts.get(term["id"]), [one["sku"] for one in found]))
            if attribute["order"] == "name":  # which leaves open the order of two options with one name
                options = [one for _, same in groupby(options, itemgetter(0)) for one in sorted(same)]
            filters[taxonomy] = attribute["name"], attribute["order"], options
        return filters


def crawl(shop, starts):
    """Every page that can be reached from these by the links of a page's main part."""
    pages, waiting = {}, list(starts)
    while waiting:
        if (path := waiting.pop()) not in pages:
            pages[path] = shop.page(path)
            links = [one[1] for one in pages[path] if one[0] == "link" and isinstance(one[1], str)]
            waiting += [link for link in links if link.startswith("/") and "?" not in link and "#" not in link]
    return pages
