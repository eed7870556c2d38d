"""A request is told apart by the user of a JSON web token that a recorded answer issued."""

import base64
import json

import pytest
from application_server import JSON

HELPERS = """
        def bearer(user):
            return {"authorization": "Bearer " + requests.post(f"{URL}/body", data=user).json()["access_token"]}

        def me(headers=None, client=requests, path="/me", **options):
            return client.get(URL + path, headers=headers, **options).text
"""


def token_of(**claims):
    parts = (b'{"alg":"HS256"}', json.dumps(claims).encode(), b"signed by the server")
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


@pytest.fixture(autouse=True)
def _logins(service):
    users = {}

    def respond(seen):
        if seen.method == "GET":
            carried = seen.path + str(seen.headers)
            if (login := seen.headers.get("authorization", "")).startswith("Basic "):
                carried += base64.b64decode(login[6:]).decode()
            return 200, {}, next((user for token, user in list(users.items()) if token in carried), "nobody")
        user = seen.body.decode()
        token = token_of(sub=user or f"guest-{len(users)}", jti=len(service.seen))
        users[token], users[opaque := f"Zq8vT2mK9xLp4Rw7{user}"] = user or "guest", user
        return {
            "/body": (200, JSON, {"access_token": token}),
            "/opaque": (200, {"authorization": f"Bearer {opaque}"}, ""),
            "/header": (200, {"authorization": f"Bearer {token}"}, ""),
            "/link": (200, JSON, {"url": f"http://app.invalid/me?token={token}"}),
            "/cookie": (200, {"set-cookie": f'id="Bearer {token}"; HttpOnly; Path=/me'}, ""),
            "/logout": (200, {"set-cookie": "id=; Max-Age=0; Path=/me"}, ""),
        }[seen.path]

    service.respond = respond


def test_each_user_gets_their_own_answer_in_any_order_and_another_s_token_gets_none(app):
    app.module(f"""{HELPERS}
        @pytest.mark.parametrize("carry", [me, lambda held: me(auth=("me", held["authorization"][7:]))], ids="hb")
        def test_it(carry):
            held = dict(ann=bearer("ann"), bob=bearer("bob"))
            for user, holder in zip(os.environ.get("USERS", "ann bob").split(), os.environ["HOLDERS"].split()):
                assert carry(held[holder]) == user
    """)
    app.record(env={"HOLDERS": "ann bob"}).assert_outcomes(passed=2)
    app.replays(2, env={"USERS": "bob ann", "HOLDERS": "bob ann"})
    app.run(env={"HOLDERS": "ann ann"}).assert_outcomes(failed=2)


def test_a_token_from_the_environment_does_not_count_nor_does_a_new_guest_s_name(app):
    app.module(f"""{HELPERS}
        def test_variable(): me(dict(authorization="Bearer " + os.environ["SHOP_TOKEN"]))
        def test_guest(): assert me(bearer(""), path=os.environ.get("PAGE", "/me")) == "guest"
    """)
    for page in ("/me", "/new"):
        app.record(env={"SHOP_TOKEN": token_of(sub="ann"), "PAGE": page}).assert_outcomes(passed=2)
    for page in ("/me", "/new"):
        app.replays(2, env={"SHOP_TOKEN": token_of(sub="ci"), "PAGE": page})


def test_a_token_keeps_its_form_and_its_scope_wherever_it_is_issued(app):
    app.module(f"""{HELPERS}
        @pytest.mark.parametrize(("path", "dots"), [("/header", 2), ("/opaque", 0)])
        def test_header(path, dots):
            scheme, token = requests.post(URL + path, data="ann").headers["authorization"].split()
            assert (scheme, token.count("."), me(dict(authorization="Bearer " + token))) == ("Bearer", dots, "ann")

        def test_link():
            query = requests.post(URL + "/link", data="ann").json()["url"].partition("?")[2]
            assert (query.count("."), me(params=query)) == (2, "ann")

        def test_cookie():
            with requests.Session() as site:
                assert site.post(URL + "/cookie", data="ann").cookies["id"].startswith('"Bearer eyJ')
                assert (me(client=site), me(client=site, path="/elsewhere")) == ("ann", "nobody")
                site.post(URL + "/logout")
                assert me(client=site) == "nobody"
    """)
    app.round_trip(4)
    assert "Zq8vT2" not in app.cassette
    assert token_of().rpartition(".")[2] not in app.cassette


def test_an_unmarked_test_that_shares_a_login_is_told_why_it_failed(app):
    app.module(f"""{HELPERS}
        del pytestmark

        @pytest.fixture(scope="session")
        def ann(): return bearer("ann")

        @pytest.fixture(scope="session")
        def bob(): return dict(requests.post(URL + "/opaque", data="bob").headers)["authorization"]

        def test_ann(ann): assert me(ann) == "ann"
        def test_bob(bob): assert me(dict(authorization=bob)) == "bob"

        @pytest.mark.evalr_cassette
        def test_marked(ann, bob): pass
    """)
    note = "*not marked, but shares the fixture {} *Mark this test*fixture of its own."
    app.record().stdout.fnmatch_lines([note.format("ann")])
    app.run().stdout.fnmatch_lines([note.format("ann"), note.format("bob"), "*2 failed, 1 passed*"])
