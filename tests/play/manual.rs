//! Verifies the session transcripts in the manual.

use crate::play::pipe::PlayDirectory;

const MANUAL: &str = include_str!("../../docs/play.md");

/// Returns the user input on a transcript `line`, after a command prompt or a question.
fn extract_input(line: &str) -> Option<&str> {
    let command = line.split_once("> ").filter(|(prompt, _)| !prompt.contains(' '));
    let reply = || [", total: ", ", each die: ", "] "].into_iter().find_map(|prompt| line.split_once(prompt));
    command.or_else(reply).map(|(_, typed)| typed)
}

/// Returns the arguments and transcript of each block that starts with a `play` command.
fn iter_manual_sessions(page: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let blocks = page.split("```text\n$ hordescript play ").skip(1);
    blocks.map(|block| block.split("```").next().unwrap().split_once('\n').unwrap())
}

/// With `INSTA_UPDATE=always`, this rewrites the transcripts like snapshots.
#[test]
fn every_transcript_matches_the_actual_output() {
    verify_transcripts(MANUAL, "play.md");
    verify_transcripts(include_str!("../../docs/targets.md"), "targets.md");
}

fn verify_transcripts(page: &'static str, file_name: &str) {
    let mut manual = page.to_string();
    for (arguments, transcript) in iter_manual_sessions(page) {
        let input: String = transcript.lines().filter_map(extract_input).map(|line| format!("{line}\n")).collect();
        let output = PlayDirectory::new().run_play(arguments, input);
        assert_eq!(output.stderr, "");
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            manual = manual.replace(transcript, &output.stdout);
        } else {
            assert_eq!(output.stdout, transcript);
        }
    }
    if manual != page {
        std::fs::write(format!("{}/docs/{file_name}", env!("CARGO_MANIFEST_DIR")), manual).unwrap();
    }
}

#[test]
fn walkthrough_matches_the_source_numbers() {
    let (_, transcript) = iter_manual_sessions(MANUAL).next().unwrap();
    assert!(transcript.lines().filter_map(extract_input).count() <= 13);
    let mut rest = transcript;
    for number in [
        "fighter 19, ranger 15, barbarian 13, ghouls 10, wizard 5",
        "300 → 283",
        "14 members, 8 to the next",
        "12 members, 18 to the next",
        "25 vs 15",
        "65 → 41",
        "41 → 17",
        "21 vs 18",
        "238 → 58",
        "3 members, 18 to the next",
        "heroes win",
    ] {
        rest = rest.split_once(number).unwrap_or_else(|| panic!("no `{number}` in {rest}")).1;
    }
}

#[test]
fn documented_saved_record_matches_the_actual_output() {
    let saved =
        crate::play::harness::SessionHarness::from_rules("power_in_numbers").execute_ok("gh hp -= 32").saved.clone();
    assert!(
        include_str!("../../docs/saved-fights.md")
            .contains(saved.lines().last().unwrap().split(",\"crc32").next().unwrap())
    );
}
