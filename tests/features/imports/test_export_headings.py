"""WooCommerce's export with its headings in other languages."""

import tomllib

import pytest

from shopsync.core.errors import SettingsError
from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.map.export_headings import ExportHeadings
from shopsync.features.imports.map.export_wordings import known_table
from shopsync.settings.imports import Import
from shopsync.settings.layouts import layout_text
from tests.support.grocery import counts, table

GERMAN = (
    "ID;Typ;Artikelnummer;Name;Veröffentlicht;Ist hervorgehoben?;Sichtbarkeit im Katalog;Kurzbeschreibung;Beschreibung;"
    "Datum, an dem Angebotspreis beginnt;Datum, an dem Angebotspreis endet;Steuerstatus;Steuerklasse;Vorrätig?;Bestand;"
    "Geringe Lagermenge;Lieferrückstände erlaubt?;Nur einzeln verkaufen?;Gewicht (kg);Länge (cm);Breite (cm);Höhe (cm);"
    "Kundenrezensionen erlauben?;Hinweis zum Kauf;Angebotspreis;Regulärer Preis;Kategorien;Schlagwörter;Versandklasse;"
    "Bilder;Downloadlimit;Ablauftage des Downloads;Übergeordnetes Produkt;Gruppierte Produkte;Zusatzverkäufe;"
    "Cross-Sells (Querverkäufe);Externe URL;Button-Text;Position"
)
NEEDED = "Typ;Artikelnummer;Name;"
HEADINGS = ExportHeadings({})


def in_english(header, **own):
    return (ExportHeadings(own) if own else HEADINGS).in_english(header.split(";"))


def test_each_known_wording_means_its_column():
    shared = {"交叉销售", "Tulajdonság neve %d"}
    for column, wordings in known_table().items():
        if column.islower():  # a unit
            pairs = [(f"Gewicht ({wording})", f"Weight ({column})") for wording in wordings]
        else:
            filled = [text.replace("%d", "12").replace("%s", "A_b") for text in (column, *set(wordings) - shared)]
            pairs = [(wording, filled[0]) for wording in filled]
        for wording, english in pairs:
            assert HEADINGS.in_english(["Typ", "SKU", "Nom", wording])[0][3] == english


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (
            "POIDS(livres);valeur(s) de l'attribut 2;Méta\u00a0: _Key:1",
            "Weight (lbs);Attribute 2 value(s);Meta: _Key:1",
        ),
        ("重量（公斤）;元数据：a（1）;属性 1 值", "Weight (kg);Meta: a（1）;Attribute 1 value(s)"),
        ("交叉销售;交叉销售", "Upsells;Cross-sells"),
        ("交叉销售;Cross-sells", "Upsells;Cross-sells"),
        (
            "Tulajdonság neve 1;Tulajdonság neve 2;Tulajdonság neve 1",
            "Attribute 1 name;Attribute 2 name;Attribute 1 default",
        ),
    ],
)
def test_headings_that_were_typed_again_or_share_a_wording(header, expected):
    assert in_english(NEEDED + header) == (["Type", "SKU", "Name", *expected.split(";")], [])


def test_a_new_wording_in_a_whole_export_is_told_by_its_place():
    english, notes = in_english(
        GERMAN.replace("Schlagwörter", "Stichworte").replace("Höhe (cm)", "Tiefe (mm)") + ";Notiz"
    )
    assert english == [column.replace("Height (cm)", "Height (mm)") for column in in_english(GERMAN)[0]] + [""]
    assert notes == [
        'the heading "Tiefe (mm)" is taken for "Height (mm)", by its place',
        'the heading "Stichworte" is taken for "Tags", by its place',
        'these columns are not WooCommerce\'s, and are not read: "Notiz"',
    ]


@pytest.mark.parametrize(
    ("header", "fault"),
    [
        (GERMAN.replace(";Angebotspreis;", ";Einkauf;"), '"Einkauf", and lacks .*"Sale price"'),
        (GERMAN.replace("Artikelnummer;", "Artikelnummer;Lieferant;"), '"Lieferant", and lacks "GTIN'),
        (GERMAN.replace("Bilder;", "").replace("Kategorien", "Rubriken"), '"Rubriken", and lacks .*"Categories"'),
        (GERMAN + ";Merkmal 1", '"Merkmal 1"'),
        (GERMAN + ";Zusatz: farbe", '"Zusatz: farbe"'),
        (NEEDED + "Listenpreis", '"Listenpreis"'),
        (NEEDED + "交叉销售", '"交叉销售"'),
    ],
    ids=range(7),
)
def test_an_unknown_heading_that_may_be_a_column_refuses_the_file(header, fault):
    with pytest.raises(BadFileError, match=f"has the unknown headings {fault}"):
        in_english(header)


def test_an_imports_own_wordings_come_first():
    own = {
        "regular price": ["Listenpreis"],
        "Attribute %d name": ["Merkmal %d"],
        "lbs": ["Pfund"],
        "ignored": ["Bestand"],
    }
    english, notes = in_english(NEEDED + "Listenpreis;Merkmal 3;Gewicht (Pfund);Bestand", **own)
    assert (english[3:], notes) == (["Regular price", "Attribute 3 name", "Weight (lbs)", ""], [])
    for own, fault in (({"Price": ["Preis"]}, "is not a heading"), ({"Weight (%s)": ["Masse"]}, "needs its %s")):
        with pytest.raises(SettingsError, match=fault):
            ExportHeadings(own)


def test_a_foreign_column_in_an_english_export_is_not_read():
    english, notes = in_english("Type;SKU;Name;Nombre;Cena")
    assert english == ["Type", "SKU", "Name", "", ""]
    assert notes == ['these columns are not WooCommerce\'s, and are not read: "Nombre", "Cena"']


def test_the_printed_headings_can_be_pasted_into_the_settings():
    pasted = Import.model_validate(tomllib.loads(layout_text("woocommerce"))["imports"]["woocommerce"])
    assert in_english(GERMAN, **pasted.headings) == in_english(GERMAN)


def test_british_english_is_english():
    assert in_english("Type;SKU;Name;Visibility in catalogue") == (["Type", "SKU", "Name", "Visibility in catalog"], [])


def test_a_suppliers_own_file_is_no_export():
    assert HEADINGS.recognise(GERMAN.split(";"))
    assert not HEADINGS.recognise((NEEDED + "EK;VK;Menge;EAN").split(";"))
    assert not HEADINGS.recognise(["Type", "SKU", "Name", "Description", "Stock", "Price"])
    assert HEADINGS.recognise(["Type", "SKU", "Name", "Stock"])


async def test_a_translated_export_is_imported_with_its_decimal_commas(grocer):
    grocer.shop.keep_only(14)
    grocer.shop.set_option("woocommerce_weight_unit", "kg")
    grocer.hub.settings["imports"] = {"feed": {"where": "{Steuerstatus} != 'none' and {Tax class} == ''"}}
    header = [*GERMAN.split(";"), "Attribut 1 Name", "Attribut 1 Wert(e)", "Attribut 1 Global", "Meta: _Farbe", "Notiz"]
    size = {"Attribut 1 Name": "Größe", "Attribut 1 Wert(e)": "S"}
    variation = {
        "Übergeordnetes Produkt": "HEMD",
        "Regulärer Preis": "12,50",
        "Gewicht (kg)": "1.250",
        "Bestand": "'-1",
    }
    care = {"Attribut 1 Name": "Pflege", "Attribut 1 Wert(e)": "Kalt waschen. " * 30, "Attribut 1 Global": "0"}
    rows = [
        {"Typ": "variable", "Artikelnummer": "HEMD", "Name": "Hemd", "Meta: _Farbe": "rot", **size},
        {"Typ": "variation", "Artikelnummer": "HEMD-S", "Name": "Hemd - S", **variation, **size},
        {"Typ": "simple", "Artikelnummer": "HUT", "Name": "Hut", "Steuerstatus": "none"},
        {"Typ": "simple", "Artikelnummer": "SCHAL", "Name": "Schal", **care},
    ]
    run = await grocer.run("feed", table(["Sortiment"], header, *([row.get(name) for name in header] for row in rows)))
    assert counts(run) == {"created": 3, "ignored": 1}
    assert 'these columns are not WooCommerce\'s, and are not read: "Notiz"' in run.progress.notes
    shirt, small = (grocer.id_of(sku, "_sku") for sku in ("HEMD", "HEMD-S"))
    stored = [grocer.shop.meta(small, key) for key in ("_regular_price", "_weight", "_stock")]
    assert (stored, grocer.shop.meta(shirt, "_Farbe")) == (["12.50", "1.250", "-1"], "rot")
    assert grocer.shop.column(small, "post_excerpt") == "Größe: S"
