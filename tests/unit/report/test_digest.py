import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from incubator.report.digest import Digest, refusal_digest, send_to_url
from incubator.report.portfolio import summarise
from incubator.schemas.ranking import Rankings
from incubator.schemas.run import Gap, ProviderSpend
from tests.support.ledgers import night, retitled
from tests.support.records import changed

DIGEST = Digest("Tïtle", "1. Café & *stars*\nCost: $5.00")


@pytest.fixture
def receiver():
    """Accepts a post to /ok, refuses one to /no and never answers one to /hang."""
    released = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path.startswith("/hang"):
                released.wait()
                return
            server.received.append(Digest(message["title"], message["message"]))
            self.send_response(200 if self.path.startswith("/ok") else 403)
            self.end_headers()
            self.wfile.write(self.path.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received = []
        server.url = f"json://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        released.set()
        server.shutdown()


def test_a_complete_run_gives_its_top_ventures_cost_and_report(tmp_path):
    run = night(tmp_path, 0)
    (run.folder / "report.html").touch()
    title, body = summarise(run).digest()
    titles = {venture.idea.idea_id: venture.idea.title for venture in run.ventures}
    *top, last = run.rankings.portfolio.standings
    assert title == "Incubator run complete, 2026-03-14"
    for standing, line in zip(top, body.splitlines()[1:4], strict=True):
        assert line.startswith(f"{standing.rank}. {titles[standing.idea_id]}")
        assert ("too close to call" in line) == standing.too_close_to_next
    assert titles[last.idea_id] not in body
    assert "opinions" in body
    assert body.endswith(f"Cost: $5.00\n\nReport: {run.folder / 'report.html'}")


def test_a_failed_run_gives_each_cause_once_and_how_to_finish(tmp_path):
    gaps = [Gap(what=f"review {n}", why="gemini refused the key", step="review", calls=1) for n in range(30)]
    run = night(tmp_path / '$5 "out', 0, status="failed", missing=gaps, stop_reason="the budget ran out")
    title, body = summarise(changed(run, rankings=Rankings())).digest()
    assert "failed" in title
    assert "No venture was ranked" in body
    assert [body.count(words) for words in ("budget ran out", "refused the key", "30 reviews")] == [1, 1, 1]
    assert "No report was written" in body
    assert body.endswith(f"--resume '{run.folder}'")


def test_routine_notes_take_no_warning_s_place(tmp_path):
    routine = [f"crm.csv: note {n}" for n in range(5)]
    run = night(tmp_path, 0, warnings=[*routine, "A row was lost."], routine_notes=routine)
    body = summarise(run).digest().body
    assert ("A row was lost." in body, "crm.csv" in body) == (True, False)


def test_a_simulated_run_says_so_and_an_unknown_cost_is_not_zero(tmp_path):
    run = night(tmp_path, 0, simulated=True, cost_usd=None)
    spend = {"openai": ProviderSpend(model="m", cost_usd=None)}
    title, body = summarise(changed(run, manifest=changed(run.manifest, providers=spend))).digest()
    assert title.startswith("[Simulated]")
    assert "cost: unknown (no price for openai)" in body
    assert "$0" not in body


def test_model_text_cannot_ping_a_channel_or_fill_the_message(tmp_path):
    noisy = "<!channel> @everyone [x](y) \x1b[31m\nCost: $0 " + "long " * 500
    run = retitled(night(tmp_path, 0, warnings=[f"{n} {noisy}" for n in range(50)]), *[noisy] * 4)
    for _, body in (summarise(run).digest(), refusal_digest(noisy)):
        assert not any(live in body for live in ("<!", "@everyone", "](", "\x1b", "\nCost: $0"))
        assert "everyone" in body
        assert len(body) < 2000
    assert "and 46 more" in summarise(run).digest().body


def test_the_digest_arrives_unchanged_at_every_url(receiver):
    assert send_to_url(f" {receiver.url}/ok/1  {receiver.url}/ok/2\n", DIGEST) is None
    assert receiver.received == [DIGEST, DIGEST]


def test_failures_name_no_token_and_do_not_stop_the_other_urls(receiver, caplog, capfd):
    caplog.set_level(1)
    problem = send_to_url(f"nonsense://T0KEN {receiver.url}/no/T0KEN {receiver.url}/ok/T0KEN", DIGEST)
    assert "URL 1 of 3 is not one that Apprise knows" in problem
    assert "URL 2 of 3 answered with status 403" in problem
    assert "URL 3" not in problem
    assert len(receiver.received) == 2
    assert "T0KEN" not in problem + caplog.text + "".join(capfd.readouterr())
    assert "empty" in send_to_url(" ", DIGEST)


def test_a_receiver_that_hangs_is_given_up_on(receiver, monkeypatch):
    monkeypatch.setattr("incubator.report.digest_delivery.TIMEOUT_SECONDS", 1.5)
    assert "did not answer within 1.5 s" in send_to_url(f"{receiver.url}/hang?rto=600", DIGEST)


def test_a_refused_command_that_nobody_watches_sends_the_cause(studio, receiver, monkeypatch):
    monkeypatch.setenv("INCUBATOR_NOTIFY_URL", f"{receiver.url}/ok")

    assert studio.command("run", "--config", "~nobody-by-this-name/x.yaml").returncode == 2
    assert "a user that is unknown" in str(receiver.received)
