"""Checks a mirror that is reached through REST: its credentials, our plugin, and what its API takes."""

from shopsync.framework.doctor import rest_site
from shopsync.framework.doctor.check import ResultSheet, fix_by_message
from shopsync.settings import Settings
from shopsync.writer.posts import PRODUCT
from shopsync.writer.rest.mirror.description import PLUGIN_ROUTE
from shopsync.writer.rest.mirror.shadow import MirrorShadow


async def check_api(sheet: ResultSheet, settings: Settings, name: str, shadow: MirrorShadow) -> None:
    """Adds the steps that a mirror has only through REST. None of them changes the site."""
    mirror, table = settings.mirrors[name], f"mirrors.{name}"
    collections = settings.collections_in(mirror)
    post_types = {one: settings.post_type_on(mirror, one) for one in collections}
    no_key = f"activate WooCommerce, or give {table} only username and application_password, and no key"
    with sheet.step("credentials", rest_site.credentials_fix(table, mirror, no_key), is_vital=True):
        await shadow.api.sign_in()
        sheet.ok("the site takes them")
    renew = f"correct {table}.username and application_password"
    with sheet.step("options", fix_by_message({"answered 401": renew}, rest_site.USE_MANAGER), is_vital=True):
        schema = await shadow.check()
        sheet.ok("the site's settings can be read")
    await _check_plugin(sheet, shadow)
    for collection, post_type in post_types.items():
        with sheet.step(f"collection {collection}"):
            if post_type != PRODUCT and (obstacle := shadow.obstacle_to(post_type)):
                sheet.fail(*obstacle)
            elif post_type == PRODUCT and schema.products_fault:
                # Unless they are asked for by name, a mirror passes over products that it can't take.
                say = sheet.fail if mirror.collections else sheet.warn
                say(schema.products_fault, f"install WooCommerce there, or list the others in {table}.collections")
            elif lacking := [one for one in settings.taxonomies_on(mirror, collection) if not schema.takes(one)]:
                fix = f"register it for {post_type} with show_in_rest, and give {table} an application password"
                sheet.warn(f"the terms of {lacking[0]} are left out: the site's API does not show that taxonomy", fix)
            else:
                sheet.ok(f"the site's API takes its posts, of the type {post_type}")
    if shadow.has_products:
        await rest_site.check_writing(sheet, mirror, shadow.api)


async def _check_plugin(sheet: ResultSheet, shadow: MirrorShadow) -> None:
    read_only = "give the key Read/Write permission"
    firewall = "have the site's host or firewall pass the methods PUT and DELETE to /wp-json/"
    with sheet.step("plugin", fix_by_message({"rights": read_only}, firewall)):
        if not shadow.has_rows:
            if shadow.has_products:
                limits = "products lose some HTML and their languages, and a stock change can overwrite a sale"
                sheet.warn(f"it is missing or old, so {limits}", rest_site.INSTALL_PLUGIN)
            return
        await shadow.api.write("PUT", f"{PLUGIN_ROUTE}/options", {"options": {}})
        if shadow.site.keeps_html:
            sheet.ok("it answers")
        else:
            fix = "use an administrator's credentials, and leave DISALLOW_UNFILTERED_HTML undefined"
            sheet.warn("the user may not post unfiltered HTML, so texts lose tags such as iframe", fix)
