"""Debian's WordPress, freshly installed, with our plugin."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.support.repository import ROOT
from tests.support.servers import Server, program
from tests.support.site import WritableSite

_FILES = Path(__file__).with_name("wordpress_site")
_PLUGIN = ROOT / "deploy/wordpress/shopsync.php"
_INSTALL = """
require ABSPATH . 'wp-admin/includes/upgrade.php';
add_filter('pre_wp_mail', '__return_false');
add_filter('pre_http_request', fn() => new WP_Error('offline'));
wp_install('Directory', 'admin', 'admin@site.example', false);
update_option('permalink_structure', '');
"""
# By database server, the SQL that makes a copy of the first site that was installed there.
_copying_scripts = {}


class WordPress(Server):
    def __init__(self, folder, mariadb):
        super().__init__(folder)
        self.address = f"http://127.0.0.1:{self.port}"
        self.site = WritableSite(mariadb, dump=None)
        # Each process would otherwise compile WordPress anew. The folder lasts as long as the database server's.
        (compiled := mariadb.folder / "php").mkdir(exist_ok=True)
        cache = ("enable_cli=1", f"file_cache={compiled}", "file_cache_consistency_checks=0", "optimization_level=0")
        cache += ("revalidate_freq=0",)  # a server also keeps it in memory, and must see a test's edit at once
        self._php = [program("php"), *(f"-dopcache.{setting}" for setting in cache)]
        content = folder / "wp-content"
        shutil.copytree(_FILES / "theme", content / "themes/plain")
        shutil.copytree(_FILES / "mu-plugins", content / "mu-plugins")
        shutil.copy(_PLUGIN, content / "mu-plugins")
        self.uploads = content / "uploads"
        self.uploads.mkdir()
        self.constants = {
            "ABSPATH": "/usr/share/wordpress/",
            "WP_CONTENT_DIR": str(content),
            "WP_DEFAULT_THEME": "plain",
            "DB_HOST": f"127.0.0.1:{mariadb.port}",
            "DB_NAME": self.site.database,
            "DB_CHARSET": "utf8mb4",
            "DB_USER": "root",
            "DB_PASSWORD": "",
            "WP_HOME": self.address,
            "WP_SITEURL": self.address,
            "DISABLE_WP_CRON": True,
            "WP_HTTP_BLOCK_EXTERNAL": True,
            "WP_ACCESSIBLE_HOSTS": "127.0.0.1",
        }
        self._install(mariadb)

    def _install(self, mariadb):
        """Runs WordPress's installer once for each database server, and copies its tables after that."""
        if mariadb not in _copying_scripts:
            original = WritableSite(mariadb, dump=None)
            self.php(_INSTALL, WP_INSTALLING=True, DB_NAME=original.database)
            _copying_scripts[mariadb] = "".join(
                f"CREATE TABLE {table} LIKE {original.database}.{table};"
                f" INSERT INTO {table} SELECT * FROM {original.database}.{table};"
                for (table,) in original.sql("SHOW TABLES")
            )
        self.site.sql(_copying_scripts[mariadb])
        self.site.set_option("siteurl", self.address)
        self.site.set_option("home", self.address)

    def php(self, code, **constants):
        """Runs as one request."""
        variables = os.environ | {"CONSTANTS": json.dumps(self.constants | constants)}
        command = [*self._php, "-dopcache.file_cache_only=1", _FILES / "boot.php"]
        done = subprocess.run(command, input=code, env=variables, text=True, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def command(self):
        server = [*self._php, "-S", f"127.0.0.1:{self.port}", "-t", self.folder, _FILES / "boot.php"]
        return ["env", f"CONSTANTS={json.dumps(self.constants)}", *server]

    def answers(self):
        return self.listens()
