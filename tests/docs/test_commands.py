"""The commands that the pages show: all must exist, and those marked `run` are run."""

import re
import shlex
import shutil

import pytest
import typer
from harness import ROOT, SANITIZED, launch
from tailrace_configurator.cli import app

COMMAND = typer.main.get_command(app)
TARGETS = re.findall(r"^([\w-]+):(?!=)", (ROOT / "Makefile").read_text(), re.MULTILINE)
WORD = re.compile(r"[a-z][a-z-]*")


def session(text):
    """A console block's commands, each with the lines shown after it."""
    parts = re.split(r"^\$ (.*)\n", text.replace("\\\n", " "), flags=re.MULTILINE)
    return list(zip(parts[1::2], map(str.splitlines, parts[2::2]), strict=True))


def simple_commands(line):
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = []
    try:
        for word in [*lexer, ";"]:
            if set(word) <= set(";&|()<>"):
                yield words
                words = []
            elif words or not re.fullmatch(r"ci/env|\w+=.*", word):
                words.append(word)
    except ValueError:  # A quotation that goes on in the next line, or prose.
        return


def mistakes_in_tailrace(words):
    command = COMMAND
    while words and hasattr(command, "commands") and WORD.fullmatch(words[0]):
        if words[0] not in command.commands:
            yield f"no command '{words[0]}'"
            return
        command, words = command.commands[words[0]], words[1:]
    known = {"--help", *(name for p in command.params for name in p.opts + p.secondary_opts)}
    for word in words:
        if (option := re.match(r"\[?(--[\w-]+)", word)) and option[1] not in known:
            yield f"no option '{option[1]}'"


def mistakes(line):
    for program, *words in filter(None, simple_commands(line)):
        if program == "tailrace":
            yield from mistakes_in_tailrace(words)
        elif program == "make" and "-C" not in words:
            yield from (f"no target '{w}'" for w in words if WORD.fullmatch(w) and w not in TARGETS)


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("A=1 ci/env tailrace site show lumi > x && make test PRESET=dev  # --x", []),
        ("tailrace site shew", ["no command 'shew'"]),
        ("cat x | tailrace check - [--node=4]", ["no option '--node'"]),
        ("make tset", ["no target 'tset'"]),
    ],
)
def test_mistakes_are_noticed(line, wanted):
    assert list(mistakes(line)) == wanted


def test_commands_and_options_exist(blocks, spans):
    lines = [(place, span.content) for place, span in spans if span.type == "code_inline"]
    for block in blocks:
        if block.language in ("sh", "bash", "shell"):
            lines += [(block.place, line) for line in block.text.replace("\\\n", " ").splitlines()]
        elif block.language == "console":
            lines += [(block.place, line) for line, _ in session(block.text)]
    found = [f"{place}: {mistake}: {line}" for place, line in lines for mistake in mistakes(line)]
    assert not found, "\n".join(found)


def shows(output, lines):
    remaining = (" ".join(line.split()) for line in output.splitlines())
    patterns = (".*".join(map(re.escape, " ".join(line.split()).split("..."))) for line in lines)
    return all(
        pattern in ("", ".*") or any(re.fullmatch(pattern, line) for line in remaining)
        for pattern in patterns
    )


@pytest.mark.skipif(SANITIZED, reason="the pages' programs are not built with the sanitizers")
def test_marked_blocks_run(page, script, tmp_path, request):
    if page.name == "streaming.md":
        request.getfixturevalue("loopback_only")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    in_example = page.is_relative_to(ROOT / "examples")
    folder = tmp_path / page.parent.relative_to(ROOT) if in_example else tmp_path
    env = {"TAILRACE_HOME": str(tmp_path / ".store"), "MPI4PY_RC_INITIALIZE": "1"}
    for block in script:
        if block.file:
            (folder / block.file).parent.mkdir(parents=True, exist_ok=True)
            (folder / block.file).write_text(block.text)
        steps = session(block.text) if block.language == "console" else [(block.text, [])]
        for command, lines in steps if block.run else []:
            shell = ["bash", "-e", "-c", f"exec 2>&1\n{command}"]
            done = launch(shell, folder, env=env, timeout=300, check=False)
            told = f"{block.place}: {command}\n{done.stdout}"
            assert done.returncode == 0 or any("error" in line for line in lines), told
            assert shows(done.stdout, lines), told
