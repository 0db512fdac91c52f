//! The workbench's JSON entry point, compared with the command on the same files.

use crate::common;

use common::{TestDirectory, get_project_path, run_in_project};
use hordescript::Workbench;
use serde_json::{Value, json};

const GHOULS: &str = include_str!("../examples/ghouls.hrd");

fn build_ghouls_project(text: &str) -> Value {
    json!({ "main": "ghouls.hrd", "files": { "ghouls.hrd": text, "party.yaml": include_str!("../examples/party.yaml") } })
}

fn build_project(text: &str) -> Value {
    json!({ "main": "rules.hrd", "files": { "rules.hrd": text } })
}

fn send_request(workbench: &mut Workbench, request: Value) -> Value {
    serde_json::from_str(&workbench.handle_request(&request.to_string())).unwrap()
}

#[track_caller]
fn expect_result(workbench: &mut Workbench, request: Value) -> Value {
    let response = send_request(workbench, request);
    response.get("result").unwrap_or_else(|| panic!("{response}")).clone()
}

#[track_caller]
fn get_result(request: Value) -> Value {
    expect_result(&mut Workbench::default(), request)
}

fn get_error(request: Value) -> Value {
    send_request(&mut Workbench::default(), request)["error"].take()
}

/// Runs the slices of `simulation` on two alternating instances, and merges each on a third. Returns every report.
fn collect_estimates(simulation: &Value) -> Vec<Value> {
    let [mut even, mut odd, mut merger] = [(); 3].map(|()| Workbench::default());
    let (mut totals, mut reports) = (Value::Null, Vec::new());
    for index in 0.. {
        let runner = if index % 2 == 0 { &mut even } else { &mut odd };
        let slice = expect_result(runner, json!({ "runSlice": { "simulation": simulation, "index": index } }));
        let params = json!({ "simulation": simulation, "totals": totals, "slices": [slice["batches"]] });
        let mut merge = expect_result(&mut merger, json!({ "mergeSlices": params }));
        totals = merge["totals"].take();
        reports.push(merge["report"].take());
        if slice["sliceCount"] == index + 1 {
            break;
        }
    }
    reports
}

/// Returns the JSON of `hordescript sim`, without the replay commands.
fn run_sim_command(arguments: &str) -> Value {
    let mut expected = run_in_project(&format!("sim {arguments} --format json")).parse_json();
    expected["trials"].as_object_mut().unwrap().values_mut().for_each(|trial| trial["command"] = Value::Null);
    expected
}

#[test]
fn merged_slices_equal_the_sim_command() {
    let measures = ["wizard.hp / 7", "wizard.out"];
    let simulation = json!({ "project": build_ghouls_project(GHOULS), "seed": 7, "runs": 6000, "measures": measures });
    let estimates = collect_estimates(&simulation);
    let [first, .., last] = &estimates[..] else { panic!("6,000 trials fit in one slice") };
    let flags = "--seed 7 --runs 6000 --measure 'wizard.hp / 7' --measure wizard.out";
    assert_eq!(last["json"], run_sim_command(&format!("examples/ghouls.hrd {flags}")));

    assert!(first["json"]["runs"].as_u64().unwrap() < 6000 && first["json"]["interrupted"] == false);
    let html = last["html"].as_str().unwrap();
    assert!(html.contains(&format!("data-trial=\"{}\"", last["json"]["trials"]["worst"]["trial"])));
    assert!(html.contains("Pools, round by round") && !html.contains("style") && !html.contains("<html"), "{html}");
}

#[test]
fn merged_slices_of_an_adventure_equal_the_sim_command() {
    let path = "tests/language/adventures.hrd";
    let project = build_project(&std::fs::read_to_string(get_project_path(path)).unwrap());
    let estimate = collect_estimates(&json!({ "project": project, "seed": 3, "runs": 50 })).pop().unwrap();
    assert!(estimate["html"].as_str().unwrap().contains("50 adventures"));
    assert_eq!(estimate["json"], run_sim_command(&format!("{path} --seed 3 --runs 50")));
}

#[test]
fn comparison_equals_the_compare_command() {
    let edited = build_ghouls_project(&GHOULS.replace("size: 15", "size: 20"));
    let simulation = json!({
        "project": edited, "baseline": { "project": build_ghouls_project(GHOULS) }, "seed": 7, "runs": 300,
        "labels": ["examples/ghouls.hrd", "ghouls.size=20"],
    });
    let expected =
        run_in_project("compare examples/ghouls.hrd --with ghouls.size=20 --seed 7 --runs 300 --format json");
    assert_eq!(collect_estimates(&simulation).pop().unwrap()["json"], expected.parse_json());
}

/// Runs the search of `params` as the page does, with its jobs alternately whole and in slices. Returns every report.
fn collect_tuning_reports(params: &Value) -> Vec<Value> {
    let [mut coordinator, mut runner] = [(); 2].map(|()| Workbench::default());
    let (mut params, mut completed, mut reports) = (params.clone(), Vec::new(), Vec::new());
    loop {
        params["completed"] = json!(completed);
        let mut step = expect_result(&mut coordinator, json!({ "resumeTuning": params }));
        reports.extend(Some(step["report"].take()).filter(|report| !report.is_null()));
        let Some(job) = step["pending"].as_array().unwrap().last() else { return reports };
        let input = if job["phase"] == "reference" { &params["reference"] } else { &params };
        let simulation = json!({
            "project": input["project"], "seed": params["seed"], "runs": params["runs"], "settings": job["settings"],
            "measures": Vec::from_iter(params.get("measure")), "tunePhase": job["phase"],
        });
        let result = match completed.len() % 2 {
            0 => collect_estimates(&simulation).pop().unwrap(),
            _ => expect_result(&mut runner, json!({ "runTuneJob": simulation })),
        };
        completed.push(json!([job, result["summary"]]));
    }
}

/// A duel in which a `divisor` of 1 fails once in 1,000 fights, and a `scale` of 0 in every fight.
const DUEL: &str = "param bonus = 3\nparam divisor = 2\nparam scale = 1\nstat score = 0\nkind Body { }\ncreature body = Body { }\n\
    encounter \"Duel\" { side left: 1 of body; side right: 1 of body }\n\
    on start { score = roll(d20) + bonus + floor(1 / scale) + floor(1 / (roll(d1000) + divisor - 2))\n\
    end if score > 20 { \"left\" } else { \"right\" } }\n";

#[test]
fn resumed_search_equals_the_tune_command() {
    let reference_text = DUEL.replace("bonus = 3", "bonus = 9");
    let directory = TestDirectory::with_file("rules.hrd", DUEL);
    directory.write_file("book.hrd", &reference_text);
    let reference = json!({ "project": build_project(&reference_text), "label": "book.hrd" });
    for (mut params, flags) in [
        (json!({ "vary": ["bonus=0 to 40"], "target": "left=60%" }), "--vary 'bonus=0 to 40' --target left=60%"),
        (
            json!({ "vary": ["bonus=1, 5", "scale=1, 2"], "runs": 1, "measure": "score", "target": "15" }),
            "--vary 'bonus=1, 5' --vary 'scale=1, 2' --runs 1 --measure score --target 15",
        ),
        (
            json!({ "vary": ["bonus=7 to 11"], "runs": 300, "measure": "score / 7", "reference": reference }),
            "--vary 'bonus=7 to 11' --runs 300 --measure 'score / 7' --match book.hrd",
        ),
    ] {
        (params["project"], params["seed"]) = (build_project(DUEL), json!(7));
        let reports = collect_tuning_reports(&params);
        let expected = directory.run_command(&format!("tune rules.hrd --seed 7 {flags} --format json")).parse_json();
        assert_eq!(reports.last().unwrap()["json"], expected);
        assert!(reports[0]["html"].as_str().unwrap().contains("So far"));
        for html in reports.iter().map(|report| report["html"].as_str().unwrap()) {
            assert!(!html.contains("style") && !html.contains("--"), "{html}");
        }
    }
}

#[test]
fn sliced_analysis_equals_the_sensitivity_command_after_a_restart() {
    // With this seed, a `divisor` of 1 first fails in trial 963, after calibration.
    let mut simulation =
        json!({ "project": build_project(DUEL), "seed": 8, "runs": 150_000, "sensitivityFailures": [] });
    let slice = get_result(json!({ "runSlice": { "simulation": simulation, "index": 0 } }));
    assert_eq!((&slice["failure"]["name"], &slice["failure"]["value"]), (&json!("divisor"), &json!("1")));
    simulation["sensitivityFailures"] = json!([slice["failure"]]);
    let estimates = collect_estimates(&simulation);
    let [first, .., last] = &estimates[..] else { panic!("the analysis fits in one slice") };
    let directory = TestDirectory::with_file("rules.hrd", DUEL);
    assert_eq!(
        last["json"],
        directory.run_command("sensitivity rules.hrd --seed 8 --runs 150000 --format json").parse_json()
    );
    assert_eq!(last["json"]["skipped"].as_array().unwrap().len(), 2);
    assert!(first["json"]["runs"].as_u64() < last["json"]["runs"].as_u64());
}

#[test]
fn advice_names_no_flag() {
    let project = build_project(DUEL);
    let tune = |vary: &str, target: &str, measure: Option<&str>| {
        let params = json!({ "project": project, "seed": 1, "vary": [vary], "target": target, "measure": measure, "completed": [] });
        json!({ "resumeTuning": params })
    };
    let constant_duel = build_project(&DUEL.replace("param", "rule"));
    let sensitivity = json!({ "project": constant_duel, "seed": 1, "sensitivityFailures": [] });
    for request in [
        tune("bonus=5 to many", "", None),
        tune("bonus=1, 2", "120%", None),
        tune("bonus=1, 2", "4", Some("{ score = 1; score }")),
        json!({ "runSlice": { "simulation": sensitivity, "index": 0 } }),
    ] {
        let error = get_error(request);
        assert!(error["diagnostics"][0]["help"].is_string() && !error.to_string().contains("--"), "{error}");
    }
    let one_sided =
        json!({ "project": project, "settings": ["bonus=30"], "seed": 1, "runs": 1, "sensitivityFailures": [] });
    let html = collect_estimates(&one_sided)[0]["html"].to_string();
    assert!(html.contains("Try a number") && !html.contains("--"), "{html}");
    let html = get_result(json!({ "odds": { "project": project, "expression": "d100" } }))["html"].to_string();
    assert!(html.contains("Every value") && !html.contains("--"), "{html}");
}

#[test]
fn reports_equal_those_of_the_commands() {
    for (request, mut params, arguments) in [
        ("narrate", json!({ "seed": 7, "trial": 3 }), "run ghouls.hrd --seed 7 --trial 3"),
        ("odds", json!({ "expression": "d6 + ghouls.size" }), "odds ghouls.hrd 'd6 + ghouls.size'"),
        ("test", json!({}), "test ghouls.hrd"),
        ("odds", json!({ "expression": "d100", "all": true }), "odds ghouls.hrd d100 --all"),
    ] {
        params["project"] = build_ghouls_project(GHOULS);
        let result = get_result(json!({ request: params }));
        let mut command = common::build_command(&get_project_path("examples"), &format!("{arguments} --format json"));
        assert_eq!(result["json"], serde_json::from_slice::<Value>(&command.output().unwrap().stdout).unwrap());
        assert!(!result["html"].as_str().unwrap().contains("style"), "{request} has an inline style");
    }
    let handout = get_result(json!({ "handout": { "project": build_ghouls_project(GHOULS), "gm": true } }));
    assert_eq!(handout["markdown"], run_in_project("doc examples/ghouls.hrd --gm").expect_success());
}

#[test]
fn escapes_markup_in_narration_and_test_failures() {
    let text =
        GHOULS.replace("The stench", "<img src=x>").replace("a blow that", "<img> that").replace("== 12", "== 1");
    let project = build_ghouls_project(&text);
    for request in [json!({ "narrate": { "project": project, "seed": 1 } }), json!({ "test": { "project": project } })]
    {
        let html = get_result(request)["html"].to_string();
        assert!(html.contains("&lt;img") && !html.contains("<img"), "{html}");
    }
}

#[test]
fn locates_diagnostics_in_utf16_units_in_an_imported_file() {
    let files = json!({ "a/main.hrd": "use \"../lib.hrd\"\n", "lib.hrd": "\nrule name = [\"🎲\", missing]\n" });
    let project = json!({ "main": "a/main.hrd", "files": files });
    let result = get_result(json!({ "check": { "project": project } }));
    let diagnostic = &result["diagnostics"][0];
    assert_eq!((&result["hasErrors"], &diagnostic["file"]), (&json!(true), &json!("lib.hrd")));
    let expected_range = json!({ "start": { "line": 1, "character": 19 }, "end": { "line": 1, "character": 26 } });
    assert_eq!(diagnostic["range"], expected_range);
    assert_eq!(
        get_error(json!({ "narrate": { "project": project, "seed": 1 } }))["diagnostics"],
        result["diagnostics"]
    );
}

#[test]
fn reports_the_trial_of_a_runtime_error() {
    let text = "kind Body { }\ncreature body = Body { }\nencounter \"Duel\" { side left: 1 of body; side right: 1 of body }\n\
        on start { end \"{1 / (roll(d20) - 1)}\" }\n";
    let simulation = json!({ "project": build_project(text), "seed": 7 });
    let error = get_error(json!({ "runSlice": { "simulation": simulation, "index": 0 } }));
    let stderr = TestDirectory::with_file("rules.hrd", text).run_command("sim rules.hrd --seed 7").expect_failure(1);
    assert!(stderr.trim_end().ends_with(&format!("--trial {}", error["trial"])), "{error} differs from {stderr}");
    let replay =
        get_result(json!({ "narrate": { "project": build_project(text), "seed": 7, "trial": error["trial"] } }));
    assert_eq!(replay["error"], error["diagnostics"][0]);
}

#[test]
fn rejects_invalid_requests() {
    let get_message = |request| get_error(request)["diagnostics"][0]["message"].to_string();
    assert!(get_message(json!({ "dance": {} })).contains("unknown variant `dance`"));
    let project = json!({ "main": "a.hrd", "files": {} });
    assert!(get_message(json!({ "check": { "project": project } })).contains("there is no file called `a.hrd`"));
    let simulation = json!({ "project": build_ghouls_project(GHOULS), "seed": 7, "runs": 0 });
    assert!(get_message(json!({ "runSlice": { "simulation": simulation, "index": 0 } })).contains("must be from 1 to"));
}

#[test]
fn answers_editor_requests_and_follows_edits() {
    let mut workbench = Workbench::default();
    let mut send_cursor_request = |request: &str, text: &str, line: u32, character: u32| {
        let position = json!({ "line": line, "character": character });
        let cursor = json!({ "project": build_ghouls_project(text), "file": "ghouls.hrd", "position": position });
        expect_result(&mut workbench, json!({ request: cursor }))
    };
    assert!(send_cursor_request("hover", GHOULS, 6, 6)["text"].as_str().unwrap().contains("morale_dc"));
    let definition = send_cursor_request("definition", GHOULS, 6, 6);
    assert_eq!(definition["file"], "power_in_numbers.hrd");
    let line_index = definition["range"]["start"]["line"].as_u64().unwrap() as usize;
    assert!(definition["bundledText"].as_str().unwrap().lines().nth(line_index).unwrap().contains("param morale_dc"));
    let roster = send_cursor_request("definition", GHOULS, 4, 8);
    assert_eq!((&roster["file"], &roster["bundledText"]), (&json!("party.yaml"), &Value::Null));
    let completions = send_cursor_request("complete", "use power_in_numbers\nset mora", 1, 8);
    assert!(completions.as_array().unwrap().iter().any(|item| item["label"] == "morale_dc"));

    let edits = get_result(json!({ "format": { "project": build_project("    param a = 1\n"), "file": "rules.hrd" } }));
    assert_eq!(edits[0]["newText"], "param a = 1\n");
}

#[test]
fn every_catalog_entry_is_a_complete_project() {
    let catalog = get_result(json!({ "catalog": {} }));
    for group in ["rulesets", "starters"] {
        assert_eq!(catalog[group].as_array().unwrap().len(), hordescript::load::BUNDLED.len());
    }
    assert_eq!(catalog["examples"][0]["title"], "Hungry ghouls");
    assert_eq!(catalog["examples"][0]["project"], build_ghouls_project(GHOULS));
    for entry in catalog.as_object().unwrap().values().flat_map(|entries| entries.as_array().unwrap()) {
        let result = get_result(json!({ "check": { "project": entry["project"] } }));
        assert_eq!((&result["diagnostics"], &result["title"]), (&json!([]), &entry["title"]), "{}", entry["name"]);
    }
}
