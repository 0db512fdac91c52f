//! The workbench's requests for a fight at the table.

use hordescript::Workbench;
use serde_json::{Value, json};

const RULES: &str = r#"
kind Fighter {
  pool hp default 20
  stat speed = 1
  initiative speed
  out when hp == 0
  action take_damage(amount: Number) { hp -= amount }
  action strike(target: Fighter) { if check d20+5 vs 12 { target.take_damage(roll(d8+2)) } }
}
creature ana = Fighter { speed: 9 }
creature rat = Fighter { hp: 12 }
encounter "Yard" {
  side heroes: ana
  side foes: 200 of rat
}
"#;

/// The page's side of the protocol: the saved lines, and a worker that holds the first `synced_count` of them.
#[derive(Default)]
struct Client {
    workbench: Workbench,
    lines: Vec<String>,
    synced_count: usize,
}

impl Client {
    fn start_fight() -> Self {
        let mut client = Self::default();
        let header = client.send_request(json!({ "startFight": { "project": build_project(RULES), "seed": 1 } }));
        client.lines.push(header["result"].as_str().unwrap().into());
        client
    }

    fn send_request(&mut self, request: Value) -> Value {
        serde_json::from_str(&self.workbench.handle_request(&request.to_string())).unwrap()
    }

    fn send_query(&mut self, query: Value) -> Value {
        let offset = std::mem::replace(&mut self.synced_count, self.lines.len());
        let text = self.lines[offset..].concat();
        self.send_request(json!({ "fight": { "name": "yard.fight", "offset": offset, "text": text, "query": query } }))
    }

    #[track_caller]
    fn run_command(&mut self, line: &str, replies: &[&str]) -> Value {
        let params = json!({ "line": line, "replies": replies, "project": build_project(RULES) });
        let response = self.send_query(json!({ "command": params }));
        let result = response.get("result").unwrap_or_else(|| panic!("{response}"));
        self.lines.extend(result["record"].as_str().map(String::from));
        self.synced_count = self.lines.len();
        result.clone()
    }
}

fn build_project(text: &str) -> Value {
    json!({ "main": "yard.hrd", "files": { "yard.hrd": text } })
}

fn collect_values(items: &Value, key: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[test]
fn an_update_has_only_the_changed_creatures_and_the_new_log_entries() {
    let mut client = Client::start_fight();
    assert_eq!(client.run_command("next", &[])["update"]["creatures"].as_array().unwrap().len(), 201);
    let update = client.run_command("rat_150 5", &[])["update"].take();
    assert_eq!(collect_values(&update["creatures"], "pools"), json!([[{ "name": "hp", "now": 7, "max": 12 }]]));
    assert_eq!(collect_values(&update["entries"], "command"), json!(["rat_150 5"]));

    let update = client.run_command("undo", &[])["update"].take();
    assert_eq!((&update["entryCount"], &update["entries"]), (&json!(2), &json!([])));
    assert_eq!(collect_values(&update["creatures"], "id"), json!(["rat_150"]));
}

#[test]
fn a_prompt_changes_nothing_until_the_command_has_every_reply() {
    let mut client = Client::start_fight();
    client.run_command("next", &[]);
    client.run_command("dice ask heroes", &[]);
    assert_eq!(client.run_command("strike rat_1", &[])["prompt"]["dice"], "d20+5");
    assert!(client.run_command("strike rat_1", &["26"])["prompt"]["error"].as_str().unwrap().contains("26"));
    assert_eq!(client.run_command("strike rat_1", &["12"])["prompt"]["dice"], "d8+2");
    assert_eq!(client.lines.len(), 3);
    let update = client.run_command("strike rat_1", &["12", "7+"])["update"].take();
    assert_eq!(update["creatures"][0]["pools"][0]["now"], 12 - (7 + 2));
}

#[test]
fn a_replica_takes_up_lines_from_elsewhere_and_replaces_the_undone_entry() {
    let (mut first, mut second) = (Client::start_fight(), Client::start_fight());
    first.run_command("rat_1 5", &[]);
    second.lines = first.lines.clone();
    second.run_command("undo", &[]);
    second.run_command("rat_2 1", &[]);
    first.lines = second.lines;
    let update = first.send_query(json!({ "update": {} }))["result"].take();
    assert_eq!(collect_values(&update["creatures"], "id"), json!(["rat_1", "rat_2"]));
    assert_eq!(collect_values(&update["entries"], "command"), json!(["rat_2 1"]));
}

#[test]
fn a_worker_that_lacks_earlier_lines_reports_stale_and_recovers_from_all_of_them() {
    let mut client = Client::start_fight();
    client.run_command("rat_1 5", &[]);
    client.workbench = Workbench::default();
    assert_eq!(client.send_query(json!({ "update": {} }))["error"]["diagnostics"][0]["code"], "stale");
    client.synced_count = 0;
    assert_eq!(client.run_command("rat_1.hp", &[])["text"], "  7\n");
}
