import psutil
import pytest

from keepform.studio import guard


def test_it_listens_on_loopback_only(client):
    sockets = [one for one in psutil.Process().net_connections() if one.status == psutil.CONN_LISTEN]
    assert {one.laddr.ip for one in sockets if one.laddr.port == client.address.port} == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "studio.example"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Origin": "http://studio.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(client, headers, status):
    assert client.send("GET", "api/studio", headers=headers).status == status


@pytest.mark.parametrize("path", ["/", "/api/studio", "/wrong-key/api/studio"])
def test_nothing_is_served_without_the_key(client, path):
    reply = client.send("GET", path)
    assert reply.status == 403
    assert client.address.path.strip("/").encode() not in reply.content


def test_a_browser_is_told_about_a_stale_address_in_a_page(client):
    reply = client.send("GET", "/old-key/", headers={"Accept": "text/html"})
    assert (reply.status, reply.headers.get_content_type()) == (403, "text/html")
    assert b"new address" in reply.content


def test_uploads_are_limited(client):
    too_long = {"Content-Length": str(guard.MOST_BYTES + 1)}
    assert client.send("POST", "api/projects?name=a.png", headers=too_long).status == 413
    assert client.send("POST", "api/projects?name=a.png", headers={"Transfer-Encoding": "chunked"}).status == 411


def test_only_pictures_and_the_page_are_served(client, project):
    assert client.send("GET", "js/main.js").status == project.send("GET", f"/pictures/{project.id}").status == 200
    for path in ("../guard.py", "%2e%2e/guard.py", "api/projects/..", "api/projects/studio.json"):
        assert client.send("GET", path).status == 404
    assert project.send("GET", "/pictures/..%2F..%2Fstudio.json").status == 404


def test_the_page_may_load_nothing_from_elsewhere(client):
    assert client.send("GET", "").headers["Content-Security-Policy"].startswith("default-src 'self';")
