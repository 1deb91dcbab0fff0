"""The web UI in Chromium. A keystroke is one of 20, in a strategy of 500 variables."""

import re
from pathlib import Path

from frame import Bound, Contender, Figures, Job, Row, run

WEB = Path(__file__).resolve().parents[3] / "web"


def measure(_: Path) -> Figures:
    printed = run(["npm", "run", "--silent", "measure"], WEB)
    return {key: float(value) for key, value in re.findall(r"^figure (\S+) (\S+)$", printed, re.M)}


def rows(job: Job) -> list[Row]:
    page = WEB.parent / "configurator/src/tailrace_configurator/web/index.html"
    ours = Contender("Tailrace", str(page), measure, steady=True)
    return [
        Bound("The first page, with the API's answers", ours, "kB", 400),
        Bound("Findings after a keystroke in the editor, median", ours, "editor_median", 0.3),
        Bound("The same, slowest", ours, "editor_slowest", 0.3),
        Bound("Findings after a keystroke in a form, median", ours, "form_median", 0.15),
        Bound("The same, slowest", ours, "form_slowest", 0.3),
    ]
