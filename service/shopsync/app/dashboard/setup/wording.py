"""Puts what shopsync says about settings, and what a file holds, into the words of the dashboard's forms."""

import re
import unicodedata
from html import unescape

import nh3

from shopsync.app.dashboard.setup.columns import fixed_targets
from shopsync.core.advice import without_advice
from shopsync.core.errors import ShopsyncError
from shopsync.settings.fields import canonical_field

LAYOUTS = {
    "woocommerce": "WooCommerce's own export",
    "shopsync": "a sheet that shopsync has exported",
    "shopify": "Shopify's product export",
    "magento": "Magento's product export",
    "google": "a Google Merchant feed",
    "yml": "a Yandex YML feed",
}
# These are the form's labels for the settings that messages name.
_CONTROLS = {
    "encoding": "Encoding",
    "sheet": "Sheet",
    "item": "One product is",
    "member": "File in the zip",
    "has_header": "The first row has",
    "decimal_mark": "Decimals",
    "date_format": "Dates",
    "host_key": "Server's key",
    "image_hosts": "Image hosts",
}
_SHOWN_TEXT_LENGTH = 120
# Text in quotes is from the file, and is matched only so that it is left alone.
_SETTING = re.compile(
    r'"(?:[^"\\]|\\.)*"'
    r"|(?:imports\.)?[\w-]+\.(?:fields|on_create|match|variants)\.(?P<path>(?:meta:|attribute:|taxonomy:)?[^:]+):"
    r"|(?:^|(?<=[,;] ))(?P<field>(?:meta:|attribute:|taxonomy:)\S[^:]*|[a-z]+(?:_[a-z]+)*):(?= )"
    rf"|`(?P<control>{'|'.join(_CONTROLS)})`"
    r'|\b(?P<plain_control>decimal_mark|date_format|host_key|image_hosts)\b(?: = "[^"]*")?'
)


def import_name(text: str) -> str:
    """Makes a typed name fit to name an import: `Müller & Co` becomes `muller-co`."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9_]+", "-", letters)[:44].strip("-_")


def in_plain_words(message: str | ShopsyncError, cost_key: str) -> str:
    """Rewords a message: a setting's key gives way to its label on the form, and an error's command goes."""
    if isinstance(message, ShopsyncError):
        message = without_advice(str(message), message.advice)
    labels = {canonical_field(target.name): target.label for target in fixed_targets(cost_key)}

    def reworded(found: re.Match[str]) -> str:
        if control := found["control"] or found["plain_control"]:
            return f"“{_CONTROLS[control]}”"
        if not (key := found["path"] or found["field"]):
            return found[0]
        return f"{labels.get(canonical_field(key)) or key.partition(':')[2] or key}:"

    return _SETTING.sub(reworded, message)


def start_of_html(html: str) -> str:
    """Returns the first words of a description, as plain text."""
    text = " ".join(unescape(nh3.clean(html.replace("<", " <"), tags=set())).split())
    return text if len(text) <= _SHOWN_TEXT_LENGTH else f"{text[:_SHOWN_TEXT_LENGTH]}…"
