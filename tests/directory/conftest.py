import pytest

from tests.support.directory import DirectoryShop

A_YEAR = "set_grant(\"order_$user\", $user, ['start' => time(), 'lengths' => ['1 year']]);"


@pytest.fixture(scope="package")
def running_directory(tmp_path_factory, mariadb):
    """The tests share one site, each with users of its own."""
    site = DirectoryShop(tmp_path_factory.mktemp("directory"), mariadb)
    site.start()
    yield site
    site.stop()
    site.site.drop()


@pytest.fixture
def directory(running_directory):
    running_directory.log.write_text("")
    yield running_directory
    assert not running_directory.php_errors()


@pytest.fixture
def new_member(directory):
    """Makes a user who has paid for a year. `then` is PHP that has their profile's ID in `$id`."""
    return lambda role="subscriber", then="": directory.person(role, f"{A_YEAR} $id = profile_of($user); {then}")


@pytest.fixture
def member(new_member):
    return new_member()


@pytest.fixture
def published(new_member):
    fields = "['contact_email' => 'ann@clinic.example', 'city' => 'Austin', 'admin_notes' => 'late payer']"
    return new_member(then=f"wp_update_post(['ID' => $id, 'post_status' => 'publish', 'meta_input' => {fields}]);")


@pytest.fixture
def admin(directory):
    return directory.person("administrator")
