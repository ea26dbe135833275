"""How large a screen's report is at 5,000 deals, and how quickly it is written, opened and searched.

Run with `python -m benchmarks.screen_page`. It needs Chromium.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path
from statistics import median

from incubator.report.screen import write_reports
from incubator.store import layout
from tests.support.browser import chromium, opened
from tests.support.records.screen import build_screen

TRIALS = 5
# Reading a height makes the browser lay the page out, so that is counted too.
TIMED = (
    "() => {{ const t = performance.now(); {}; document.body.offsetHeight; return performance.now() - t }}"
)
ACTIONS = {
    "search": "search.value = 'dental'; search.dispatchEvent(new Event('input'))",
    "filter": "document.querySelector('[data-verdict=\"3\"]').click()",
    "sort": "document.querySelector('[data-sort=name]').click()",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=5000)
    deals = parser.parse_args().deals
    with tempfile.TemporaryDirectory() as folder:
        record = build_screen(Path(folder), deals=deals, finalists=10)
        before, started = _peak_mb(), time.process_time()
        write_reports(record)
        report = Path(folder) / layout.REPORT
        print(
            f"{deals:,} deals: {report.stat().st_size / 1e6:.1f} MB, written in "
            f"{time.process_time() - started:.1f} CPU s with {_peak_mb() - before:.0f} MB more memory"
        )
        with chromium() as browser:
            trials = []
            for _ in range(TRIALS):
                with opened(browser, report) as page:
                    load = page.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart")
                    trials.append([load, *(page.evaluate(TIMED.format(js)) for js in ACTIONS.values())])
    for name, times in zip(["load", *ACTIONS], zip(*trials, strict=True), strict=True):
        print(f"{name}: {median(times):.0f} ms (median of {TRIALS})")


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    main()
