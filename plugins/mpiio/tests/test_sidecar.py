"""Version 1 of the sidecar, which every later release must read."""

import json

import numpy as np
import pytest
import yaml
from harness import Job, Status, needs_plugin

pytestmark = needs_plugin("mpiio")

SIDECAR = """{
 "tailrace_raw": 1,
 "record_dimension": "time",
 "records": 2,
 "record_bytes": 56,
 "attributes": {"title": {"dtype": "|S3", "shape": [], "value": "sea"}},
 "variables": {
  "t": {"dtype": "<f8", "shape": [2, 3], "offset": 0, "dimensions": ["y", "x"],
        "attributes": {"units": {"dtype": "|S1", "shape": [], "value": "K"}}},
  "step": {"dtype": "<i8", "shape": [], "offset": 48, "attributes": {}}
 }
}
"""
TITLE = "a/\U0001f30a\x85\x7f\u2028"
STRATEGY = """
data: {step: int64, t: {type: array, subtype: double, size: [2, 3]}}
streams: {last: {on_event: load, read: [step, t], file: old.bin, record: -1}}
"""


def test_version_1_is_read_and_a_later_one_is_refused(tmp_path):
    records = np.zeros(2, [("t", "<f8", (2, 3)), ("step", "<i8")])
    records["t"], records["step"] = np.arange(12).reshape(2, 2, 3), [10, 20]
    records.tofile(tmp_path / "old.bin")
    (tmp_path / "old.bin.json").write_text(SIDECAR)
    job = Job(tmp_path, ranks=None)
    job.init(STRATEGY)
    blank = {"step": np.int64(0), "t": np.zeros((2, 3))}
    read = job.read("load", **blank)
    job.shell("sed -i 's/_raw\": 1/_raw\": 4/' old.bin.json")
    job.read("load", **blank, fails=Status.IO, match="upgrade")
    job.finalize()
    job.run()
    assert read["step"].arrays[0] == 20
    assert read["t"].arrays[0].tolist() == [[6, 7, 8], [9, 10, 11]]


def respellings():
    about = json.loads(SIDECAR)
    about["attributes"]["title"] = {"dtype": "|S16", "shape": [], "value": TITLE}
    about["attributes"]["n"] = {"dtype": "<i4", "shape": [], "value": 3}
    about["k" * 2000] = {"note": ["a: b", None, '\\"', "\ud800"]}
    plain = json.dumps(about)
    del about["k" * 2000]
    return {
        "escapes": plain,
        "tabs": json.dumps(about, indent="\t", separators=(",\t", "\t:\t"), ensure_ascii=False),
        "tight": json.dumps(about, separators=(",", ":"), sort_keys=True),
        "colons": json.dumps(about, separators=("\n,", "\n:\n")),
        "windows": "\ufeff" + json.dumps(about, indent=2).replace("\n", "\r\n"),
        "numbers": plain.replace(": 48", ": 4.8E1")
        .replace(": 56", ": 56.0")
        .replace(": 3}", ": 3.0}"),
        "solidus": plain.replace("/", "\\/").replace('"t"', '"\\u0074"'),
    }


@pytest.mark.parametrize("spelling", respellings())
def test_any_spelling_of_the_json_is_read(tmp_path, spelling):
    records = np.zeros(2, [("t", "<f8", (2, 3)), ("step", "<i8")])
    records["t"], records["step"] = np.arange(12).reshape(2, 2, 3), [10, 20]
    records.tofile(tmp_path / "old.bin")
    text = respellings()[spelling].encode()
    assert json.loads(text)["attributes"]["title"]["value"] == TITLE
    (tmp_path / "old.bin.json").write_bytes(text)
    strategy = yaml.safe_load(STRATEGY)
    strategy["data"] |= {"title": {"type": "string", "size": 16}, "n": "int"}
    strategy["streams"]["last"]["attributes"] = {"title": "$title", "n": "$n"}
    job = Job(tmp_path, ranks=None)
    job.init(strategy)
    read = job.read("load", step=np.int64(0), t=np.zeros((2, 3)), title=np.zeros(16, "S1"), n=0)
    job.finalize()
    job.run()
    assert (read["step"].arrays[0], read["n"].arrays[0]) == (20, 3)
    assert read["t"].arrays[0].tolist() == [[6, 7, 8], [9, 10, 11]]
    assert read["title"].arrays[0].tobytes().rstrip(b"\0").decode() == TITLE
