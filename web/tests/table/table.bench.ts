/** Prints the time from a command to its result on screen. Needs `npm run build`, and a release build in `$HORDESCRIPT`. */

import { clickButton, openRules, test } from "../fixtures";
import { getCreature, openFightFile, playInTerminal, TABLET, YARD_RULES } from "./fixtures";

const SAMPLE_COUNT = 21;
const BANDITS = `use bestiary
creature ana = Wizard { level: 7 }
creature ogre = Fighter { level: 20 }
encounter "Crowd" {
  side heroes: ana, ogre
  side foes: 198 of bandit
}
`;
const CASES = [
  { name: "200 creatures of the bestiary", rules: BANDITS, commandCount: 0 },
  {
    name: "200 creatures, after 10,000 commands",
    rules: YARD_RULES.replace("3 of rat", "198 of rat"),
    commandCount: 10_000,
  },
];

test.use(TABLET);

/** Submits `ogre 1`, and resolves with the milliseconds until the frame after the ogre's row changes. */
async function measureCommand(): Promise<number> {
  const input = document.querySelector<HTMLInputElement>(".command-line input")!;
  const waitForFrame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  input.value = "ogre 1";
  input.dispatchEvent(new Event("input"));
  await waitForFrame();
  const start = performance.now();
  input.form!.requestSubmit();
  const row = document.querySelector("[data-id=ogre]")!;
  await new Promise((resolve) => new MutationObserver(resolve).observe(row, { subtree: true, characterData: true }));
  await waitForFrame();
  return performance.now() - start;
}

for (const { name, rules, commandCount } of CASES) {
  test(name, async ({ page }) => {
    const commands = Array.from({ length: commandCount }, (_, index) => (index % 2 ? "ana heal 1" : "ana 1"));
    const { fightPath } = playInTerminal("main.hrd", rules, ["next", ...commands], "--seed", "1");
    await openRules(page);
    await clickButton(page, "Play");
    const start = performance.now();
    await openFightFile(page, fightPath);
    await getCreature(page, "ogre").waitFor();
    const openingMs = performance.now() - start;
    const samples = [];
    for (let index = 0; index < SAMPLE_COUNT; index++) samples.push(await page.evaluate(measureCommand));
    const median = samples.sort((first, second) => first - second)[(SAMPLE_COUNT - 1) / 2]!;
    console.log(`${name}: opens in ${openingMs.toFixed(0)} ms; median command ${median.toFixed(0)} ms`);
  });
}
