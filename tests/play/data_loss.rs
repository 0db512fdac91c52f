//! Saved fights and logs that other programs change.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use hordescript::session::Session;
use serde_json::Value;

use crate::play::harness::SessionHarness;
use crate::play::pipe::PlayDirectory;

/// A running `play yard.hrd --format json`.
struct PlayProcess {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl PlayProcess {
    fn spawn_in(directory: &PlayDirectory) -> Self {
        let mut command = directory.build_command("yard.hrd --format json");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        Self { output: BufReader::new(child.stdout.take().unwrap()), child }
    }

    /// Returns whether `command` succeeded.
    fn send_command(&mut self, command: &str) -> bool {
        writeln!(self.child.stdin.as_mut().unwrap(), "{command}").unwrap();
        let mut reply = String::new();
        self.output.read_line(&mut reply).unwrap();
        serde_json::from_str::<Value>(&reply).unwrap()["ok"] == true
    }
}

fn read_saved_hp(directory: &PlayDirectory, file_name: &str) -> Value {
    directory.run_play_json(file_name, "rats.hp\n")[0]["value"].take()
}

#[cfg(unix)]
#[test]
fn answered_commands_survive_replacement_of_the_open_file() {
    for replacement in ["rename and copy", "rename", "delete", "overwrite with older copy", "truncate"] {
        for sends_another_command in [true, false] {
            let directory = PlayDirectory::new();
            let (path, mut play) = (directory.get_path("yard.fight"), PlayProcess::spawn_in(&directory));
            assert!(play.send_command("rats 1"));
            let older_copy = directory.read_file("yard.fight");
            assert!(play.send_command("rats 2"));
            match replacement {
                "delete" => fs::remove_file(&path).unwrap(),
                "truncate" => fs::write(&path, "").unwrap(),
                "overwrite with older copy" => fs::write(&path, older_copy).unwrap(),
                _ => fs::rename(&path, directory.get_path("moved.fight")).unwrap(),
            }
            if replacement == "rename and copy" {
                fs::copy(directory.get_path("moved.fight"), &path).unwrap();
            }
            if sends_another_command {
                assert!(play.send_command("rats 4"));
                assert_eq!(directory.run_play("yard.fight", "").status, 1, "the new file must be locked");
                play.child.kill().unwrap();
            }
            play.child.wait().unwrap();
            let expected_hp = if sends_another_command { 33 } else { 37 };
            assert_eq!(read_saved_hp(&directory, "yard.fight"), expected_hp, "{replacement}");
        }
    }
}

#[cfg(unix)]
#[test]
fn unrelated_file_at_the_path_is_left_alone() {
    let directory = PlayDirectory::new();
    let mut play = PlayProcess::spawn_in(&directory);
    assert!(play.send_command("rats 1"));
    fs::write(directory.get_path("yard.fight"), "my notes").unwrap();
    assert!(!play.send_command("rats 2"));
    assert_eq!(play.child.wait().unwrap().code(), Some(1));
    assert_eq!(directory.read_file("yard.fight"), b"my notes");
    assert_eq!(read_saved_hp(&directory, "yard-2.fight"), 39);
}

#[test]
fn any_changed_byte_is_reported_with_its_line() {
    let rules = "kind Body { pool hp }\ncreature a = Body { hp: 300 }\nencounter \"E\" { side left: a }";
    let saved = SessionHarness::from_rules(rules).execute_ok("a.hp = 268").execute_ok("undo").saved.clone();
    for offset in hordescript::session::SIGNATURE.len()..saved.len() {
        let mut damaged = saved.clone().into_bytes();
        damaged[offset] ^= 1;
        let line_number = saved[..offset].matches('\n').count() + 1;
        let message = Session::from_saved_bytes("saved", &damaged)
            .expect_err("the damage is undetected")
            .errors
            .remove(0)
            .message;
        let is_version = saved[..offset].ends_with("\"version\":");
        assert!(is_version || message.starts_with(&format!("line {line_number} of")), "offset {offset}: {message}");
    }
}

#[test]
fn nul_padding_after_a_partial_record_is_a_truncated_write() {
    let saved = SessionHarness::start_yard_fight().saved;
    let (_, valid_length) = Session::from_saved_bytes("saved", format!("{saved}{{\"step\0\0\0").as_bytes()).unwrap();
    assert_eq!(valid_length, saved.len());
}

#[test]
fn log_replaces_edits_only_on_request() {
    let directory = PlayDirectory::new();
    directory.run_play_json("yard.hrd", "next\nlog story.md\n");
    let first_log = directory.read_file("story.md");
    assert_eq!(directory.run_play_json("yard.fight", "rats 1\nlog story.md\n")[1]["ok"], true);
    assert_ne!(directory.read_file("story.md"), first_log);

    let edited_log = [directory.read_file("story.md"), b"My notes.\n".to_vec()].concat();
    fs::write(directory.get_path("story.md"), &edited_log).unwrap();
    assert!(directory.run_play("yard.fight", "log story.md\n").stderr.contains("`log story.md overwrite`"));
    assert_eq!(directory.read_file("story.md"), edited_log);
    directory.run_play_json("yard.fight", "log story.md overwrite\n");
    assert!(!directory.read_file("story.md").ends_with(b"My notes.\n"));
}
