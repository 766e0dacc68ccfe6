"""A host's front server, between shopsync and a real WordPress."""

import httpx

from tests.support.web import Site

_PASSWORD = """
$user = get_user_by('login', $login)->ID ?? wp_create_user($login, 'password');
get_userdata($user)->set_role($role);
return \\WP_Application_Passwords::create_new_application_password($user, ['name' => 'shopsync'])[0];
"""


class SharedHost(Site):
    """It passes requests on, unless `interfere` answers them."""

    def __init__(self, wordpress):
        super().__init__()
        self.wordpress = wordpress
        self._client = httpx.Client(base_url=wordpress.address, verify=False, timeout=60)

    def settings(self, role="administrator"):
        """A mirror's, for a new user."""
        password = self.wordpress.run(_PASSWORD, login=f"sync-{role}", role=role)
        return {"url": self.address, "username": f"sync-{role}", "application_password": password}

    def answer(self, request):
        headers = {name: value for name, value in request.headers.items() if name != "host"}
        reply = self._client.request(request.method, request.target, headers=headers, content=request.body)
        kept = {name: reply.headers[name] for name in ("Content-Type", "X-WP-Total") if name in reply.headers}
        return reply.status_code, kept, reply.content

    def writes(self):
        """The requests other than reads, since the last call."""
        requests, self.requests[:] = list(self.requests), []
        return [one for one in requests if one.method != "GET"]

    def __exit__(self, *_):
        super().__exit__()
        self._client.close()
