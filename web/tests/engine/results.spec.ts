/** The engine in Chromium gives the native command's seeded results, and its workers can be cancelled. */

import { expect } from "@playwright/test";

import type { SimulationJson } from "../../src/engine/protocol";
import { readProject, runCommand, test } from "./fixtures";

const GHOULS = readProject("examples", "ghouls.hrd", "party.yaml");
const SEED = 7;

const SIMULATIONS = [
  { project: GHOULS, runs: 20_000 },
  { project: readProject("examples", "farmhouse.hrd"), runs: 200 },
  { project: readProject("rulesets", "mwdpl_horde.hrd"), runs: 50 },
  { project: readProject("rulesets/starters", "pathfinder.hrd"), runs: 200 },
  { project: readProject("rulesets/starters", "dnd5e.hrd"), runs: 200 },
];

for (const { project, runs } of SIMULATIONS) {
  test(`narrates and simulates ${project.main} as the command does`, async ({ enginePage }) => {
    const { narration, estimates } = await enginePage.evaluate(
      async (params) => {
        const estimates = [];
        for await (const { json, isFinal } of window.engine.simulate(params)) estimates.push({ json, isFinal });
        return { estimates, narration: JSON.stringify((await window.engine.request("narrate", params)).json) };
      },
      { project, runs, seed: SEED },
    );
    expect(JSON.parse(narration)).toEqual(runCommand("run", project, `--seed=${SEED}`));
    const expected = runCommand<SimulationJson>("sim", project, `--seed=${SEED}`, `--runs=${runs}`);
    for (const trial of Object.values(expected.trials)) Object.assign(trial, { command: null });
    expect(estimates.pop()).toEqual({ json: expected, isFinal: true });
    expect(estimates.filter(({ json, isFinal }) => isFinal || json.runs >= runs)).toEqual([]);
  });
}

test("compares and computes odds as the commands do", async ({ enginePage }) => {
  const [setting, expression] = ["ghouls.size=20", "4d6dl1 + ghouls.size"];
  const results = await enginePage.evaluate(
    async ({ project, seed, setting, expression }) => {
      const params = { project, seed, runs: 500 };
      const labels: [string, string] = [project.main, setting];
      const reports = await Promise.all([
        window.engine.request("compare", { ...params, settings: [setting], baseline: { project }, labels }),
        window.engine.request("odds", { project, expression }),
      ]);
      return reports.map((report) => report.json);
    },
    { project: GHOULS, seed: SEED, setting, expression },
  );
  expect(results).toEqual([
    runCommand("compare", GHOULS, `--seed=${SEED}`, "--runs=500", "--with", setting),
    runCommand("odds", GHOULS, expression),
  ]);
});

test("tunes on several workers as the command does, and reports each step", async ({ enginePage }) => {
  const [vary, measure] = ["ghouls.size=5 to 40", "wizard.hp / 7"];
  const reference = { project: GHOULS, encounter: "The nest", label: GHOULS.main };
  const steps = await enginePage.evaluate(
    async (params) => {
      const steps = [];
      for await (const step of window.engine.tuneSettings(params)) steps.push(step);
      return steps;
    },
    { project: GHOULS, seed: SEED, runs: 200, vary: [vary], measure, reference },
  );
  expect([...new Set(steps.map(({ phase }) => phase))]).toEqual(["reference", "search", "confirmation", null]);
  const flags = [`--seed=${SEED}`, "--runs=200", "--vary", vary, "--measure", measure, "--match", GHOULS.main];
  expect(steps.at(-1)?.report?.json).toEqual(runCommand("tune", GHOULS, ...flags));
});

test("analyzes sensitivity as the command does, and restarts without a value that fails late", async ({
  enginePage,
}) => {
  // With seed 8, a `divisor` of 1 first fails in trial 963, after calibration.
  const text = `param divisor = 2
kind Body { }
creature body = Body { }
encounter "Duel" { side left: 1 of body; side right: 1 of body }
on start { end if roll(d20) + floor(1 / (roll(d1000) + divisor - 2)) > 9 { "left" } else { "right" } }`;
  for (const [project, runs] of [
    [GHOULS, 1000],
    [{ main: "duel.hrd", files: { "duel.hrd": text } }, 5000],
  ] as const) {
    const estimates = await enginePage.evaluate(
      async (params) => {
        const estimates = [];
        for await (const { json } of window.engine.analyzeSensitivity(params)) estimates.push(json);
        return estimates;
      },
      { project, seed: 8, runs },
    );
    expect(estimates.at(-1)).toEqual(runCommand("sensitivity", project, "--seed=8", `--runs=${runs}`));
    if (project === GHOULS) expect(estimates.length).toBeGreaterThan(1);
    else expect(estimates.at(-1)).toMatchObject({ skipped: [{ name: "divisor", value: 1 }] });
  }
});

test("normalizes Unicode through the browser as the command does", async ({ enginePage }) => {
  // The declaration has a precomposed accent and the query a combining one. The stat block has the ligature U+FB01.
  const project = { main: "a.hrd", files: { "a.hrd": "param \u00e9p\u00e9e = 3\n" } };
  const expression = "d4 + e\u0301pe\u0301e";
  const statBlock = readProject("tests/import/fixtures", "dnd5e_2014.txt").files["dnd5e_2014.txt"]!;
  const { odds, monsters } = await enginePage.evaluate(
    async ({ project, expression, text }) => ({
      odds: (await window.engine.request("odds", { project, expression })).json,
      monsters: (await window.engine.request("importStatBlocks", { text })).monsters,
    }),
    { project, expression, text: statBlock.replace(/^.*/, "Grave \ufb01end") },
  );
  expect(odds).toEqual(runCommand("odds", project, expression));
  expect(odds).toMatchObject({ mean: expect.closeTo(5.5) });
  expect(monsters[0]?.name).toMatch(/Grave fiend/i);
});

test("cancelled work rejects, and frees its workers", async ({ enginePage }) => {
  const results = await enginePage.evaluate(async (project) => {
    const controller = new AbortController();
    const endless = { project, seed: 1, runs: 1e12 };
    const startTuning = async () => {
      const steps = window.engine.tuneSettings({ ...endless, vary: ["morale_dc=1, 2"] }, controller.signal);
      for await (const { phase } of steps) if (phase === null) return;
    };
    const consumeEstimates = async () => {
      for await (const estimate of window.engine.simulate(endless, controller.signal)) {
        if (estimate.json.runs > 0) controller.abort("superseded");
      }
    };
    // More jobs than there are workers for them.
    const cancelled = await Promise.allSettled([consumeEstimates(), ...Array.from({ length: 4 }, startTuning)]);
    const odds = await window.engine.request("odds", { project, expression: "2d6" });
    return { cancelled, odds: odds.json };
  }, GHOULS);
  expect(results.cancelled).toEqual(Array(5).fill({ status: "rejected", reason: "superseded" }));
  expect(results.odds).toMatchObject({ mean: expect.closeTo(7) });
});

test("a crashed worker is replaced", async ({ enginePage }) => {
  const checkProject = () =>
    enginePage.evaluate(
      (project) => window.engine.request("check", { project }).then(({ title }) => title, String),
      GHOULS,
    );
  expect(await checkProject()).toBe("Hungry ghouls");
  await enginePage
    .workers()
    .at(-1)!
    .evaluate(() => {
      JSON.stringify = () => {
        throw new WebAssembly.RuntimeError("unreachable");
      };
    });
  expect(await checkProject()).toBe("EngineError: the engine stopped unexpectedly (RuntimeError: unreachable)");
  expect(await checkProject()).toBe("Hungry ghouls");
});
