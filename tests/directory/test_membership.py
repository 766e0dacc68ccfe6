"""What follows from grants, whichever order, subscription or plan they come from."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from tests.support.directory import Person

EXPIRED = "membership_expired"
GRANT = "set_grant($source, $user, $grant); return profile_of($user);"


def day(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp())


def test_lengths_add_up_from_the_time_that_is_left(directory):
    year = {"start": day("2030-01-10"), "lengths": ["1 year"]}
    cases = [
        ([year], "2031-01-10"),
        ([{"start": day("2030-12-01"), "lengths": ["1 year"]}, year], "2032-01-10"),
        ([year, {"start": day("2031-06-01"), "lengths": ["1 month", "2 week"]}], "2031-07-15"),
        ([{"start": day("2029-01-01"), "until": day("2030-03-01")}, year], "2031-03-01"),
        ([year, {"start": day("2030-02-01"), "until": day("2030-03-01")}], "2031-01-10"),
        ([{"start": 0, "lengths": ["lifetime"]}, year], "9999-12-31 23:59:59"),
    ]
    ends = directory.run("return array_map(fn($one) => end_of($one), $all);", all=[grants for grants, _ in cases])
    assert ends == [day(end) for _, end in cases]


def test_payments_that_come_at_once_make_one_profile(directory):
    user = directory.person().user
    grant = {"start": int(time.time()), "lengths": ["1 day"]}
    # Each request dawdles between finding no profile and making one.
    slowly = "add_filter('wp_insert_post_data', function ($data) { usleep(300000); return $data; });"

    def pay(order):
        return directory.run(slowly + GRANT, source=f"order_{user}_{order}", user=user, grant=grant)

    with ThreadPoolExecutor() as pool:
        [profile] = set(pool.map(pay, (1, 1, 2)))

    assert [entry["ids"] for entry in directory.logged() if entry["event"] == "profile.created"] == [[profile]]
    stored = directory.stored(profile)
    assert (stored["status"], stored["title"]) == ("draft", "Ann Lee")
    assert int(stored["_directory_end"]) == grant["start"] + 2 * 86400


def test_a_draft_expires_and_comes_back_as_a_draft(directory, member):
    source = f"order_{member.user}"
    directory.run(GRANT, source=source, user=member.user, grant=None)
    assert directory.stored(member.profile)["status"] == EXPIRED

    directory.run(GRANT, source=source, user=member.user, grant={"start": 0, "lengths": ["lifetime"]})
    assert directory.stored(member.profile)["status"] == "draft"


def test_any_request_expires_a_profile_whose_time_is_up(directory, new_member):
    embed = '<iframe src="https://maps.example"></iframe>'
    member = new_member(
        then=f"""write_profile_post(['ID' => $id, 'post_status' => 'publish', 'post_content' => '{embed}']);
        set_grant("order_$user", $user, ['start' => 0, 'until' => time() + 2]);"""
    )
    visitor, record = Person(directory.address), f"/?rest_route=/wp/v2/practitioner/{member.profile}"

    time.sleep(max(0, int(directory.stored(member.profile)["_directory_end"]) - time.time()))

    assert visitor.get(record).status_code == 401
    assert directory.stored(member.profile).items() >= {"status": EXPIRED, "content": embed}.items()


def test_shopsync_is_told_how_soon_to_call_again(directory, member):
    directory.run(
        GRANT, source=f"order_{member.user}", user=member.user, grant={"start": 0, "until": int(time.time()) + 50}
    )
    [[due]] = directory.site.sql(
        "SELECT option_value FROM wp_options WHERE option_name = 'shopsync_directory_next_look'"
    )
    assert int(due) <= time.time() + 50
    assert 0 < Person(directory.address).post("/?shopsync-directory-expiry").json()["seconds"] <= 50


def test_after_an_activation_each_member_is_checked_again_a_few_at_a_time(directory):
    activation = """
    $users = range(70001, 70012);
    foreach ($users as $user) { add_user_meta($user, grant_key("order_$user"), ['start' => 0, 'until' => FOREVER]); }
    add_action('shopsync_directory_recheck', function ($user) use (&$checked) { $checked[] = $user; });
    do_action('activate_' . plugin_basename(PLUGIN_FILE));
    for ($request = 0; $request < 50; $request++) {
        $checked = [];
        Expiry::expire_due();
        $requests[] = $checked;
    }
    return $requests;
    """
    requests = directory.run(activation)
    assert [user for some in requests for user in some if user > 70000] == list(range(70001, 70013))
    assert max(map(len, requests)) == 10


def test_a_gap_within_one_request_hides_nothing(directory, published):
    renewal = """set_grant("order_$user", $user, null);
        set_grant("order_$user", $user, ['start' => 0, 'until' => FOREVER]);"""
    directory.run(renewal, user=published.user)
    assert EXPIRED not in [entry.get("to") for entry in directory.logged()]
    assert directory.stored(published.profile)["status"] == "publish"


def test_a_deleted_profile_comes_back_only_with_a_new_payment(directory, member):
    grant = {"start": int(time.time()), "lengths": ["1 year"]}
    directory.run("wp_delete_post($id, true);", id=member.profile)

    assert not directory.run(GRANT, source=f"order_{member.user}", user=member.user, grant=grant)
    assert "Your profile was removed." in member.get(directory.form_page).text
    assert directory.run(GRANT, source=f"order_{member.user}_2", user=member.user, grant=grant) > member.profile


def test_a_deleted_users_profile_goes_to_the_trash(directory, published):
    directory.run("require ABSPATH . 'wp-admin/includes/user.php'; wp_delete_user($user, 1);", user=published.user)
    assert directory.stored(published.profile)["status"] == "trash"


def test_an_order_that_changes_hands_takes_its_time_along(directory, published):
    other = directory.person().user
    profile = directory.run(GRANT, source=f"order_{published.user}", user=other, grant={"start": 0, "until": 2**33})
    assert [directory.stored(one)["status"] for one in (published.profile, profile)] == [EXPIRED, "draft"]


def test_a_profile_from_before_the_plugin_is_its_authors(directory):
    old = "['post_type' => 'practitioner', 'post_status' => 'publish', 'post_title' => 'Old', 'post_author' => $user]"
    customer, editor = (directory.person(role, f"wp_insert_post({old});") for role in ("subscriber", "editor"))

    assert customer.form(directory.form_page, "directory[name]").values["directory[name]"] == ["Old"]
    assert "You get a profile once a membership is paid for." in editor.get(directory.form_page).text
