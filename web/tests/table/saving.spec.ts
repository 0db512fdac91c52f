import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { captureDownload, clickButton, expect, openRules, test } from "../fixtures";
import {
  beginFight,
  getCreature,
  getStory,
  openFightFile,
  playInTerminal,
  REPOSITORY,
  TABLET,
  typeCommands,
  YARD_RULES,
} from "./fixtures";

test.use(TABLET);

const RELEASED_SAVE = join(REPOSITORY, "tests/play/samples/version_1.fight");

async function downloadFight(page: Page): Promise<string> {
  await clickButton(page, "Fight");
  const { content } = await captureDownload(page, "Download the fight");
  await page.keyboard.press("Escape");
  return content.toString();
}

async function showFightList(page: Page): Promise<void> {
  await clickButton(page, "Fight");
  await clickButton(page, "New or saved fight…");
}

test("a crashed tab loses no command, nor its undo history", async ({ page, context }) => {
  await beginFight(page);
  await typeCommands(page, "next", "ogre 51", "rat_2 gain prone", "ana 4", "undo");
  const session = await context.newCDPSession(page);
  const crash = page.waitForEvent("crash");
  session.send("Page.crash").catch(() => undefined);
  await crash;

  const reopened = await context.newPage();
  await reopened.goto("./");
  await expect(getCreature(reopened, "ogre")).toContainText("7300/7351 hp");
  await expect(getCreature(reopened, "rat_2")).toContainText("prone");
  await expect(getCreature(reopened, "ana")).toContainText("30/30 hp");
  await clickButton(reopened, "Redo ana 4");
  await expect(getCreature(reopened, "ana")).toContainText("26/30 hp");
});

test("a fight moves to the command line and back, and a seed gives the same records in both", async ({ page }) => {
  const commands = ["next", "auto round", "ogre 51"];
  await beginFight(page);
  await typeCommands(page, ...commands);
  const saved = await downloadFight(page);
  expect(saved).toBe(playInTerminal("main.hrd", YARD_RULES, commands, "--seed", "1").savedFight);

  const { stdout, fightPath } = playInTerminal("moved.fight", saved, ["undo", "rat_3 gain prone", "ana.hp = 3"]);
  expect(stdout).toContain("Undone: `ogre 51`");
  await showFightList(page);
  await openFightFile(page, fightPath);
  await expect(getCreature(page, "rat_3")).toContainText("prone");
  await expect(getCreature(page, "ana")).toContainText("3/30 hp");
  await showFightList(page);
  await expect(page.getByRole("region", { name: "Saved fights" }).getByRole("listitem")).toHaveCount(2);
});

test("a save of release 0.1.0 opens, plays on and returns to the command line", async ({ page }) => {
  await openRules(page);
  await clickButton(page, "Play");
  await openFightFile(page, RELEASED_SAVE);
  await expect(getCreature(page, "rat_1")).toHaveAttribute("aria-current", "true");
  await expect(getCreature(page, "rats")).toContainText("6/20 hp");
  await typeCommands(page, "rats 1");
  const saved = await downloadFight(page);
  expect(saved.startsWith(readFileSync(RELEASED_SAVE, "utf8"))).toBe(true);
  expect(playInTerminal("old.fight", saved, ["rats.hp"]).stdout).toMatch(/^ {2}5$/m);
});

test("a damaged file is refused, and a truncated one opens before its last command", async ({ page }) => {
  const { savedFight, fightPath } = playInTerminal("main.hrd", YARD_RULES, ["next", "ogre 51", "ogre 300"]);
  await openRules(page);
  await clickButton(page, "Play");
  writeFileSync(fightPath, savedFight.replace("ogre 51", "ogre 52"));
  await openFightFile(page, fightPath);
  await expect(page.getByRole("alert")).toContainText("line 3 of main.fight is damaged");
  writeFileSync(fightPath, `\uFEFF${savedFight.replaceAll("\n", "\r\n").slice(0, -40)}`);
  await openFightFile(page, fightPath);
  await expect(page.getByText("The last command was cut short")).toBeVisible();
  await typeCommands(page, "ogre 1");
  await page.reload();
  await expect(getCreature(page, "ogre")).toContainText("7299/7351 hp");
});

test("two tabs follow each other's commands", async ({ page, context }) => {
  await beginFight(page);
  const other = await context.newPage();
  await other.goto("./");
  await typeCommands(other, "ogre 1");
  await expect(getCreature(page, "ogre")).toContainText("7350/7351 hp");
  await typeCommands(page, "undo", "ogre 20");
  await expect(getCreature(other, "ogre")).toContainText("7331/7351 hp");
  await expect(getStory(other)).not.toContainText("7350");
});

/** Makes every write to IndexedDB in `page` fail as if the disk were full, until the result is called. */
async function simulateFullStorage(page: Page): Promise<() => Promise<void>> {
  const restore = await page.evaluateHandle(() => {
    const descriptor = Object.getOwnPropertyDescriptor(IDBObjectStore.prototype, "add")!;
    IDBObjectStore.prototype.add = () => {
      throw new DOMException("The quota is exceeded.", "QuotaExceededError");
    };
    return () => void Object.defineProperty(IDBObjectStore.prototype, "add", descriptor);
  });
  return () => restore.evaluate((restoreMethod) => restoreMethod());
}

test("full storage is reported with a download, and a tab that fell behind saves a copy", async ({ page, context }) => {
  await beginFight(page);
  const restoreStorage = await simulateFullStorage(page);
  await typeCommands(page, "ogre 1");
  await expect(page.getByRole("alert")).toContainText("storage is full");
  expect((await captureDownload(page, "Download the fight")).content.toString()).toContain('"command":"ogre 1"');

  const other = await context.newPage();
  await other.goto("./");
  await typeCommands(other, "ogre 300");
  await restoreStorage();
  await typeCommands(page, "ogre 20");
  await expect(page.getByRole("alert")).toContainText("goes on in a copy");
  await Promise.all([page.reload(), other.reload()]);
  await expect(getCreature(page, "ogre")).toContainText("7330/7351 hp");
  await expect(getCreature(other, "ogre")).toContainText("7051/7351 hp");
});

test("without storage a fight plays, says so and stays open", async ({ page }) => {
  await page.addInitScript(() => {
    IDBFactory.prototype.open = () => {
      throw new DOMException("Access is denied.", "SecurityError");
    };
  });
  await beginFight(page);
  await typeCommands(page, "ogre 1");
  await expect(page.getByRole("alert")).toContainText("storage is unavailable");
  await showFightList(page);
  await clickButton(page, "Ambush at midnight Not saved");
  expect((await captureDownload(page, "Download the fight")).content.toString()).toContain('"command":"ogre 1"');
});

test("a command among 200 creatures stores and redraws only what it changes", async ({ page }) => {
  await beginFight(page, YARD_RULES.replace("3 of rat", "198 of rat"));
  await typeCommands(page, "next");
  const activity = await page.evaluateHandle(() => {
    const recorded = { storedLengths: [] as number[], redrawnIds: new Set<string | undefined>() };
    // eslint-disable-next-line @typescript-eslint/unbound-method -- It is called with its own receiver.
    const { add } = IDBObjectStore.prototype;
    IDBObjectStore.prototype.add = function (value: string, key) {
      recorded.storedLengths.push(value.length);
      return add.call(this, value, key);
    };
    new MutationObserver((records) => {
      for (const { target } of records) recorded.redrawnIds.add(target.parentElement?.closest("button")?.dataset.id);
    }).observe(document.querySelector(".turn-order")!, { subtree: true, childList: true, characterData: true });
    return recorded;
  });
  await typeCommands(page, "rat_150 2");
  await expect(getCreature(page, "rat_150")).toContainText("4/6 hp");
  expect(await activity.evaluate(({ redrawnIds }) => [...redrawnIds])).toEqual(["rat_150"]);
  expect(await activity.evaluate(({ storedLengths }) => storedLengths.map((length) => length < 1000))).toEqual([true]);
});
