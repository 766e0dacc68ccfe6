"""Debian's WordPress with the directory plugin and wp-admin, and people who use it over HTTP."""

import json
import secrets
from html.parser import HTMLParser
from pathlib import Path

import httpx

from shopsync.wordpress import php
from tests.support.repository import ROOT
from tests.support.wordpress import WordPress

_PLUGIN = ROOT / "service/shopsync/plugins/shopsync-directory"
_ROUTER = Path(__file__).with_name("wordpress_site") / "whole-site.php"
_NO_UPDATES = """<?php
add_filter('pre_http_request', fn($reply, $args, $url) => strpos($url, '//127.0.0.1') ? $reply : new WP_Error(), 1, 3);
foreach (['core', 'plugins', 'themes'] as $kind) { remove_action('admin_init', "_maybe_update_$kind"); }
"""
_NEW_USER = """
$user = wp_insert_user(['user_login' => $login, 'user_email' => "$login@shop.example", 'user_pass' => 'password',
    'role' => $role, 'first_name' => 'Ann', 'last_name' => 'Lee']);
"""
_COOKIES = """
$token = WP_Session_Tokens::get_instance($user)->create(time() + 3600);
$cookie = fn($scheme) => wp_generate_auth_cookie($user, time() + 3600, $scheme, $token);
$profile = 'shop' === role() ? profile_of($user) : 0;
return [$user, $profile, [LOGGED_IN_COOKIE => $cookie('logged_in'), AUTH_COOKIE => $cookie('auth')]];
"""


def in_plugin(code, **variables):
    """PHP that runs the code in the plugin's namespace with these variables, and prints what it returns as JSON."""
    given = json.dumps(variables).encode().hex()
    start = f"use WP_Session_Tokens; echo json_encode((function () {{ extract(json_decode(hex2bin('{given}'), true));"
    return f"namespace Shopsync\\Directory; {start} {code} }})());"


class DirectorySite(WordPress):
    """In either role, with no WooCommerce."""

    def __init__(self, folder, mariadb, role):
        super().__init__(folder, mariadb)
        for entry in Path(self.constants["ABSPATH"]).iterdir():
            if entry.name not in ("wp-content", "wp-config.php"):
                (folder / entry.name).symlink_to(entry)
        (folder / "wp-config.php").write_text("<?php $table_prefix = 'wp_'; require ABSPATH . 'wp-settings.php';")
        self.must_use = folder / "wp-content/mu-plugins"
        (self.must_use / "directory.php").write_text(_NO_UPDATES)
        (folder / "wp-content/plugins").mkdir()
        (folder / "wp-content/plugins" / _PLUGIN.name).symlink_to(_PLUGIN)
        self.log = folder / "php.log"
        self.constants |= {"SHOPSYNC_DIRECTORY_ROLE": role, "WP_DEBUG": True, "WP_DEBUG_DISPLAY": False}
        self.constants |= {"WP_DEBUG_LOG": str(self.log)}
        self.site.set_option("active_plugins", php.to_stored([f"{_PLUGIN.name}/{_PLUGIN.name}.php"]))
        self.log.touch()

    def command(self):
        limits = ["-dupload_max_filesize=1M", "-dpost_max_size=2M"]
        server = [*self._php, *limits, "-S", f"127.0.0.1:{self.port}", "-t", self.folder, _ROUTER]
        return ["env", f"CONSTANTS={json.dumps(self.constants | {'ABSPATH': f'{self.folder}/'})}", *server]

    def run(self, code, **variables):
        return json.loads(self.php(in_plugin(code, **variables)))

    def stored(self, profile):
        """The post's status, title, content and meta, as the database has them."""
        meta = f"SELECT JSON_OBJECTAGG(meta_key, meta_value) FROM wp_postmeta WHERE post_id = {profile}"
        post = "JSON_OBJECT('status', post_status, 'title', post_title, 'content', post_content)"
        query = f"SELECT HEX(JSON_MERGE_PATCH(COALESCE(({meta}), '{{}}'), {post})) FROM wp_posts WHERE ID = {profile}"
        [[row]] = self.site.sql(query)
        return json.loads(bytes.fromhex(row))

    def logged(self):
        """The entries of the plugin's log."""
        lines = (line.partition("] shopsync-directory: ")[2] for line in self.log.read_text().splitlines())
        return [json.loads(line) for line in lines if line]

    def php_errors(self):
        """Leaves out what Debian's WordPress itself does that its PHP deprecates."""
        lines = self.log.read_text().splitlines()
        ours = [line for line in lines if "] PHP " in line and "shopsync-directory/" in line]
        return ours + [line for line in lines if "database error" in line or "Fatal" in line]

    def add_page(self, content, slug=""):
        """Gives its address."""
        page = {"post_type": "page", "post_status": "publish", "post_content": content, "post_name": slug}
        return self.run("return wp_make_link_relative(get_permalink(wp_insert_post(wp_slash($page))));", page=page)

    def person(self, role="subscriber", then=""):
        """A new user who is logged in. `then` is PHP that has their ID in `$user`."""
        login = f"user{secrets.token_hex(4)}"
        user, profile, cookies = self.run(_NEW_USER + then + _COOKIES, login=login, role=role)
        return Person(self.address, cookies, user=user, profile=profile, email=f"{login}@shop.example")


class DirectoryShop(DirectorySite):
    def __init__(self, folder, mariadb):
        super().__init__(folder, mariadb, "shop")
        (folder / "wp-content/themes/plain/index.php").write_text("<?php the_post(); the_content();")
        self.form_page = self.add_page("[shopsync_profile_form]")


class Person(httpx.Client):
    def __init__(self, address, cookies=None, user=0, profile=0, email=""):
        super().__init__(base_url=address, cookies=cookies, follow_redirects=True, timeout=120, verify=False)
        self.user, self.profile, self.email = user, profile, email

    def form(self, address, having):
        """The page's form that has an input of that name."""
        return Form(self, self.get(address), having)


class Form(HTMLParser):
    """A form, with the values that a browser would send."""

    def __init__(self, person, page, having):
        super().__init__()
        self._person, self._forms, self._open = person, [], None
        self.feed(page.text)
        [(action, self.values)] = [form for form in self._forms if having in form[1]]
        self.action = page.url.join(action)

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        name, kind = attributes.get("name"), attributes.get("type")
        if tag == "form":
            self._forms.append((attributes.get("action") or "", {}))
        elif not self._forms:
            return
        elif tag in ("textarea", "select") and name:
            self._open = (tag, self._forms[-1][1].setdefault(name, []))
        elif tag == "option" and self._open and ("selected" in attributes or not self._open[1]):
            self._open[1][:] = [attributes.get("value")]
        elif tag == "input" and name and kind not in ("submit", "file", "button"):
            values = self._forms[-1][1].setdefault(name, [])
            if kind not in ("checkbox", "radio") or "checked" in attributes:
                values.append(attributes.get("value") or "")

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self._open[1][:] = ["".join(self._open[1]) + data]

    def handle_endtag(self, tag):
        if tag in ("textarea", "select"):
            self._open = None

    def send(self, changes=None, files=None):
        """A value of None leaves its input out."""
        values = {name: value for name, value in (self.values | (changes or {})).items() if value is not None}
        return self._person.post(self.action, data=values, files=files)
