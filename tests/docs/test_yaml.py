"""The YAML that the pages show, through the code that reads such files."""

import textwrap
from pathlib import Path

import pytest
import yaml
from tailrace_configurator.check import check
from tailrace_configurator.documents.typed import load_model
from tailrace_configurator.errors import InputError, TailraceError
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.strategy.compiler import StrategyText
from tailrace_configurator.strategy.job import Job
from tailrace_configurator.workloads.model import Workload

MODELS = {"tailrace_profile": Profile, "tailrace_workload": Workload}
# What an excerpt may be the inside of.
HOLDERS = ["", "streams s", "checkpoints c", "checkpoints c levels", "data x", "data", "streams"]
HOLDERS += ["checkpoints", "plugins"]
LEFT_OUT = {"unknown-name", "missing-key", "unreadable-file"}


def within(holder, text):
    for key in reversed(holder.split()):
        text = f"{key}:\n{textwrap.indent(text, '  ')}"
    return text


def strategy_errors(text, files, excerpt):
    def include(path):
        if Path(path).name not in files:
            raise InputError(f"the page has no block with file={path}")
        return files[Path(path).name].encode()

    return [
        f"line {finding.line}: {finding.message}"
        for finding in check(StrategyText(text, include=include), None, Job()).findings
        if finding.severity == "error" and not (excerpt and finding.rule in LEFT_OUT)
    ]


def model_errors(model, text):
    try:
        load_model(model, text, "the block")
    except TailraceError as error:
        return [str(error)]
    return []


def errors(text, files):
    """None if the text is right in one of its readings; else those of the likeliest."""
    content = yaml.safe_load(text)
    keys = set(content) if isinstance(content, dict) else set()
    for key in keys & set(MODELS):
        return model_errors(MODELS[key], text)
    if keys & {"data", "metadata", "streams", "checkpoints", "plugins", "include", "pdi"}:
        declares = isinstance(content.get("data"), dict) and "metadata" in keys
        whole = declares and "include" not in keys
        found = strategy_errors(text, files, excerpt=not whole)
        if whole or not isinstance(content.get("data"), list):
            return found
    readings = [strategy_errors(within(holder, text), files, excerpt=True) for holder in HOLDERS]
    readings.append(model_errors(Profile, f"tailrace_profile: 1\nname: excerpt\n{text}"))
    return min(readings, key=len)


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("streams: {out: {write: x, when: $step > 1}}", True),
        ("streams: {out: {write: x, fiel: x.h5}}", False),
        ("{metadata: {n: int}, data: {x: int}, streams: {out: {write: y, file: x.h5}}}", False),
        ("async: thread\ncompress: zstd", True),
        ("async: threads", False),
        ("data: [step]\nkeep: 3", True),
        ("nodes: {count: 4}", True),
        ("nodes: {cuont: 4}", False),
        ("{tailrace_profile: 1, name: x, noeds: {}}", False),
    ],
)
def test_mistakes_are_noticed(text, right):
    assert (not errors(text, {})) == right


def test_yaml_is_accepted(blocks):
    files, found = {}, []
    for block in blocks:
        if block.language in ("yaml", "yml"):
            found += [f"{block.place}, {error}" for error in errors(block.text, files)]
        if block.file:
            files[Path(block.file).name] = block.text
    assert not found, "\n".join(found)
