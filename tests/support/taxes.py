"""Gives a recorded site WooCommerce's tables of tax rates, which the recordings lack."""

from tests.support.shop import set_options

_TABLES = """
CREATE TABLE IF NOT EXISTS wp_woocommerce_tax_rates (
    tax_rate_id SERIAL, tax_rate_country VARCHAR(2), tax_rate_state VARCHAR(200) DEFAULT '', tax_rate VARCHAR(8),
    tax_rate_priority BIGINT DEFAULT 1, tax_rate_compound INT DEFAULT 0, tax_rate_class VARCHAR(200));
CREATE TABLE IF NOT EXISTS wp_woocommerce_tax_rate_locations (
    location_id SERIAL, location_code VARCHAR(200), tax_rate_id BIGINT, location_type VARCHAR(40));
DELETE FROM wp_woocommerce_tax_rates;
"""


def set_taxes(site, basis, country="PL", standard=23, reduced=8):
    """`basis` is "net", "gross" or "off". Another country has a rate too, which must not count."""
    rates = ("FR", 50, ""), (country, standard, ""), (country, reduced, "reduced-rate")
    site.sql(
        f"{_TABLES} INSERT INTO wp_woocommerce_tax_rates (tax_rate_country, tax_rate, tax_rate_class)"
        f" VALUES {', '.join(map(repr, rates))};"
        f" REPLACE INTO wp_options (option_name, option_value) VALUES ('woocommerce_default_country', '{country}')"
    )
    set_options(
        site, calc_taxes="no" if basis == "off" else "yes", prices_include_tax="yes" if basis == "gross" else "no"
    )
