"""The man page and the completions, as man and the shells read them, against `--help`."""

import os
import pty
import re
import select
import subprocess

import pytest
from tools import require

COMPLETIONS = [
    ("clpipe sch", "clpipe schema"),
    ("clpipe --vers", "clpipe --version"),
    ("clpipe run --fail-f", "clpipe run --fail-fast"),
    ("clpipe run --color n", "clpipe run --color never"),
    ("clpipe run --color=n", "clpipe run --color=never"),
    ("clpipe run -d g", "clpipe run -d gpu"),
    ("clpipe run --strict tw", r"clpipe run --strict two\ words.yaml"),
    ("clpipe run --html tw", r"clpipe run --html two\ words.yaml"),
    ("clpipe run --jobs tw", "clpipe run --jobs tw"),
    ("clpipe devices --sanit", "clpipe devices --sanit"),
    ("clpipe completion z", "clpipe completion zsh"),
]

# Each makes Ctrl-T show the line so far between double angle brackets, and clear it.
SHELLS = {
    "bash": (
        ["--norc", "-i"],
        """source ./_clpipe; bind -x '"\\C-t": echo "<""<$READLINE_LINE>>"; READLINE_LINE='""",
    ),
    "zsh": (
        ["-f", "-i"],
        "fpath=($PWD $fpath); autoload compinit; compinit -u -D; bindkey -e; "
        'show() { echo "<""<$BUFFER>>"; BUFFER= }; zle -N show; bindkey ^T show',
    ),
}


def commands_and_options(clpipe):
    commands = re.findall(r"^  ([a-z]+) ", clpipe("--help").out.split("Commands:")[1].split("Examples:")[0], re.M)
    assert {"run", "check", "report"} <= set(commands)
    pattern = r"^ +(?:-\w, *)?(--[a-z-]+)"
    return {command: re.findall(pattern, clpipe(command, "--help").out, re.M) for command in commands}


def read_until(terminal, pattern):
    shown = b""
    while not (found := re.search(pattern, shown)):
        assert select.select([terminal], [], [], 120)[0], shown
        shown += os.read(terminal, 4096)
    return found


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_a_real_shell(clpipe, shell):
    options, start = SHELLS[shell]
    clpipe.write("_clpipe", clpipe("completion", shell).out.encode())
    clpipe.write("two words.yaml", "")
    every = [f"clpipe {name} {option}" for name, known in commands_and_options(clpipe).items() for option in known]
    unique = [line for line in every if sum(other.startswith(line[:-1]) for other in every) == 1]
    assert len(unique) > 40

    terminal, theirs = pty.openpty()
    env = {**clpipe.env, "HOME": str(clpipe.path), "TERM": "xterm"}
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    process = subprocess.Popen(["setsid", "-c", require(shell), *options], cwd=clpipe.path, env=env, **streams)
    try:
        os.write(terminal, f"{start}; PS1=rea''dy\n".encode())
        read_until(terminal, b"ready")
        for typed, completed in COMPLETIONS + [(line[:-1], line) for line in unique]:
            os.write(terminal, f"{typed}\t\x14".encode())
            line = read_until(terminal, rb"<<(.*)>>")[1].decode()
            assert line.rstrip("= ") == completed
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(theirs)


def test_the_man_page_has_every_option_under_its_command(clpipe):
    page = clpipe.write("clpipe.1", clpipe("manual").out.encode())
    command = [require("groff"), "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", page]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    assert shown.stderr == ""
    sections = dict(re.findall(r"^clpipe (\w+)\n((?: .*\n|\n)*)", shown.stdout, re.M))
    for name, options in commands_and_options(clpipe).items():
        assert [option for option in options if option not in sections[name]] == []


def test_another_shell_is_refused(clpipe):
    assert "bash and zsh, not for 'fish'" in clpipe("completion", "fish", status=2).err
