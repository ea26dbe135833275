import json
import subprocess
import sys

import pytest


@pytest.mark.parametrize(("soft", "hard", "warned"), [(64, 4096, False), (128, 128, True)])
def test_a_high_concurrency_fits_within_the_limit_on_open_files(soft, hard, warned):
    resource = pytest.importorskip("resource", reason="Windows has no such limit")
    script = (
        f"import os, resource; resource.setrlimit({resource.RLIMIT_NOFILE}, ({soft}, {hard}))\n"
        "from incubator.calls.open_files import fit_concurrency\n"
        "calls = fit_concurrency(200, providers=4)\n"
        "files = [open(os.devnull) for _ in range(calls * 5 + 50)]\n"
        "print(calls)"
    )
    calls = json.loads(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)
    assert 1 < calls < 200 if warned else calls == 200
