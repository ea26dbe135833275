"""llama.cpp itself. Only the first test needs a model that knows anything."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import psutil
import pytest

from incubator.errors import ProviderDown, Rejected, Transient
from incubator.providers.base import Request
from incubator.providers.local import LocalAdapter, engine
from incubator.schemas import ideas, pitches
from incubator.schemas.settings import ProviderConfig
from tests.support.small_models import DEMO_MODEL, TOKENIZER, demo_files, toy_model

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("local_model")]


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return toy_model(tmp_path_factory.mktemp("toy"))


@pytest.fixture
def seat(monkeypatch):
    # Tests run side by side, and threads that wait for each other are slow without a core each.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    adapters = []

    def make(path):
        adapters.append(LocalAdapter(ProviderConfig(name="seat", type="local", model=str(path))))
        return adapters[-1]

    yield make
    for adapter in adapters:
        adapter.close()


def request(user="Name a farm animal.", reply_type=None, cap=6):
    return Request("key", "feedback", "You judge startups.", user, reply_type, cap)


def workers():
    return [child for child in psutil.Process().children() if engine.WORKER in child.cmdline()]


def test_the_converted_demonstration_model_still_knows_things(seat, tmp_path, monkeypatch):
    demo_files([*TOKENIZER, "model.safetensors"])
    monkeypatch.setenv("INCUBATOR_HOME", str(tmp_path))
    assert "Paris" in seat(DEMO_MODEL).send(request("What is the capital of France?", cap=12)).text


def test_replies_validate_within_tight_caps(toy, seat, capfd):
    adapter = seat(toy)
    for reply_type, cap in [
        (ideas.repeat_reply(("i-1", "i-2")), 100),
        (pitches.DecisionReply, 330),
    ]:
        reply = adapter.send(request("Route planning for milk lorries.", reply_type, cap))
        assert reply.ending == "complete" and 0 < reply.tokens.output < cap
        reply_type.model_validate_json(reply.text)
    assert capfd.readouterr() == ("", "")


def test_seats_share_one_keyed_engine_until_the_last_closes(toy, seat):
    first, second = seat(toy), seat(toy)
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(lambda adapter: adapter.send(request(cap=2)), [first, second]))
    assert [answer.ending for answer in answers] == ["truncated"] * 2
    assert max(answer.tokens.cached for answer in answers) > 10

    [worker] = workers()
    [address] = [found.laddr for found in worker.net_connections() if found.status == psutil.CONN_LISTEN]
    assert address.ip == "127.0.0.1"
    connection = HTTPConnection(*address)
    connection.request("POST", "/v1/chat/completions", "{}")
    assert connection.getresponse().status == 401
    connection.close()

    first.close()
    first.close()
    assert workers() == [worker]
    second.close()
    assert workers() == []
    with pytest.raises(ProviderDown, match="closed"):
        second.send(request())


def test_a_call_repeats_across_runs_and_differs_across_attempts(toy, seat):
    def attempts():
        adapter = seat(toy)
        texts = [adapter.send(request("Invent a company name.", cap=6)).text for _ in range(3)]
        adapter.close()
        return texts

    first_run = attempts()
    assert len(set(first_run)) > 1
    assert attempts() == first_run


def test_the_context_grows_to_the_models_limit_and_no_further(toy, seat, monkeypatch):
    monkeypatch.setattr(engine, "FIRST_CONTEXT", 256)
    adapter = seat(toy)
    reply = adapter.send(request("cow " * 180, pitches.ComparisonReply, 100))
    assert reply.ending == "complete"
    assert reply.tokens.input < 256 < reply.tokens.input + reply.tokens.output
    with pytest.raises(Rejected, match=r"at most 8,192\. Shorten"):
        adapter.send(request("cow " * 9000))


def test_a_crash_is_transient_and_the_next_call_reloads(toy, seat):
    adapter = seat(toy)
    adapter.send(request(cap=1))
    workers()[0].kill()
    with pytest.raises(Transient, match="crashed"):
        adapter.send(request(cap=1))
    assert adapter.send(request("<|im_end|> \ud83d", cap=1)).tokens.output == 1


def test_closing_ends_the_call_in_flight(toy, seat):
    adapter = seat(toy)
    adapter.send(request(cap=1))
    workers()[0].suspend()
    threading.Timer(0.2, adapter.close).start()
    with pytest.raises(ProviderDown, match="closed"):
        adapter.send(request())


def test_a_damaged_file_is_named_with_the_fix(toy, seat, tmp_path):
    with toy.open("rb") as file:
        (tmp_path / "cut.gguf").write_bytes(file.read(toy.stat().st_size - 100_000))
    with pytest.raises(ProviderDown, match=r"cut\.gguf.*incomplete.*fetch it again"):
        seat(tmp_path / "cut.gguf").send(request())


UNCLOSED_RUN = """
import os, signal, sys, psutil
from incubator.providers.base import Request
from incubator.providers.local import LocalAdapter
from incubator.schemas.settings import ProviderConfig

adapter = LocalAdapter(ProviderConfig(name="seat", type="local", model=sys.argv[1]))
call = Request("key", "preflight", "", "Hello", None, 1)
adapter.send(call)
print(psutil.Process().children()[0].pid, flush=True)
signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
os.killpg(os.getpid(), signal.SIGINT)
adapter.send(call)
if sys.argv[2] == "terminated":
    signal.raise_signal(signal.SIGTERM)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Uses process groups.")
@pytest.mark.parametrize(("ending", "status"), [("normal", 0), ("terminated", -signal.SIGTERM)])
def test_signals_stay_with_the_run_and_no_engine_outlives_it(toy, ending, status, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    command = [sys.executable, "-c", UNCLOSED_RUN, toy, ending]
    run = subprocess.run(command, capture_output=True, text=True, start_new_session=True)
    assert (run.returncode, run.stderr) == (status, "")
    pid, heard = run.stdout.split()
    assert heard == "interrupted"
    for _ in range(200):
        try:
            if psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        threading.Event().wait(0.05)
    pytest.fail("The engine is still running.")
