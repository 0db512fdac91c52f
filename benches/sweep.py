#!/usr/bin/env python3
"""Times every command and output format on small and very large inputs, and prints a Markdown table.

Usage: sweep.py PATH/TO/hordescript [PART OF A COMMAND]

Each large input is ten times the largest that a game master would bring, and is also timed at a tenth of its size, so
a cell that grows much more than tenfold has grown faster than its job. Every fight lasts three rounds. A cell is
milliseconds of processor time on one thread, the best of up to three attempts, which varies less than wall time.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

Files = dict[str, str]

FIGHT_COUNT = 20
MAX_ATTEMPTS = 3
# A cell is not measured again once its attempts total this many seconds.
RETRY_TIMEOUT_SECONDS = 0.1

RULES = """\
/// How hard it is to hit.
param armour = 12
kind Fighter {
  pool hp
  stat bonus = 2
  threshold hurt when hp <= hp.max / 2
  initiative roll(d20)
  out when hp == 0
  action attack(target: Fighter) {
    if check d20 + bonus vs armour { target.hp -= roll(1d6) }
  }
  turn { attack(foes(Fighter).first) }
}
creature ana = Fighter { hp: 100000 }
creature goblin = Fighter { hp: 100000 }
test "a hit" {
  rolling 15, 4
  ana.attack(ana)
  expect ana.hp.lost == 4
}
"""


def join_lines(count: int, line: Callable[[int], str]) -> str:
    return "".join(line(number) + "\n" for number in range(count))


def format_rules(declarations: str = "", enemies: str = "goblin", map_source: str = "") -> str:
    sides = f"  side heroes: ana\n  side enemies: {enemies}\n  rounds 3\n"
    return f'{RULES}{declarations}encounter "The sweep" {{\n{map_source}{sides}}}\n'


def generate_roster(count: int) -> Files:
    """Returns rules and a roster of `count` distinct creatures."""
    roster = join_lines(count, lambda n: f"Orc {n}: {{ kind: Fighter, hp: {5 + n}, bonus: {n % 5} }}")
    return {"sweep.hrd": format_rules('load "orcs.yaml" as orcs\n', "orcs"), "orcs.yaml": roster}


def generate_map(count: int) -> Files:
    """Returns rules with a map of `count` squares and one path search per turn."""
    width = math.isqrt(count)
    rows = join_lines(width, lambda n: f'    "{"W" if n == 0 else "."}{"." * (width - 1)}"')
    walker = f"""\
kind Ground extends Square {{
  stat mud = false
  rule exits = sides.where(not it.mud)
}}
kind Walker extends Fighter {{
  stat at: Ground
  override turn {{ at = at.path(square({width}, {width}), it.exits).first }}
}}
creature walker = Walker {{ hp: 100 }}
"""
    return {
        "sweep.hrd": format_rules(walker, 'goblin, walker at "W"', f"  map {{\n{rows}    else => Ground {{ }}\n  }}\n")
    }


def generate_table(count: int) -> Files:
    """Returns rules with a table of `count` rows, rolled once per turn."""
    width = len(str(count))
    table = join_lines(count, lambda n: f"  {n + 1:<{width}} => {n % 7}")
    handler = f"on turn_start {{ ana.hp -= omen(roll(d{count})) }}\n"
    return {"sweep.hrd": format_rules(f"table omen(face) {{\n{table}  else => 0\n}}\n{handler}")}


def generate_used_files(count: int) -> Files:
    """Returns rules that use `count` files, each with a param, a rule and a handler."""
    part = "param knob{0} = {0}\nstat tally{0} = 0\nrule next{0} = tally{0} + knob{0}\non round_end {{ tally{0} = next{0} }}\n"
    used = {f"part{n}.hrd": part.format(n) for n in range(count)}
    return {"sweep.hrd": format_rules(join_lines(count, lambda n: f'use "part{n}.hrd"')), **used}


def generate_long_source(count: int) -> Files:
    """Returns rules of about `count` lines, with a kind, a creature and a test in every 20."""
    part = """\
/// A monster with a trick of its own.
kind Monster{0} extends Fighter {{
  stat fury = {0}
  ladder rage(lost) {{
    0 or less => 0
    1 to 9    => 1
    else      => 2
  }}
  override turn {{
    fury += rage(hp.lost)
    attack(foes(Fighter).first)
  }}
  on hurt {{ say "{{name}} howls" }}
}}
creature monster{0} = Monster{0} {{ hp: 30 }}
test "monster {0} rages" {{
  monster{0}.hp -= 10
  expect monster{0}.rage(monster{0}.hp.lost) == 2
}}
"""
    kinds = range(count // 20)
    return {"sweep.hrd": format_rules(join_lines(len(kinds), part.format), ", ".join(f"monster{n}" for n in kinds))}


INPUTS: dict[str, list[Files]] = {
    "Small": [{"sweep.hrd": format_rules()}],
    "200 → 2,000 creatures": [generate_roster(200), generate_roster(2_000)],
    "1,024 → 10,000 squares": [generate_map(1_024), generate_map(10_000)],
    "100 → 1,000 rows": [generate_table(100), generate_table(1_000)],
    "20 → 200 files": [generate_used_files(20), generate_used_files(200)],
    "500 → 5,000 lines": [generate_long_source(500), generate_long_source(5_000)],
}

SAMPLING = ["--seed", "1", "--runs", str(FIGHT_COUNT), "--threads", "1"]
REPORT_FORMATS = ["text", "json", "markdown", "html"]
# Each command's arguments after the file, and its formats.
COMMANDS: dict[str, tuple[list[str], list[str]]] = {
    "check": ([], ["text", "json"]),
    "test": ([], ["text", "json"]),
    "run": (["--seed", "1"], ["text", "json", "markdown"]),
    "sim": (SAMPLING, REPORT_FORMATS),
    "compare": ([*SAMPLING, "--with", "armour=15"], REPORT_FORMATS),
    "tune": ([*SAMPLING, "--vary", "armour=10, 15"], REPORT_FORMATS),
    "odds": (["{ ana.attack(ana); ana.hp.lost }"], REPORT_FORMATS),
    "play": (["--seed", "1"], ["text", "json"]),
    "doc": ([], ["markdown", "html"]),
    "fmt": ([], [""]),
    "lsp": ([], [""]),
}
PLAY_COMMANDS = b"dice auto\n" + b"auto\n" * 4 + b"status\nundo\n"


def build_lsp_session(file: Path) -> bytes:
    """Returns the LSP messages that open `file` and request hover, completion and symbols."""
    document = {"textDocument": {"uri": file.as_uri()}}
    position = {**document, "position": {"line": 9, "character": 21}}
    document_item = {"uri": file.as_uri(), "languageId": "hordescript", "version": 1, "text": file.read_text("utf-8")}
    messages: list[dict[str, object]] = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "initialized", "params": {}},
        {"method": "textDocument/didOpen", "params": {"textDocument": document_item}},
        {"id": 2, "method": "textDocument/hover", "params": position},
        {"id": 3, "method": "textDocument/completion", "params": position},
        {"id": 4, "method": "textDocument/documentSymbol", "params": document},
        {"id": 5, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}).encode() for message in messages]
    return b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(body), body) for body in bodies)


def get_child_cpu_seconds() -> float:
    """Returns the CPU seconds of terminated child processes, or wall time on Windows."""
    if sys.platform == "win32":
        return time.perf_counter()
    import resource

    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_milliseconds(hordescript: str, directory: Path, name: str, output_format: str) -> str:
    file = directory / "sweep.hrd"
    arguments = (
        []
        if name == "lsp"
        else [file.name, *COMMANDS[name][0], *(["--format", output_format] if output_format else [])]
    )
    stdin = build_lsp_session(file) if name == "lsp" else PLAY_COMMANDS if name == "play" else b""
    durations: list[float] = []
    while len(durations) < MAX_ATTEMPTS and sum(durations) < RETRY_TIMEOUT_SECONDS:
        file.with_suffix(".fight").unlink(missing_ok=True)
        start = get_child_cpu_seconds()
        command = [hordescript, name, *arguments]
        process = subprocess.run(command, cwd=directory, input=stdin, capture_output=True, check=False)
        durations.append(get_child_cpu_seconds() - start)
        if process.returncode != 0:
            sys.exit(f"`{name} {' '.join(arguments)}` failed on {directory.name}:\n{process.stderr.decode()}")
    return f"{min(durations) * 1000:,.0f}"


def write_files(directory: Path, contents: Files) -> Path:
    directory.mkdir()
    for name, text in contents.items():
        (directory / name).write_text(text, "utf-8")
    return directory


def print_sweep(hordescript: str, label_filter: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        columns = [
            [write_files(Path(scratch) / f"{title} ({index + 1})", contents) for index, contents in enumerate(sizes)]
            for title, sizes in INPUTS.items()
        ]
        print(f"| Command | {' | '.join(INPUTS)} |\n|---|{'--:|' * len(INPUTS)}")
        for name, (_, output_formats) in COMMANDS.items():
            for output_format in output_formats:
                label = f"`{name}` {output_format}".strip()
                if label_filter in label:
                    cells = [
                        [measure_milliseconds(hordescript, directory, name, output_format) for directory in sizes]
                        for sizes in columns
                    ]
                    print(f"| {label} | {' | '.join(' → '.join(cell) for cell in cells)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    print_sweep(os.path.abspath(sys.argv[1]), "".join(sys.argv[2:]))
