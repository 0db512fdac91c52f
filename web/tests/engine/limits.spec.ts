/** Inputs at and beyond the limits of docs/limits.md get the native command's result or message in Chromium. */

import { expect, type Page } from "@playwright/test";

import type { EngineError, Project } from "../../src/engine/protocol";
import { runCommand, test } from "./fixtures";

/** Returns a project whose fight ends at once, with the value of `expression` as its outcome. */
function buildProject(declarations: string, expression: string, files: Record<string, string> = {}): Project {
  const text = `${declarations}
stat zero = 0
kind Body { pool hp; out when hp == 0 }
creature body = Body { hp: 1 }
encounter "Duel" { side left: 1 of body; side right: 1 of body }
action evaluate() -> Number {\n${expression}\n}
on start { zero = 0; end "{evaluate()}" }\n`;
  return { main: "deep.hrd", files: { "deep.hrd": text, ...files } };
}

const nestText = (open: string, inner: string, close: string, depth: number) =>
  open.repeat(depth) + inner + close.repeat(depth);
const generateLines = (count: number, formatLine: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => formatLine(index)).join("\n");
const buildOperatorProject = (count: number) => buildProject("", `zero${" + 1".repeat(count)}`);
const buildStatProject = (count: number) =>
  buildProject(`${generateLines(count, (index) => `stat s${index} = s${index + 1} + 1`)}\nstat s${count} = 0`, "s0");
const buildHookProject = (script: string) =>
  buildProject(`hook rule deep(n: Number) -> Number { ${script} }`, "deep(zero)");
const buildRosterProject = (depth: number) =>
  buildProject('load "deep.yaml" as party', "1", {
    "deep.yaml": `rat:\n  kind: Body\n  hp: ${nestText("[", "1", "]", depth)}\n`,
  });
const RECURSIVE_RULE = "rule down(n: Number) -> Number = if n == 1 { 1 } else { down(n - 1) + 1 }";
const RECURSIVE_FUNCTION = "fn count(k) { if k == 0 { 0 } else { count(k - 1) + 1 } }";

/** Each project, with its outcome or a part of its error message. */
const CASES: Record<string, [Project, string]> = {
  "127 parentheses": [buildProject("", nestText("(", "7", ")", 127)), "7"],
  "127 blocks": [buildProject("", nestText("{ ", "7", " }", 127)), "7"],
  "127 nested calls": [buildProject("rule next(n: Number) = n + 1", nestText("next(", "zero", ")", 127)), "127"],
  "20,000 parentheses": [buildProject("", nestText("(", "7", ")", 20_000)), "nested at most 128 deep"],
  "500 operators": [buildOperatorProject(500), "500"],
  "1,001 operators": [buildOperatorProject(1_001), "at most 1,000 operators"],
  "1,000 branches": [buildProject("", `${"if zero == 1 { 1 } else ".repeat(999)}{ 7 }`), "7"],
  "254 chained rules": [
    buildProject(`rule r0 = zero\n${generateLines(254, (index) => `rule r${index + 1} = r${index} + 1`)}`, "r254"),
    "254",
  ],
  "5,000 dependent stats": [buildStatProject(5_000), "5000"],
  "unbounded rule recursion": [buildProject(RECURSIVE_RULE, "down(zero)"), "limit of 256 deep"],
  "10,001 dice": [buildProject("", "faces((zero + 10001)d6).count"), "10,000 dice"],
  "a list longer than 32 bits can count": [
    buildProject("stat kept = [0]", "kept = zero to 4294967300; 1"),
    "100,000 items",
  ],
  "a text of 2 MiB": [buildProject("", 'let t = "x"; repeat 21 { t = "{t}{t}" }; say t; 1'), "at most 1 MiB"],
  "a file of 5 MiB": [buildProject("// padding\n".repeat(500_000), "1"), "a file may have 4 MiB"],
  "a roster nested 124 deep": [buildRosterProject(124), "list"],
  "a roster nested 20,000 deep": [buildRosterProject(20_000), "128"],
  "500 operators in a hook": [buildHookProject(`n${" + 1".repeat(500)}`), "500"],
  "126 parentheses in a hook": [buildHookProject(nestText("(1 + ", "n", ")", 126)), "126"],
  "100 nested Rhai calls": [buildHookProject(`${RECURSIVE_FUNCTION} count(100)`), "100"],
  "32 nested hooks": [buildHookProject("if n == 31 { n } else { deep(n + 1) }"), "31"],
  // A simulation would compile a hook without `switch`, and then stop it at the limit on rules.
  "unbounded hook recursion": [buildHookProject("switch n { -1 => 0, _ => deep(n + 1) }"), "32"],
};

/** These may exceed the browser's call stack, whose frame sizes depend on the compiler tier. */
const DEEPEST_CASES: Record<string, Project> = {
  "1,000 operators": buildOperatorProject(1_000),
  "1,000 operators in a hook": buildHookProject(`n${" + 1".repeat(1_000)}`),
  "254 nested Rhai calls": buildHookProject(`${RECURSIVE_FUNCTION} count(254)`),
  "unbounded Rhai recursion": buildHookProject(`${RECURSIVE_FUNCTION} count(-1)`),
};

/** Returns the outcome of the native command's fight, or its first error message. */
function getNativeResult(project: Project): string {
  const { diagnostics } = runCommand<{ diagnostics: { severity: string; message: string }[] }>("check", project);
  const checkError = diagnostics.find((diagnostic) => diagnostic.severity === "error");
  if (checkError) return checkError.message;
  const fight = runCommand<{ outcome: string; error?: { message: string } }>("run", project, "--seed=1");
  return fight.error?.message ?? fight.outcome;
}

/** Returns the outcome or the first error message of a narration, and then of a simulation. */
function getBrowserResults(page: Page, project: Project): Promise<(string | undefined)[]> {
  return page.evaluate(async (project) => {
    const getFirstError = (error: EngineError) => error.diagnostics.find((it) => it.severity === "error")?.message;
    const narrateFight = async () => {
      const { json, error } = await window.engine.request("narrate", { project, seed: 1 });
      return error?.message ?? (json as { outcome: string }).outcome;
    };
    const simulateFight = async () => {
      for await (const { json } of window.engine.simulate({ project, seed: 1, runs: 2 })) {
        return json.trials.typical.outcome;
      }
    };
    return [await narrateFight().catch(getFirstError), await simulateFight().catch(getFirstError)];
  }, project);
}

for (const [name, [project, expectedText]] of Object.entries(CASES)) {
  test(`gives the command's result for ${name}`, async ({ enginePage }) => {
    const expected = getNativeResult(project);
    expect(expected).toContain(expectedText);
    expect(await getBrowserResults(enginePage, project)).toEqual([expected, expected]);
  });
}

test("a simulation stops the unbounded recursion of a compiled hook at the limit on rules", async ({ enginePage }) => {
  expect(await getBrowserResults(enginePage, buildHookProject("deep(n + 1)"))).toEqual([
    "hooks set one another off more than the limit of 32 deep",
    "rules called one another more than the limit of 256 deep",
  ]);
});

for (const [name, project] of Object.entries(DEEPEST_CASES)) {
  test(`gives the command's result or a limit error for ${name}, and keeps working`, async ({ enginePage }) => {
    const allowedResults = [getNativeResult(project), "these rules are nested too deeply for this browser"];
    for (const result of await getBrowserResults(enginePage, project)) expect(allowedResults).toContain(result);
    expect(await getBrowserResults(enginePage, buildOperatorProject(3))).toEqual(["3", "3"]);
  });
}
