import contextlib
import csv
import http.client
import io
import json

import pytest

from tests.support.labelling import TRUTH, answer_checks, fitted, key


def client(app, port):
    def ask(path, body=None, prefix=f"/{app.secret}/", **headers):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            method, headers["Content-Type"] = "POST" if body else "GET", "application/json"
            connection.request(method, prefix + path, body and json.dumps(body), headers)
            reply = connection.getresponse()
            return reply.status, reply.read().decode("utf-8-sig"), reply.headers

    return ask


def test_only_the_secret_from_the_pages_own_origin_gets_in(
    tickets, open_project, serve, no_encoder
):
    app, port = serve(project := open_project(tickets))
    ask, create = client(app, port), ("api/classes/create", {"name": "a"})
    for request in [("",), ("main.js",), ("api/offer",), create]:
        for wrong in [
            {"prefix": "/"},
            {"prefix": f"/{app.secret[:-1]}/"},
            {"prefix": "/%C3%A9/"},
            {"Host": f"example.test:{port}"},
            {"Host": "localhost.example.test"},
            {"Origin": "http://example.test"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
        ]:
            status, text, _ = ask(*request, **wrong)
            assert status == 403 and "semix label" in text
    assert not project.file.labels.classes
    assert ask(*create, Origin=f"http://127.0.0.1:{port}")[0] == 200
    assert ask("", Host="localhost:9000")[2]["Content-Security-Policy"].startswith(
        "default-src 'self'"
    )
    assert ask("../server.py")[0] == 404

    ticket = f"/{app.ticket}"
    assert ask("", prefix=ticket)[2]["Location"] == f"/{app.secret}/"
    assert ask("", prefix=ticket)[0] == 403


@pytest.mark.parametrize(
    "change, message",
    [
        ({"texts": ["1"]}, "no longer in the sheet"),
        ({"offered": "sheet"}, "Input should be"),
        ({"classes": ["\ud800"]}, "character"),
    ],
)
def test_a_bad_answer_gets_a_message(tickets, open_project, serve, no_encoder, change, message):
    ask = client(*serve(project := open_project(tickets)))
    body = {"texts": [str(key(next(iter(TRUTH))))], "status": "labelled", "offered": "pick"}
    status, text, _ = ask("api/answer", body | {"classes": ["a"]} | change)
    assert 400 < status < 500 and message in json.loads(text)["problem"]
    assert not project.file.labels.answers


def test_counts_by_month_as_data_and_as_a_table(tickets, open_project, serve):
    answer_checks(project := open_project(tickets), 60)
    fitted(project)
    ask = client(*serve(project))
    found = json.loads(ask("api/counts?by=1&period=month")[1])["counts"]
    january = {own["label"]: own["estimate"] for own in found if own["group"] == "2026-01"}
    truth = list(TRUTH.values())[:31]
    assert january == {name: truth.count(name) for name in truth}
    table = csv.DictReader(io.StringIO(ask("api/counts?by=1&period=month&download=csv")[1]))
    assert [float(row["estimate"]) for row in table] == [own["estimate"] for own in found]
    assert "gives no month" in ask("api/counts?by=0&period=month")[1]
