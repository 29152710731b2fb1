import base64
import io

import pytest
from PIL import Image

from keepform.dataset import Endpoint, NotMade
from keepform.endpoints import is_openai, open_client
from keepform.errors import InputError
from tests.dataset.service import Service, plain_picture, png

PHOTO = Image.new("RGB", (24, 16), "teal")


def draw(service, options=None):
    return Endpoint(service.url, "painter", options).draw("a mug", (64, 32), 7)


def test_what_the_environment_holds_for_openai_goes_to_no_other_host(service, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: private\nauthorization: Bearer private")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{service.url}/elsewhere")
    monkeypatch.delenv("KEEPFORM_API_KEY", raising=False)
    draw(service)
    assert service.requests[0].path == "/v1/images/generations"
    assert "private" not in repr(service.requests)
    assert open_client("https://api.openai.com/v1").api_key == "private"  # builds the client; sends nothing


def test_a_local_endpoint_is_reached_without_the_proxy(service, monkeypatch):
    proxy = Service()
    monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    try:
        draw(service)
    finally:
        proxy.close()
    assert (len(service.requests), proxy.requests) == (1, [])


@pytest.mark.parametrize(
    "url", ["http://api.openai.com/v1", "https://api.openai.com.example/v1", "https://xapi.openai.com"]
)
def test_lookalikes_are_not_openai(url):
    assert not is_openai(url)


@pytest.mark.parametrize(
    "url", ["", "localhost:8000", "ftp://host", "http://host:port", "http://u:secret@host", "http://host?key=secret"]
)
def test_a_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(InputError, match="--endpoint") as error:
        open_client(url)
    assert "secret" not in str(error.value)


def test_the_requests_follow_the_images_api(service):
    options = {"watermark": False, "seed": "auto", "response_format": None}
    assert draw(service, options).size == (32, 32)
    Endpoint(service.url, "turner").redraw(PHOTO, "turn it", (64, 32), 7)
    Endpoint(service.url, "turner", route="generations").redraw(PHOTO, "turn it", (64, 32), 7)
    drawn, uploaded, inline = service.requests
    assert drawn.fields == {"model": "painter", "prompt": "a mug", "size": "64x32", "watermark": False, "seed": 7}
    assert (uploaded.path, inline.path) == ("/v1/images/edits", "/v1/images/generations")
    for data in (
        uploaded.fields.pop("image"),
        base64.b64decode(inline.fields.pop("image").removeprefix("data:image/png;base64,")),
    ):
        assert Image.open(io.BytesIO(data)).tobytes() == PHOTO.tobytes()
    assert (
        uploaded.fields
        == inline.fields
        == {"model": "turner", "prompt": "turn it", "size": "64x32", "response_format": "b64_json"}
    )


def test_a_busy_service_is_asked_again(service):
    service.answer = lambda request: (429, {}) if len(service.requests) < 3 else plain_picture(request)
    assert (draw(service).size, len(service.requests)) == ((32, 32), 3)


@pytest.mark.parametrize(
    ("answer", "asked", "refused"),
    [
        ((400, {"error": {"message": "against policy"}}), 1, True),
        ((503, {}), 5, False),
        ((504, {}), 1, False),
        (None, 1, False),
        ((200, b"<html>Sign in</html>"), 1, False),
        ((200, {"data": []}), 1, False),
        ((200, {"data": [{"b64_json": base64.b64encode(png(PHOTO)[:50]).decode()}]}), 1, False),
        ((200, {"data": [{"url": "picture.png"}]}), 1, False),
    ],
)
def test_faults_are_repeated_only_when_nothing_can_have_been_charged(service, answer, asked, refused):
    service.answer = lambda request: answer
    with pytest.raises(NotMade) as error:
        draw(service)
    assert (len(service.requests), error.value.refused) == (asked, refused)


def test_a_redirect_is_not_followed(service):
    service.answer = lambda request: (307, {}, {"Location": f"{service.url}/moved"})
    with pytest.raises(InputError, match="307"):
        draw(service)
    assert len(service.requests) == 1


def test_a_link_is_followed_only_on_request_and_without_the_key(service, monkeypatch):
    monkeypatch.setenv("KEEPFORM_API_KEY", "sesame")
    link = {"data": [{"url": f"{service.url}/file.png"}]}
    service.answer = lambda request: (200, png(PHOTO) if request.path.endswith(".png") else link)
    with pytest.raises(InputError, match="response_format=url"):
        draw(service)
    assert draw(service, {"response_format": "url"}).tobytes() == PHOTO.tobytes()
    assert [request.headers.get("authorization") for request in service.requests] == ["Bearer sesame"] * 2 + [None]
