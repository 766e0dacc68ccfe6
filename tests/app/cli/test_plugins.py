"""`shopsync plugins` writes zips that wp-admin can install."""

import zipfile

from tests.support.repository import ROOT


def test_each_plugin_is_written_whole_in_a_folder_of_its_name(embedded, tmp_path):
    done = embedded.command("--config", "no-such.toml", "plugins", str(tmp_path / "new/folder"))
    assert done.returncode == 0, done.stderr
    plugins = ROOT / "service/shopsync/plugins"
    for name in ("shopsync", "shopsync-directory"):
        with zipfile.ZipFile(file := tmp_path / f"new/folder/{name}.zip") as archive:
            packed = {one: archive.read(one) for one in archive.namelist() if not one.endswith("/")}
        files = (one for one in (plugins / name).rglob("*") if one.is_file())
        assert packed == {str(one.relative_to(plugins)): one.read_bytes() for one in files}
        assert b"Plugin Name:" in packed[f"{name}/{name}.php"]
        assert str(file) in done.stdout


def test_a_folder_that_is_a_file_is_refused(embedded, tmp_path):
    (tmp_path / "taken").touch()
    done = embedded.command("plugins", str(tmp_path / "taken"))
    assert done.returncode == 2
    assert "can't write the plugins into" in done.stderr
