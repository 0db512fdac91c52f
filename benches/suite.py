#!/usr/bin/env python3
"""Times a release build of hordescript beside its peers, and prints the ratios as Markdown tables.

Usage: suite.py CANDIDATE_BINARY RELEASED_BINARY [fights|bundled|peers|odds|scaling|startup]...

RELEASED_BINARY is release 0.1.0 (commit d4e3bac). `released/` holds that release's rulesets, so that both binaries do
the same work. Needs node, rustc and `pip install icepool`. The contenders take turns and each keeps its best time,
since timings on a shared machine vary widely. Answers are compared too.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

BENCH_DIRECTORY = Path(__file__).resolve().parent
PROJECT_DIRECTORY = BENCH_DIRECTORY.parent

Command = Sequence[object]

FIGHT_RUN_COUNTS = {
    "fight.hrd": 500_000,
    "released/squad.hrd": 80_000,
    "released/basics.hrd": 250_000,
    "released/power_in_numbers.hrd": 300_000,
    "released/vs_the_horde.hrd": 250_000,
    "released/ghouls.hrd": 100_000,
    "released/swarms_and_followers.hrd": 40_000,
    "released/mwdpl_horde.hrd": 3_000,
    "released/friday/book.hrd": 6_000,
    "released/friday/vs.hrd": 8_000,
}
# Each bundled file, and the file of `FIGHT_RUN_COUNTS` that did its job in the release.
BUNDLED_FIGHTS = {
    "rulesets/basics.hrd": "released/basics.hrd",
    "rulesets/power_in_numbers.hrd": "released/power_in_numbers.hrd",
    "rulesets/vs_the_horde.hrd": "released/vs_the_horde.hrd",
    "examples/ghouls.hrd": "released/ghouls.hrd",
    "rulesets/swarms_and_followers.hrd": "released/swarms_and_followers.hrd",
    "rulesets/mwdpl_horde.hrd": "released/mwdpl_horde.hrd",
    "tests/acceptance/friday.hrd": "released/friday/vs.hrd",
}
LARGE_SUMS = ["roll(200d6)", "roll(100d10kh40)", "rounds_to_clear()", "three_rounds_of_bites()"]
# If both sides are faster than this, process noise hides the work, so a question counts only as answered.
MIN_MEASURABLE_SECONDS = 0.004
# The lower bound on a question's time after start-up is subtracted.
MIN_WORK_SECONDS = 0.0005


@dataclass(frozen=True)
class Measurement:
    """A command's minimum time (self-reported, if it prints `seconds`) and its JSON output."""

    seconds: float
    output: dict[str, Any]


def measure_commands(commands: Sequence[Command], repeat_count: int = 3) -> list[Measurement]:
    measurements: list[list[Measurement]] = [[] for _ in commands]
    for _ in range(repeat_count):
        for command, attempts in zip(commands, measurements, strict=True):
            start = time.perf_counter()
            stdout = subprocess.check_output([str(word) for word in command], stderr=subprocess.DEVNULL)
            seconds = time.perf_counter() - start
            output = json.loads(stdout) if stdout.startswith(b"{") else {}
            attempts.append(Measurement(output.get("seconds", seconds), output))
    return [min(attempts, key=lambda attempt: attempt.seconds) for attempts in measurements]


def build_sim_command(binary: str, path: Path, run_count: int, thread_count: int = 1) -> Command:
    return [binary, "sim", path, "--runs", run_count, "--threads", thread_count, "--seed", 1, "--format", "json"]


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print(f"|---|{'--:|' * (len(titles) - 1)}")


def compare_with_release(candidate: str, released: str, fights: dict[Path, str]) -> None:
    """Prints the one-thread speed of each of `fights` against its counterpart on the `released` binary."""
    print_header("Rules", "Fights a second", "Against the release")
    ratios = []
    for path, counterpart in fights.items():
        run_count = FIGHT_RUN_COUNTS[counterpart]
        ours, theirs = measure_commands(
            [
                build_sim_command(candidate, path, run_count),
                build_sim_command(released, BENCH_DIRECTORY / counterpart, run_count),
            ]
        )
        if path == BENCH_DIRECTORY / counterpart and ours.output["rounds"] != theirs.output["rounds"]:
            sys.exit(f"{counterpart}: the rounds for seed 1 differ from the release's")
        ratios.append(theirs.seconds / ours.seconds)
        print_row(f"`{path.relative_to(PROJECT_DIRECTORY)}`", f"{run_count / ours.seconds:,.0f}", f"{ratios[-1]:.2f}×")
    print_row("Geometric mean", "", f"{geometric_mean(ratios):.2f}×")


def benchmark_fights(candidate: str, released: str) -> None:
    compare_with_release(candidate, released, {BENCH_DIRECTORY / name: name for name in FIGHT_RUN_COUNTS})


def benchmark_bundled(candidate: str, released: str) -> None:
    fights = {PROJECT_DIRECTORY / name: counterpart for name, counterpart in BUNDLED_FIGHTS.items()}
    compare_with_release(candidate, released, fights)


def compare_with_peers(candidate: str, name: str, run_count: int, peers: dict[str, Command]) -> None:
    """Prints the speed of the fight `name` and of its hand-written `peers`, the first of which is JavaScript."""
    commands = {
        **peers,
        "hordescript, one thread": build_sim_command(candidate, BENCH_DIRECTORY / name, run_count),
        "hordescript, two threads": build_sim_command(candidate, BENCH_DIRECTORY / name, run_count, 2),
    }
    measurements = measure_commands(list(commands.values()), 5)
    reference = measurements[0]
    print_header(f"`{name}`", "Fights a second", "Against JavaScript")
    for title, measurement in zip(commands, measurements, strict=True):
        output = measurement.output
        win_rate = output["win_rate"] if "win_rate" in output else output["outcomes"]["heroes"]["rate"]
        if abs(win_rate - reference.output["win_rate"]) > 3 / output["runs"] ** 0.5:
            sys.exit(f"{title}: the heroes' win rate is {win_rate}, against {reference.output['win_rate']}")
        speed = output["runs"] / measurement.seconds
        print_row(title, f"{speed:,.0f}", f"{speed * reference.seconds / run_count:.2f}×")


def benchmark_peers(candidate: str, _released: str) -> None:
    baselines = BENCH_DIRECTORY / "baselines"
    run_count = 500_000
    compare_with_peers(
        candidate,
        "released/squad.hrd",
        run_count,
        {"JavaScript by hand": ["node", baselines / "squad.js", run_count]},
    )
    with tempfile.TemporaryDirectory() as scratch:
        native = Path(scratch) / "fight"
        subprocess.run(["rustc", "--edition", "2021", "-O", baselines / "fight.rs", "-o", native], check=True)
        peers: dict[str, Command] = {
            "JavaScript by hand": ["node", baselines / "fight.js", run_count, 50],
            "Rust by hand": [native, run_count, 50],
            "Python by hand": [sys.executable, baselines / "fight.py", run_count // 25, 50],
        }
        compare_with_peers(candidate, "fight.hrd", run_count, peers)


def benchmark_odds(candidate: str, _released: str) -> None:
    """Start-up is left out on both sides: ours is the time of the question `1` on the same file."""
    names = re.findall(r"(?m)^rule ([a-z]\w*)\(\)", (BENCH_DIRECTORY / "questions.hrd").read_text("utf-8"))
    questions = [("questions", f"{name}()", name) for name in names] + [("odds", text, text) for text in LARGE_SUMS]
    print_header("Question", "Milliseconds", "Against icepool")
    ratios = []
    for stem, question, peer_argument in questions:
        odds = [candidate, "odds", BENCH_DIRECTORY / f"{stem}.hrd", "--format", "json"]
        peer = [sys.executable, BENCH_DIRECTORY / f"baselines/{stem}.py", peer_argument]
        ours, startup, theirs = measure_commands([[*odds, question], [*odds, "1"], peer])
        if abs(ours.output["mean"] - theirs.output["mean"]) > 1e-7:
            sys.exit(f"{question}: the mean is {ours.output['mean']}, against {theirs.output['mean']}")
        seconds = max(ours.seconds - startup.seconds, MIN_WORK_SECONDS)
        is_measurable = max(seconds, theirs.seconds) > MIN_MEASURABLE_SECONDS
        ratios += [theirs.seconds / seconds] if is_measurable else []
        print_row(f"`{question}`", f"{seconds * 1000:.1f}", f"{ratios[-1]:.1f}×" if is_measurable else "answered")
    print_row("Geometric mean", "", f"{geometric_mean(ratios):.1f}×")


def benchmark_scaling(candidate: str, _released: str) -> None:
    run_count = 1_000
    print_header("Encounter", "µs a round, 50 goblins", "500 goblins", "Growth")
    path = BENCH_DIRECTORY / "crowd.hrd"
    for title in re.findall(r'(?m)^encounter "(.*)"', path.read_text("utf-8")):
        sim = [*build_sim_command(candidate, path, run_count), "--encounter", title]
        measurements = measure_commands([[*sim, "--set", f"goblins={count}"] for count in (50, 500)])
        small, large = (1e6 * each.seconds / run_count / each.output["rounds"]["mean"] for each in measurements)
        print_row(title, f"{small:.1f}", f"{large:.1f}", f"{large / small:.1f}×")


def benchmark_startup(candidate: str, released: str) -> None:
    print_header("`run`", "Milliseconds", "The release")
    friday, ghouls = "tests/acceptance/friday.hrd", "examples/ghouls.hrd"
    for name, counterpart in [
        ("benches/fight.hrd", "fight.hrd"),
        *((key, BUNDLED_FIGHTS[key]) for key in (ghouls, friday)),
    ]:
        commands = [[candidate, "run", PROJECT_DIRECTORY / name], [released, "run", BENCH_DIRECTORY / counterpart]]
        measurements = measure_commands([[*command, "--seed", 1] for command in commands], 25)
        print_row(f"`{name}`", *(f"{measurement.seconds * 1000:.1f}" for measurement in measurements))


BENCHMARKS: dict[str, Callable[[str, str], None]] = {
    "fights": benchmark_fights,
    "bundled": benchmark_bundled,
    "peers": benchmark_peers,
    "odds": benchmark_odds,
    "scaling": benchmark_scaling,
    "startup": benchmark_startup,
}

if __name__ == "__main__":
    if len(sys.argv) < 3 or not set(sys.argv[3:]) <= BENCHMARKS.keys():
        sys.exit(__doc__)
    for benchmark_name in sys.argv[3:] or BENCHMARKS:
        BENCHMARKS[benchmark_name](sys.argv[1], sys.argv[2])
