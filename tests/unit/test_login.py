"""Who gets past the login of `incubator serve`, and what `/reports/` gives them."""

import json
from urllib.parse import urljoin

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from incubator.hosting.login import Login
from incubator.hosting.reports import report_route, shared_address
from incubator.hosting.served import Served, find_served, holding_server_lock, prefect_home, publish
from incubator.store.files import write_whole

SERVED = Served(4200, "me:word")
AUTH, SOCKET = ("me", "word"), "ws://127.0.0.1:4200/socket"
FOREIGN = [
    {"origin": "https://a.example"},
    {"origin": "http://127.0.0.1:8000"},
    {"origin": "null"},
    {"host": "a.example:4200", "origin": "http://a.example:4200"},
    {"host": "127.0.0.1.a.example"},
    {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"},
    {"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"},
]


async def echo(socket):
    await socket.accept("prefect")
    await socket.send_json(await socket.receive_json())


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.setenv("INCUBATOR_HOME", str(tmp_path / "home"))
    page = Route("/", lambda _: PlainTextResponse("memo"), methods=["GET", "POST"])
    app = Starlette(routes=[page, WebSocketRoute("/socket", echo), report_route()])
    return TestClient(Login(app, SERVED), base_url=SERVED.url)


def heard(client, message, **options):
    try:
        with client.websocket_connect(SOCKET, **options) as socket:
            socket.send_json(message)
            return socket.receive_json() == message
    except WebSocketDisconnect:
        return False


def test_only_the_login_or_the_link_lets_in(client):
    for path in ("/", "/reports/a/report.html", "/added/later", "/?login=", "/?login=é", "/?login=me:word"):
        assert client.get(path).status_code == 401
    assert client.get("/", auth=("me", "other")).status_code == 401
    assert client.post("/", auth=AUTH).text == "memo"
    assert not heard(client, {})

    landed = client.get(SERVED.link)

    assert (landed.text, landed.url) == ("memo", f"{SERVED.url}/")
    assert "HttpOnly" in landed.history[0].headers["set-cookie"]
    assert client.post("/", headers={"origin": SERVED.url, "sec-fetch-site": "same-origin"}).text == "memo"
    assert heard(client, {}, headers={"origin": SERVED.url})


@pytest.mark.parametrize("message", [{}, [], "text", {"token": None}, {"token": 1}, {"token": "me:\ud800"}])
def test_a_socket_may_log_in_with_its_first_message(client, message):
    assert heard(client, {"type": "auth", "token": "me:word"}, subprotocols=["prefect"])
    with client.websocket_connect(SOCKET, subprotocols=["prefect"]) as socket:
        socket.send_text(json.dumps(message))
        assert socket.receive()["type"] == "websocket.close"


@pytest.mark.parametrize("headers", FOREIGN)
def test_another_site_is_refused_even_with_the_login(client, headers):
    client.get(SERVED.link)
    for method in ("GET", "POST"):
        assert client.request(method, "/", auth=AUTH, headers=headers).status_code == 403
    assert not heard(client, {"token": "me:word"}, subprotocols=["prefect"], headers=dict(headers))


def test_another_site_may_link_here_but_not_send_a_form(client):
    client.get(SERVED.link)
    headers = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}
    assert [client.request(how, "/", headers=headers).status_code for how in ("GET", "POST")] == [200, 403]


def test_reports_give_what_a_page_links_to_and_nothing_else(client, tmp_path):
    out = tmp_path / "fund #1 é" / "out"
    linked = ["../index.html", "../run_b/report.html", "../../other/run_c/report.html", "deals.csv"]
    linked += ["memos/a.html", "numbers/a.xlsx", "numbers/a.svg", "decks/a.pptx", "transcripts/plan_a+b.json"]
    kept = [
        "run.json",
        "../run_b/run.json",
        "../../other/run_c/run.json",
        "input_deals.jsonl",
        "calls/a.json",
    ]
    kept += [
        "../marks.jsonl",
        "../ledger.db",
        "../.env",
        "../crm.csv",
        "../inbox/crm.csv",
        "../../index.html",
    ]
    kept += ["../../unlisted/run_d/run.json", "../../unlisted/run_d/report.html"]
    for name in ("report.html", *linked, *kept):
        write_whole((out / "run_a" / name).resolve(), name)
    shared_address(out / ".." / "other")
    report = f"{SERVED.url}{shared_address(out)}/run_a/report.html"
    client.get(SERVED.link)

    assert [client.get(urljoin(report, name)).text for name in linked] == linked
    assert {client.get(urljoin(report, name)).status_code for name in kept} == {404}
    assert client.get(urljoin(report, "%2e%2e/%2e%2e/index.html")).status_code == 404

    # As the last release listed a run.
    write_whole(prefect_home() / "reports" / "20270104-a", str(out / "run_a"))
    assert client.get("/reports/20270104-a/report.html").url == report
    assert client.get("/reports/20270104-a/run.json").status_code == 404


def test_a_server_that_was_killed_is_not_found(client):
    with holding_server_lock():
        publish(SERVED)
        assert find_served() == SERVED
    publish(SERVED)
    assert find_served() is None
