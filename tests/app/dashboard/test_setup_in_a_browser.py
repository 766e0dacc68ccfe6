"""An owner sets an import up in headless Chromium."""

from playwright.async_api import expect

from tests.support.dashboard import MARKUP, assert_shows_as_text_and_fits, phone, sign_in
from tests.support.grocery import table
from tests.support.shop import literal

ROWS = [
    ("Symbol", "Nazwa", "Cena", "Dla nas", "Stan", "Półka", "Rodzina", "Krój"),
    ("K-1", f"Żółta łyżka {MARKUP}", "99,00", "10,00", "4", "Kuchnia/Sztućce", "", ""),
    ("F-S", "Fartuch śląski", "99,00", "20,00", "2", "Kuchnia/Odzież", "FARTUCH", "Wąski"),
    ("F-L", "Fartuch śląski", "99,00", "30,00", "0", "Kuchnia/Odzież", "FARTUCH", "Luźny"),
    ("K-2", "Dzbanek", "99,00", "zapytaj", "1", "Kuchnia/Szkło", "", ""),
]


async def test_an_unseen_csv_becomes_products_with_no_toml_typed(make_hub, small_shop):
    hub = make_hub(small_shop)
    await hub.start()
    async with phone() as page:
        preview = page.locator("#preview")
        await sign_in(page, hub)
        await page.get_by_role("link", name="Imports").click()
        await page.get_by_role("link", name="Set up an import").click()
        file = {"name": "Cennik Łódź.csv", "mimeType": "text/csv", "buffer": table(*ROWS).encode("cp1250")}
        await page.locator("[type=file]").set_input_files(file)
        await page.get_by_role("button", name="Upload").click()
        await expect(preview).to_contain_text("99.00 PLN")

        await page.get_by_label("Encoding").select_option("windows-1251")
        await expect(preview).to_contain_text("Fartuch њl№ski")
        await page.get_by_label("Encoding").select_option("windows-1250")
        await expect(preview).to_contain_text("Fartuch śląski")
        await page.get_by_label("Name of the import").fill("Kuchnia & Co")
        await page.get_by_label("Regular price", exact=True).select_option(label="Dla nas (10,00)")
        await page.get_by_label("Categories", exact=True).select_option(label="Półka (Kuchnia/Sztućce)")
        await page.get_by_label("Levels split at").fill("/")
        await page.get_by_label("Group ID", exact=True).select_option(label="Rodzina (FARTUCH)")
        await page.locator("#attribute select").last.select_option(label="Krój (Wąski)")
        await page.get_by_label("Add a percentage").fill("50")
        await page.get_by_role("button", name="Preview").click()
        for text in ("15.00 PLN", "4 in stock", "Kuchnia > Sztućce", "2 variations", "Luźny", "45.00 PLN"):
            await expect(preview).to_contain_text(text)
        await expect(preview.locator("#rejections")).to_contain_text('Line 5: Dla nas: "zapytaj"')
        await assert_shows_as_text_and_fits(page, MARKUP)

        await page.get_by_role("button", name="Show the dry run").click()
        await expect(page.locator("#counts")).to_have_text("New4 Rejected1")
        await assert_shows_as_text_and_fits(page, MARKUP)
        await expect(page.locator("main")).not_to_contain_text("draft")
        assert small_shop.count("product") == 1
        await page.get_by_role("button", name="Save").dblclick()
        await expect(page.locator("#kuchnia-co")).to_contain_text("4 created, 1 rejected")
        await assert_shows_as_text_and_fits(page, "Its files are uploaded by hand.")

    def id_of(sku):
        return small_shop.value(
            f"SELECT post_id FROM wp_postmeta WHERE meta_value = {literal(sku)} AND meta_key = '_sku'"
        )

    sold = {sku: [small_shop.meta(id_of(sku), key) for key in ("_price", "_stock")] for sku in ("K-1", "F-S", "F-L")}
    assert sold == {"K-1": ["15.00", "4"], "F-S": ["30.00", "2"], "F-L": ["45.00", "0"]}
    apron = id_of("FARTUCH")
    assert [small_shop.column(apron, name) for name in ("post_title", "post_status")] == ["Fartuch śląski", "publish"]
    assert small_shop.column(id_of("F-L"), "post_parent") == int(apron)
    assert len(small_shop.terms(apron, "product_cat")) == 1
    assert hub.store_sql("SELECT COUNT(*) FROM runs WHERE job = 'import:kuchnia-co'") == [["1"]]
