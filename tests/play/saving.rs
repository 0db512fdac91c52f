//! Saving and resuming a fight.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use hordescript::session::Session;

use crate::play::harness::SessionHarness;
use crate::play::pipe::PlayDirectory;

/// Spawns `play --format json` on `file` with piped standard input and output.
fn spawn_json_session(directory: &PlayDirectory, file: &str) -> Child {
    directory
        .build_command(&format!("{file} --format json"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

/// Returns `saved` as release 0.1.0 wrote it, so that a test can edit its lines.
fn remove_checksums(saved: &str) -> String {
    let lines = saved.lines().map(|line| format!("{}}}\n", line.rsplit_once(",\"crc32\"").unwrap().0));
    lines.collect::<String>().replace(",\"checksummed\":true", "")
}

#[test]
fn resumes_without_source_files_and_undoes_earlier_commands() {
    let directory = PlayDirectory::new();
    fs::create_dir(directory.get_path("rules")).unwrap();
    let rules = "use power_in_numbers\nuse \"../more.hrd\"\nload \"party.yaml\" as party\n\
        encounter \"Mine\" { side heroes: party; side horde: ghouls }";
    fs::write(directory.get_path("rules/mine.hrd"), rules).unwrap();
    fs::write(directory.get_path("more.hrd"), "param luck = 3").unwrap();
    fs::write(directory.get_path("rules/party.yaml"), "Zoë: { kind: Hero, hp: 80, ac: 12 }").unwrap();
    directory.run_play_json("rules/mine.hrd --set luck=4", "zoë 50\nzoë 50\ngh 1\nundo\n");
    fs::remove_dir_all(directory.get_path("rules")).unwrap();
    fs::write(directory.get_path("more.hrd"), "nonsense").unwrap();
    let lines = directory.run_play_json("mine.fight", "zoë.hp\nundo\nzoë.hp\nredo 2\n[ghouls.hp, luck]\n");
    assert_eq!([0, 2, 4].map(|line| lines[line]["value"].to_string()), ["0", "30", "[299,4]"]);
    assert!(
        !String::from_utf8(directory.read_file("mine.fight"))
            .unwrap()
            .contains(directory.get_path("").to_str().unwrap())
    );
}

#[test]
fn resuming_uses_the_saved_text_of_a_bundled_ruleset_and_runs_no_rule() {
    let mut harness = SessionHarness::from_rules(
        "use power_in_numbers\nencounter \"Mine\" { side heroes: wizard; side horde: ghouls }",
    );
    let saved = remove_checksums(&harness.execute_ok("gh 10").saved)
        .replace("hp -= amount; return", "hp -= amount * 2; return");
    harness.session = Session::from_saved_bytes("saved", saved.as_bytes()).unwrap().0;
    assert_eq!(harness.get_hp("ghouls"), 290);
    assert_eq!(harness.execute_ok("gh 10").get_hp("ghouls"), 270);
}

#[test]
fn every_acknowledged_command_survives_a_kill() {
    for acknowledged in [1, 7, 30] {
        let directory = PlayDirectory::new();
        let mut child = spawn_json_session(&directory, "yard.hrd");
        child.stdin.as_mut().unwrap().write_all("alarm += 1\n".repeat(2000).as_bytes()).unwrap();
        let mut responses = BufReader::new(child.stdout.take().unwrap()).lines();
        responses.nth(acknowledged - 1).unwrap().unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        let acknowledged = acknowledged + responses.count();
        let persisted = directory.run_play_json("yard.fight", "alarm\n")[0]["value"].as_u64().unwrap() as usize;
        assert!(
            persisted == acknowledged || persisted == acknowledged + 1,
            "{persisted} kept of {acknowledged} answered"
        );
    }
}

#[test]
fn last_record_can_be_truncated_anywhere() {
    let mut harness = SessionHarness::start_yard_fight();
    let before = harness.execute_ok("ra 1").saved.len();
    let saved = harness.execute_ok("ra.name = \"ratés\"").saved.as_bytes();
    for length in (before..saved.len() - 1).step_by(7) {
        let (session, valid_length) = Session::from_saved_bytes("saved", &saved[..length]).unwrap();
        assert_eq!((session.get_history().get_applied_steps().len(), valid_length), (2, before));
    }
    for (removed_bytes, hp) in [(20, 37), (1, 35)] {
        let directory = PlayDirectory::new();
        directory.run_play_json("yard.hrd", "rats 1\nrats 2\n");
        let saved = directory.read_file("yard.fight");
        fs::write(directory.get_path("yard.fight"), &saved[..saved.len() - removed_bytes]).unwrap();
        assert_eq!(
            directory.run_play("yard.fight", "dice ask\nrats 2\n").stderr.contains("cut short"),
            removed_bytes > 1
        );
        assert_eq!(directory.run_play_json("yard.fight", "rats.hp\n")[0]["value"], hp);
    }
}

#[test]
fn resumes_a_file_with_a_byte_order_mark_and_crlf() {
    let mut harness = SessionHarness::start_yard_fight();
    let saved = format!("\u{feff}{}\r\n", harness.execute_ok("ra 1").saved.replace('\n', "\r\n"));
    assert_eq!(
        Session::from_saved_bytes("saved", saved.as_bytes()).unwrap().0.get_state(),
        harness.session.get_state()
    );
}

/// A file size limit simulates a full disk.
#[cfg(unix)]
#[test]
fn full_disk_rejects_the_command_and_keeps_earlier_records() {
    let directory = PlayDirectory::new();
    directory.run_play_json("yard.hrd", "");
    let mut limited = std::process::Command::new("sh");
    let blocks = directory.read_file("yard.fight").len() / 512 + 4;
    let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" play yard.fight --format json");
    limited.args(["-c", &script, crate::play::pipe::BINARY]);
    let output = directory.run_with_stdin(limited, "alarm += 1\n".repeat(120) + "alarm\n");
    let saved = output.stdout.matches("\"ok\":true").count() - 1;
    assert!(
        output.status == 1 && (1..120).contains(&saved) && output.stdout.contains("no room on the disk"),
        "{output:?}"
    );
    assert!(output.stdout.lines().last().unwrap().contains(&format!("\"value\":{saved},")));
    assert!(directory.read_file("yard.fight").ends_with(b"\n"));
    assert_eq!(directory.run_play_json("yard.fight", "alarm\n")[0]["value"], saved);
}

#[test]
fn overwrites_only_saved_fights_and_only_on_request() {
    let directory = PlayDirectory::new();
    directory.run_play_json("yard.hrd", "rats 1\n");
    let saved = directory.read_file("yard.fight");
    let output = directory.run_play("yard.hrd", "rats 2\n");
    assert!(output.status == 1 && output.stderr.contains("hordescript play yard.fight"), "{output:?}");
    assert_eq!(directory.run_play("yard.fight --set toughness=1", "").status, 2);
    assert_eq!(directory.read_file("yard.fight"), saved);
    assert_eq!(directory.run_play_json("yard.hrd --overwrite", "rats.hp\n")[0]["value"], 40);
    for flags in ["--save yard.hrd", "--save yard.hrd --overwrite", "--save . --overwrite", "--save no/such.fight"] {
        assert_eq!(directory.run_play(&format!("yard.hrd {flags}"), "").status, 1, "{flags}");
    }
    assert_eq!(directory.read_file("yard.hrd"), crate::play::harness::YARD.as_bytes());
    assert_eq!(fs::read_dir(directory.get_path("")).unwrap().count(), 3, "no temporary file remains");
}

#[test]
fn two_processes_cannot_open_one_fight() {
    let directory = PlayDirectory::new();
    let mut first = spawn_json_session(&directory, "yard.hrd");
    first.stdin.as_mut().unwrap().write_all(b"rats 1\n").unwrap();
    BufReader::new(first.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    for arguments in ["yard.fight", "yard.hrd --overwrite"] {
        let output = directory.run_play(arguments, "rats 2\n");
        assert!(output.status == 1 && output.stderr.contains("open in another `play`"), "{output:?}");
    }
    assert!(first.wait().unwrap().success());
    assert_eq!(directory.run_play_json("yard.fight", "rats.hp\n")[0]["value"], 39);
}

#[test]
fn corrupt_or_foreign_file_is_reported_and_unmodified() {
    let saved = remove_checksums(&SessionHarness::start_yard_fight().execute_ok("ra 1").execute_ok("ra 2").saved);
    let lines: Vec<&str> = saved.split_inclusive('\n').collect();
    for (text, message) in [
        (String::new(), "is not a saved fight"),
        ("Dear diary\n".into(), "is not a saved fight"),
        (saved[..100].into(), "line 1 of `bad.fight` is damaged"),
        (saved.replace("\"version\":1", "\"version\":9"), "is saved in format 9"),
        ([lines[0], "{\"step\":\n", lines[2]].concat(), "line 2 of `bad.fight` is damaged"),
        ([lines[0], lines[1], lines[3]].concat(), "it is step 3, where step 2 is due"),
        ([lines[0], "{\"undo\":1}\n"].concat(), "undoes more than has been done"),
        ([lines[0], lines[1], &lines[2].replace("rats", "bats")].concat(), "`bats`, who is not there"),
    ] {
        let directory = PlayDirectory::new();
        fs::write(directory.get_path("bad.fight"), &text).unwrap();
        let output = directory.run_play("bad.fight", "rats 1\n");
        assert!(output.status == 1 && output.stderr.contains(message), "{message}: {output:?}");
        assert_eq!(directory.read_file("bad.fight"), text.as_bytes());
    }
}
