"""The judge, through the official client, against a server of our own on the loopback interface."""

import base64
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from keepform import evaluate
from keepform.errors import InputError
from keepform.evaluate.judging.replies import read_completion
from keepform.evaluate.judging.rubrics import SIQS

SCORES = {
    "generation_quality": 1,
    "absence_of_distortion": 3,
    "subject_consistency": 7,
    "prompt_adherence": 9,
    "naturalness": 8,
    "freedom_from_artefacts": 4,
}
KEY = "sk-made-up-for-this-test"


def answer(**changes):
    return json.dumps({"description": "A cat.", "reasoning": "It is whole.", **SCORES, **changes})


def completion(content, finish_reason="stop", **message):
    return 200, {"choices": [{"finish_reason": finish_reason, "message": {"content": content, **message}}]}


@pytest.fixture
def service(monkeypatch, tmp_path):
    """Gives the replies in `script` in turn, then good ones."""
    monkeypatch.setenv("KEEPFORM_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("KEEPFORM_API_KEY", raising=False)
    state = SimpleNamespace(script=[], requests=[], keys=set())

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            state.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            state.keys.add(self.headers["Authorization"])
            status, reply = state.script.pop(0) if state.script else completion(answer())
            if status is None:  # hang up
                return
            body = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        state.options = {"endpoint": url, "model": "judge", "jobs": 1}
        state.flags = ["--endpoint", url, "--model", "judge", "--jobs", 1]
        yield state
        server.shutdown()


@pytest.fixture
def files(tmp_path, cat):
    cat.save(tmp_path / "cat.png")
    (tmp_path / "out").mkdir()
    for turn in (10, 20):
        cat.rotate(turn).save(tmp_path / "out" / f"{turn}.png")
    return tmp_path / "cat.png", tmp_path / "out"


def shown(request):
    parts = request["messages"][0]["content"]
    urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    images = [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]
    return "\n".join(part.get("text", "") for part in parts), images


def test_siqs_is_described_then_reasoned_then_scored(cli, service, files, cat):
    service.script = [completion(answer(generation_quality=2, absence_of_distortion=0))]
    report = json.loads(cli("evaluate", "judge", *files, *service.flags, "--json").out)
    assert [report[key] for key in ("siqs_g", "siqs_a", "siqs", "failures")] == [1.5, 1.5, 3, 0]
    assert report["rows"][0]["siqs_reasons"] == "A cat. It is whole."

    schema = service.requests[0]["response_format"]["json_schema"]["schema"]["properties"]
    assert list(schema) == ["description", "reasoning", "generation_quality", "absence_of_distortion"]
    assert schema["absence_of_distortion"]["enum"] == [0, 1, 2, 3]
    for sent, original in zip(shown(service.requests[0])[1], [cat, cat.rotate(10)], strict=True):
        assert np.abs(np.asarray(sent, float) - np.asarray(original)).mean() < 3


def test_each_subject_question_sees_only_what_it_needs(service, cat):
    prompt = 'a cat "on" {a}\nmat'
    report = evaluate.judge(cat, cat, prompt=prompt, **service.options)
    assert (report["sc"], report["pa"], report["pq"]) == (7, 9, 4)
    seen = [(json.dumps(prompt) in text, len(images)) for text, images in map(shown, service.requests)]
    assert seen == [(False, 2), (True, 1), (False, 1)]


def test_a_grid_takes_each_pictures_lesser_quality_and_its_own_prompt(service, benchmark, grid):
    service.script = [completion(answer(naturalness=2, freedom_from_artefacts=10))] * 3
    report = evaluate.judge(benchmark, grid, **service.options)
    assert (report["questions"], report["pq"]) == (12, (2 + 4 + 4 + 4) / 4)
    assert '"a red can"' in shown(service.requests[10])[0]
    assert report.html().count("<img") == 6


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (completion(None, refusal="I cannot help."), "refused"),
        (completion(answer(), "content_filter"), "refused"),
        (completion(answer(), "length"), "cut off"),
        (completion(answer(generation_quality=3)), "out of range"),
        (completion(answer(generation_quality=-1)), "out of range"),
        (completion(answer(generation_quality=1.5)), "out of range"),
        (completion(answer(generation_quality=True)), "out of range"),
        (completion("I would give it a 2."), "malformed"),
        (completion('{"generation_quality": 2}'), "malformed"),
        ((200, {"choices": []}), "malformed"),
        ((400, {"error": {"message": "Image not allowed."}}), "rejected"),
        ((None, None), "service error"),
    ],
)
def test_a_bad_reply_is_a_counted_failure_and_is_asked_again_next_time(service, files, reply, kind):
    service.script = [reply, completion(answer(generation_quality=0))]
    report = evaluate.judge(*files, retries=0, **service.options)
    assert (report["failures"], report["siqs_g"], report.rows[0].scores["siqs"]) == (1, 0, None)
    assert report.rows[0].remarks["siqs_failure"].startswith(kind)

    again = evaluate.judge(*files, **service.options)
    assert (again["failures"], again["cached"], again["siqs_g"], len(service.requests)) == (0, 1, 0.5, 3)


@given(st.recursive(st.none() | st.floats() | st.integers(-1, 4) | st.text(max_size=2), st.lists, max_leaves=2))
def test_only_a_whole_number_in_range_is_a_score(value):
    verdict = read_completion(json.dumps(completion(f"```json\n{answer(generation_quality=value)}\n```")[1]), SIQS)
    assert verdict.scores.get("generation_quality") == (value if value in (0, 1, 2) else None)


def test_rate_limits_and_server_errors_are_retried(service, cat):
    service.script = [(429, {}), (503, {})]
    assert evaluate.judge(cat, cat, **service.options)["siqs"] == 4
    assert len(service.requests) == 3


def test_the_cache_knows_models_apart_and_survives_damage(service, cat, tmp_path):
    def cached(**changes):
        return evaluate.judge(cat, cat, **service.options | changes)["cached"]

    assert [cached(), cached(), cached(model="other"), cached(temperature=1)] == [0, 1, 0, 0]
    for path in (tmp_path / "cache").rglob("*.json"):
        path.write_text("{")
    assert [cached(), cached()] == [0, 1]


def test_rejected_pictures_do_not_end_a_run_that_works(service, cat):
    service.script = [completion(answer()), *[(400, {})] * 6]
    assert evaluate.judge(cat, [cat.rotate(turn) for turn in range(8)], **service.options)["failures"] == 6


def test_a_contact_sheet_is_not_judged(service, files, cat):
    cat.resize((300, 90)).save(files[1] / "sheet.png")
    report = evaluate.judge(*files, **service.options)
    assert len(service.requests) == 2
    assert "sheet.png" in report.notes[0]


@pytest.mark.parametrize("status", [400, 500])
def test_a_service_that_only_fails_stops_the_run_early(service, cat, status):
    service.script = [(status, {})] * 40
    with pytest.raises(InputError, match="keeps failing"):
        evaluate.judge(cat, [cat.rotate(turn) for turn in range(40)], retries=0, **service.options)
    assert len(service.requests) < 40


def test_no_valid_answer_gives_no_score_and_a_failing_status(cli, service, files):
    service.script = [completion("No.")] * 2
    result = cli("evaluate", "judge", *files, *service.flags, "--json")
    assert (result.status, json.loads(result.out)["siqs"]) == (1, None)


def test_the_key_is_sent_and_never_written(cli, service, files, monkeypatch, tmp_path):
    monkeypatch.setenv("KEEPFORM_API_KEY", KEY)
    service.script = [(400, {"error": {"message": KEY}}), completion(answer(reasoning=KEY)), (401, {"error": KEY})]
    first = cli("evaluate", "judge", *files, *service.flags, "-o", tmp_path / "report")
    second = cli("evaluate", "judge", *files, *service.flags)
    assert service.keys == {f"Bearer {KEY}"}
    assert (first.status, second.status) == (0, 2)
    assert "KEEPFORM_API_KEY" in second.err
    assert KEY not in first.out + first.err + second.err
    assert not [path for path in tmp_path.rglob("*.*") if KEY.encode() in path.read_bytes()]


def test_nothing_is_sent_without_a_named_endpoint_or_with_a_damaged_picture(cli, service, files, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", service.options["endpoint"])
    assert "--endpoint" in cli("evaluate", "judge", *files, "--model", "judge").err
    (files[1] / "30.png").write_bytes((files[1] / "10.png").read_bytes()[:500])
    assert "30.png is truncated" in cli("evaluate", "judge", *files, *service.flags).err
    assert not service.requests


@pytest.mark.parametrize("status", [400, 422])
def test_a_server_that_knows_only_max_tokens_gets_that(service, files, status):
    detail = [{"type": "extra_forbidden", "loc": ["body", "max_completion_tokens"], "msg": "Extra inputs"}]
    service.script = [(status, {"object": "error", "message": {"detail": detail}})]
    evaluate.judge(*files, max_tokens=300, **service.options)
    limits = [{key: value for key, value in request.items() if key.startswith("max_")} for request in service.requests]
    assert limits == [{"max_completion_tokens": 300}, {"max_tokens": 300}, {"max_tokens": 300}]
