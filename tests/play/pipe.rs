//! Runs `play` in a temporary directory with piped commands.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_hordescript");

pub struct PlayDirectory(TempDir);

#[derive(Debug)]
pub struct PlayOutput {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl PlayDirectory {
    /// Creates a temporary directory that contains `yard.hrd`.
    pub fn new() -> Self {
        let directory = Self(TempDir::new().unwrap());
        fs::write(directory.get_path("yard.hrd"), crate::play::harness::YARD).unwrap();
        directory
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read_file(&self, name: &str) -> Vec<u8> {
        fs::read(self.get_path(name)).unwrap()
    }

    /// Builds a `play` command with the whitespace-separated `arguments`, without colour.
    pub fn build_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.arg("play").args(arguments.split_whitespace()).current_dir(self.0.path()).env("NO_COLOR", "1");
        command
    }

    /// Runs `play` with `arguments` and `input` on standard input.
    pub fn run_play(&self, arguments: &str, input: impl AsRef<[u8]>) -> PlayOutput {
        self.run_with_stdin(self.build_command(arguments), input)
    }

    /// Runs `command` in this directory with `input` on standard input.
    pub fn run_with_stdin(&self, mut command: Command, input: impl AsRef<[u8]>) -> PlayOutput {
        fs::write(self.get_path("input"), input).unwrap();
        let input = Stdio::from(fs::File::open(self.get_path("input")).unwrap());
        let output = command.current_dir(self.0.path()).stdin(input).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        PlayOutput { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// Runs `play --format json`, asserts success and returns one value for each response.
    pub fn run_play_json(&self, arguments: &str, input: &str) -> Vec<Value> {
        let output = self.run_play(&format!("{arguments} --format json"), input);
        assert_eq!(output.status, 0, "{output:?}");
        output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

#[test]
fn piped_session_echoes_its_input() {
    let input = "status\nnext\ndice ask\nstrike rats\n15\n5\nrats 9\ngoblin_1 gain dazed 2 turns\nrats gain prone\n\
        bram ac = 12\ndelay\nstatus\nrats\nundo 2\nredo\nset toughness = 5\nhelp\nlog 3\nquit\nrats 1\n";
    let output = PlayDirectory::new().run_play("yard.hrd --seed 7", input);
    assert_eq!((output.status, output.stderr.as_str()), (0, ""));
    insta::assert_snapshot!(output.stdout);
}

#[test]
fn map_has_coordinates_and_identical_copies_are_merged() {
    let output = PlayDirectory::new().run_play("mwdpl_horde --seed 7", "status\n");
    insta::assert_snapshot!(output.stdout);
}

#[test]
fn non_reply_line_is_treated_as_the_next_command() {
    let output =
        PlayDirectory::new().run_play("yard.hrd", "next\nbargain\nrats 3\ndice ask\nstrike rats\nrats 4\nrats.hp\n");
    assert!(
        output.stdout.contains("Do they give up? (yes or no) [no]\nana> rats 3") && output.stdout.ends_with("  33\n"),
        "{output:?}"
    );
    assert!(output.stderr.contains("called off"), "{output:?}");
}

#[test]
fn input_lines_are_normalized() {
    let input = [&b"\xef\xbb\xbfrats 1\r\n\r\n// a note\n\xff\xfe\n\trats\xc2\xa02 // two\nrats.hp"[..]].concat();
    let output = PlayDirectory::new().run_play("yard.hrd", input);
    assert!(output.stdout.ends_with("  37\n") && output.stderr.contains("not text in UTF-8"), "{output:?}");
}

#[test]
fn control_characters_in_names_are_escaped() {
    let output = PlayDirectory::new()
        .run_play("yard.hrd", "ana.name = \"\u{1b}[2J\u{9b}<b>\"\nnext\nstatus\nana\nana.name\nundo 2\nlog\n");
    assert!(output.stdout.contains("\u{fffd}[2J") && !output.stdout.contains(['\u{1b}', '\u{9b}']), "{output:?}");
}

#[test]
fn log_is_markdown_without_undone_commands() {
    let directory = PlayDirectory::new();
    fs::write(directory.get_path("notes.md"), "mine").unwrap();
    let input = "next\nstrike rats @ 15 5\nlog story.md\nrats 9\nundo\nshout *hi*\nlog story.md\nlog notes.md\n";
    let output = directory.run_play("yard.hrd --seed 7", input);
    assert!(output.stderr.contains("`log notes.md overwrite`"), "{output:?}");
    assert_eq!(directory.read_file("notes.md"), b"mine");
    let transcript = directory.run_play("yard.fight --format markdown", "").stdout;
    assert_eq!(transcript.as_bytes(), directory.read_file("story.md"));
    insta::assert_snapshot!(transcript);
}
