"""Converts between an import's settings and the form's choices for reading, pricing and creating."""

import re
from collections.abc import Mapping

from shopsync.app.dashboard.setup.image_hosts import chosen_hosts, host_choices, is_host_choice
from shopsync.core.errors import UsageError
from shopsync.features.imports.saved.setups import Table

Choices = Mapping[str, str]

# A change of one of these may give the file other columns.
READING_KEYS = ("encoding", "sheet", "item", "member", "has_header")
_LASTING_KEYS = ("new", "updates", "missing", "supplier", "priority", "percent", "fixed", "ending", "base", "currency")
DATE_FORMATS = {"": "As each date shows", "%d/%m/%Y": "Day first: 31/12/2027", "%m/%d/%Y": "Month first: 12/31/2027"}
_OPTION_KEYS = (
    "decimal_mark",
    "date_format",
    "owns",
    "creates",
    "create_as",
    "archive",
    "supplier",
    "priority",
    "price",
    "image_hosts",
)
_NO_NEW_PRODUCTS = "none"
_SOURCE_CURRENCY = "source"
_NUMBER = re.compile(r"[-+]?\d{1,9}(\.\d{1,2})?", re.ASCII)


def reading_choices(table: Table) -> dict[str, str]:
    """Returns the choices that show how a file is read."""
    choices = {key: table.get(key, "") for key in READING_KEYS}
    return choices | {"has_header": {True: "yes", False: "no"}.get(choices["has_header"], "")}


def chosen_reading(choices: Choices) -> Table:
    reading: Table = {key: value for key in READING_KEYS if (value := choices.get(key, "")).strip()}
    if "has_header" in reading:
        reading["has_header"] = reading["has_header"] == "yes"
    return reading


def option_choices(table: Table) -> dict[str, str]:
    """Returns the choices that show an import's options."""
    price = table.get("price", {})
    return {
        "decimal_mark": table.get("decimal_mark", ""),
        "date_format": table.get("date_format", ""),
        "new": table.get("create_as", "") if table.get("creates", True) else _NO_NEW_PRODUCTS,
        "missing": "archive" if "missing" in table.get("archive", []) else "",
        "updates": "offers" if "owns" in table else "",
        "supplier": "on" if table.get("supplier") else "",
        "priority": str(table.get("priority", "")),
        "percent": str(price.get("markup", {}).get("percent", "")),
        "fixed": str(price.get("markup", {}).get("fixed", "")),
        "ending": str(price.get("rounding", {}).get("ending", "")),
        "base": price.get("base", ""),
        "currency": _SOURCE_CURRENCY if price and not price.get("in_shop_currency") else "",
        **host_choices(table),
    }


def currency_choices(shop_currency: str, source_currency: str | None) -> dict[str, str]:
    """Returns the currencies that a file's prices can be in, by their values. There are none if there is no choice."""
    if not source_currency or source_currency == shop_currency:
        return {}
    return {"": shop_currency, _SOURCE_CURRENCY: source_currency}


def lasting_choices(choices: Choices) -> dict[str, str]:
    """Returns the choices that do not depend on the file's columns, and so outlast a new suggestion."""
    return {key: value for key, value in choices.items() if value and (key in _LASTING_KEYS or is_host_choice(key))}


def with_options(table: Table, choices: Choices, cost_key: str) -> Table:
    """Returns the settings with the options that were chosen. Raises UsageError for one that makes no sense."""
    table = {key: value for key, value in table.items() if key not in _OPTION_KEYS}
    table |= {key: choices[key] for key in ("decimal_mark", "date_format") if choices.get(key)}
    if (new := choices.get("new")) == _NO_NEW_PRODUCTS:
        table["creates"] = False
    elif "match" in table and "name" not in table.get("fields", {}) | table.get("on_create", {}):
        raise UsageError("Choose the column with the name, or choose to leave new products out.")
    elif new:
        table["create_as"] = new
    if choices.get("updates") and "match" not in table:
        table["owns"] = ["regular_price", "sale_price", "stock_quantity", f"meta:{cost_key}"]
    if choices.get("supplier"):
        table |= {"supplier": True, "archive": []}  # a supplier would archive by default
        if priority := _number(choices, "priority", "The priority", 0, 1000):
            table["priority"] = round(priority)
    if choices.get("missing"):
        table["archive"] = ["missing"]
    if rules := _price_rules(choices):
        table["price"] = rules
    if hosts := chosen_hosts(choices):
        table["image_hosts"] = hosts
    return table


def _price_rules(choices: Choices) -> Table:
    markup = {
        "percent": _number(choices, "percent", "The percentage to add", -99, 100_000),
        "fixed": _number(choices, "fixed", "The amount to add", -1_000_000, 1_000_000),
    }
    rules: Table = {}
    if markup := {key: value for key, value in markup.items() if value is not None}:
        rules["markup"] = markup
    if ending := _number(choices, "ending", "The price's ending", 0, 0.99):
        rules["rounding"] = {"ending": ending, "direction": "up"}
    if choices.get("currency") == _SOURCE_CURRENCY:
        if not rules:
            raise UsageError("To have the file's prices converted, give a percentage to add. It may be 0.")
    elif rules:
        # This is saved even while there is no source currency, or setting one later would change the prices.
        rules["in_shop_currency"] = True
    # A base alone would sell at cost.
    return {"base": choices["base"], **rules} if rules and choices.get("base") else rules


def _number(choices: Choices, key: str, what: str, least: float, most: float) -> float | None:
    """Parses a typed number, such as `12,5 %`. Three decimals are refused, since `1,000` may be a thousand."""
    if not (text := choices.get(key, "").replace(",", ".").strip(" %")):
        return None
    if not (_NUMBER.fullmatch(text) and least <= float(text) <= most):
        raise UsageError(f"{what} must be a number from {least:,} to {most:,}, with two decimals at most.")
    return float(text) if "." in text else int(text)
