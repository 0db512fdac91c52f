import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { clickButton, expect, openRules, test } from "../fixtures";

export const REPOSITORY = join(import.meta.dirname, "../../..");
export const TABLET = { viewport: { width: 1180, height: 820 }, hasTouch: true };

/** The turn order is ana, the ogre, then three rats. The dragon, the ogre's figures and the note are secret. */
export const YARD_RULES = `ruleset "Yard"

condition prone

kind Fighter {
  pool hp default 20
  stat speed = 1
  stat note = ""
  initiative speed
  out when hp == 0
  action take_damage(amount: Number) { hp -= amount }
  action heal(amount: Number) { hp += amount }
  /// Hits on a 12 or more.
  action strike(target: Fighter) { if check d20+5 vs 12 { target.take_damage(roll(d8+2)) } }
  turn { strike(foes(Fighter).first) }
}

creature ana = Fighter { hp: 30, speed: 9 }
creature ogre = Fighter { hp: 7351, speed: 5, note: "betrays the duke" }
creature rat = Fighter { hp: 6 }
creature dragon = Fighter { hp: 9973 }

encounter "Ambush at midnight" {
  side heroes: ana
  side foes: ogre, 3 of rat
  wave foes in round 9: dragon
}
encounter "The cellar" {
  side heroes: ana
  side foes: 2 of rat
}
`;

export const getCreature = (page: Page, id: string) => page.locator(`.creature[data-id="${id}"]`);
export const getStory = (page: Page) => page.getByRole("log", { name: "Story" });
export const getControls = (page: Page) => page.getByRole("region", { name: "Controls" });
export const getProgress = (page: Page) => page.getByRole("region", { name: "Turn order" }).getByRole("heading");

export async function waitUntilIdle(page: Page): Promise<void> {
  // The page renders the start of a command asynchronously.
  await page.evaluate(() => new Promise((resolve) => setTimeout(() => setTimeout(resolve))));
  await expect(page.locator(".stop-slot")).toHaveAttribute("data-state", "idle");
}

/** Opens `rules`, and begins their first encounter with seed 1. */
export async function beginFight(page: Page, rules = YARD_RULES): Promise<void> {
  await openRules(page, rules);
  await clickButton(page, "Play");
  await page.getByLabel("Seed").fill("1");
  await clickButton(page, "Begin");
  await expect(page.getByRole("region", { name: "Turn order" })).toBeVisible();
}

export async function typeCommands(page: Page, ...lines: string[]): Promise<void> {
  for (const line of lines) {
    await page.getByLabel("Command", { exact: true }).fill(line);
    await page.keyboard.press("Enter");
    await waitUntilIdle(page);
  }
}

export async function openFightFile(page: Page, path: string): Promise<void> {
  await page.locator("input[type=file]").setInputFiles(path);
}

/** Runs `hordescript play` on a file called `name` that holds `content`. Returns its output and the saved fight. */
export function playInTerminal(name: string, content: string | Buffer, commands: string[], ...flags: string[]) {
  const path = test.info().outputPath(name);
  writeFileSync(path, content);
  const binary = process.env.HORDESCRIPT ?? join(REPOSITORY, "target/debug/hordescript");
  const options = {
    cwd: test.info().outputDir,
    input: commands.join("\n"),
    encoding: "utf8",
    maxBuffer: 1 << 28,
  } as const;
  const { stdout, stderr } = spawnSync(binary, ["play", name, ...flags], options);
  expect(stderr).toBe("");
  const fightPath = path.replace(/\.hrd$/, ".fight");
  return { stdout, fightPath, savedFight: readFileSync(fightPath, "utf8") };
}
