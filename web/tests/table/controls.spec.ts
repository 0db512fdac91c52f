import { readFileSync } from "node:fs";
import { join } from "node:path";
import { appendEditorText, clickButton, expect, expectAccessible, selectTab, test } from "../fixtures";
import {
  beginFight,
  getControls,
  getCreature,
  getProgress,
  getStory,
  REPOSITORY,
  TABLET,
  typeCommands,
  waitUntilIdle,
  YARD_RULES,
} from "./fixtures";

test.use(TABLET);

test("damage takes two taps and a number, and undo and redo reverse it", async ({ page }) => {
  await beginFight(page);
  await getCreature(page, "ogre").tap();
  for (const name of ["5", "1", "Damage"]) await getControls(page).getByRole("button", { name, exact: true }).tap();
  await expect(getCreature(page, "ogre")).toContainText("7300/7351 hp");
  await expect(getCreature(page, "ogre")).toHaveAttribute("aria-pressed", "false");
  await page.getByRole("button", { name: /^Undo/ }).tap();
  await expect(getCreature(page, "ogre")).toContainText("7351/7351 hp");
  await expect(getStory(page)).not.toContainText("7300");
  await page.getByRole("button", { name: /^Redo/ }).tap();
  await expect(getStory(page)).toContainText("7351 → 7300 hp");
  await getCreature(page, "ogre").tap();
  await page.keyboard.type("9");
  await clickButton(page, "Heal");
  await expect(getCreature(page, "ogre")).toContainText("7309/7351 hp");
});

test("several targets take one command, and a group takes one turn", async ({ page }) => {
  await beginFight(page);
  await clickButton(page, "Start the fight");
  await clickButton(page, "Select several");
  await getCreature(page, "rat_1").tap();
  await getCreature(page, "rat_3").tap();
  await page.keyboard.type("4\n");
  await expect(page.locator(".compact .pool-figures")).toHaveText(["2/6 hp", "6/6 hp", "2/6 hp"]);
  await clickButton(page, "Select all: rat");
  await clickButton(page, "Condition");
  await page.getByLabel("Lasts for").fill("2");
  await clickButton(page, "prone");
  await expect(page.locator(".compact .badge")).toHaveText(Array(3).fill("prone (2 rounds)"));
  await page.getByRole("button", { name: /^Undo/ }).tap();
  await expect(page.locator(".compact .badge")).toHaveCount(0);
  for (let turn = 0; turn < 3; turn++) await clickButton(page, "Next turn");
  await expect(getProgress(page)).toHaveText("round 2");
  await expect(getCreature(page, "ana")).toHaveAttribute("aria-current", "true");
  await typeCommands(page, "rat_1, rat_3 2");
  await expect(page.locator(".compact .pool-figures")).toHaveText(["6/6 hp"]);
  await clickButton(page, "Show 2 out of the fight");
  await expect(page.locator(".compact .pool-figures")).toHaveText(["out", "6/6 hp", "out"]);
});

test("an action asks for typed dice, rejects an impossible total and can be called off", async ({ page }) => {
  await beginFight(page);
  await typeCommands(page, "next");
  await clickButton(page, "Fight");
  await clickButton(page.getByRole("region", { name: "Typed dice" }), "heroes");
  await page.keyboard.press("Escape");
  const strikeOgre = () => clickButton(page.getByRole("region", { name: "As the target of ana" }), "strike");
  const dialog = page.getByRole("dialog", { name: "Roll the dice" });
  await getCreature(page, "ogre").tap();
  await strikeOgre();
  await clickButton(dialog, "Close");
  await expect(page.getByLabel("Response", { exact: true })).toContainText("nothing has changed");

  await strikeOgre();
  await expect(dialog).toContainText("d20+5, total");
  await page.keyboard.type("26\n");
  await expect(dialog.getByRole("alert")).toContainText("26");
  await expectAccessible(page);
  await page.keyboard.type("12\n");
  await expect(dialog).toContainText("d8+2, total");
  await clickButton(dialog, "7");
  await clickButton(dialog, "Add modifier");
  await expect(getCreature(page, "ogre")).toContainText("7342/7351 hp");
});

test("the chance of winning follows the fight", async ({ page }) => {
  await beginFight(page);
  const meter = page.getByRole("region", { name: "Chance of winning" });
  await expect(meter).toHaveText("heroes win <1%");
  await typeCommands(page, "remove ogre, rat_1, rat_2", "ana.hp.max = 30000", "dragon.hp = 1");
  await expect(meter).toHaveText("heroes win >99%");
});

test("creatures join, edited rules are taken up, and the party goes on with its wounds", async ({ page }) => {
  await beginFight(page);
  await typeCommands(page, "next", "ana 12");
  await clickButton(page, "Fight");
  await page.getByLabel("Count", { exact: true }).fill("2");
  await page.getByLabel("Creature", { exact: true }).fill("rat");
  await clickButton(page, "Add");
  await expect(getCreature(page, "rat_5")).toContainText("6/6 hp");

  await clickButton(page, "Rules");
  await selectTab(page, "Editor");
  await appendEditorText(page, "condition dazzled\n");
  await clickButton(page, "Play");
  await clickButton(page, "Fight");
  await clickButton(page, "Take up edited rules");
  await typeCommands(page, "ogre gain dazzled");
  await expect(getCreature(page, "ogre")).toContainText("dazzled");

  await clickButton(page, "Fight");
  await page.getByLabel("Next encounter").selectOption({ value: '"The cellar"' });
  await clickButton(page, "Go on");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("The cellar");
  await page.reload();
  await expect(page.locator(".creature .pool-figures")).toHaveText(["18/30 hp", "6/6 hp", "6/6 hp"]);
});

test("a figure moves by dragging, by tapping and by keyboard", async ({ page }) => {
  await beginFight(page, readFileSync(join(REPOSITORY, "examples/farmhouse.hrd"), "utf8"));
  const getFigure = (column: number, row: number) =>
    page.getByRole("button", { name: `ana, column ${column}, row ${row}` });
  const map = page.locator(".battle-map");
  const size = (await map.boundingBox())!.width / 11;
  const getPosition = (column: number, row: number) => ({ x: (column - 0.5) * size, y: (row - 0.5) * size });
  await getFigure(5, 3).dragTo(map, { targetPosition: getPosition(6, 3) });
  await getFigure(6, 3).tap();
  await map.tap({ position: getPosition(2, 2) });
  await getFigure(2, 2).press("ArrowDown");
  await expect(getFigure(2, 3)).toBeVisible();
  await typeCommands(page, "ana.at");
  await expect(page.getByLabel("Response", { exact: true })).toHaveText("square(2, 3)");
  await expectAccessible(page);
});

test("the command line completes names, reports errors and shows reports", async ({ page }) => {
  await beginFight(page);
  const commandLine = page.getByLabel("Command", { exact: true });
  await commandLine.fill("ogre take");
  await clickButton(page, "take_damage");
  await expect(commandLine).toHaveValue("ogre take_damage ");
  await typeCommands(page, "troll 5");
  await expect(page.getByLabel("Response", { exact: true })).toContainText("troll is not a command");
  await expect(commandLine).toHaveValue("troll 5");
  await typeCommands(page, "odds roll(d4) >= 4");
  await expect(page.getByLabel("Response", { exact: true })).toContainText("25");
});

test("a long command can be stopped, and the next one starts from the saved state", async ({ page }) => {
  await beginFight(page);
  await typeCommands(page, "next", "ogre 1");
  await page.getByLabel("Command", { exact: true }).fill("sim 1000000000");
  await page.keyboard.press("Enter");
  await clickButton(page, "Working… Stop");
  await waitUntilIdle(page);
  await typeCommands(page, "ogre 2");
  await expect(getCreature(page, "ogre")).toContainText("7348/7351 hp");
});

test("the screen is accessible in both color schemes, and fits a phone", async ({ page }) => {
  await beginFight(page, YARD_RULES);
  await typeCommands(page, "next", "rat_1 6", "ogre gain prone");
  await getCreature(page, "ogre").tap();
  await expect(getControls(page)).toContainText("Remove from the fight");
  await expectAccessible(page);
  await page.emulateMedia({ colorScheme: "dark" });
  await expectAccessible(page);
  await page.setViewportSize({ width: 390, height: 844 });
  await expect(page.getByRole("button", { name: "Damage" })).toBeInViewport({ ratio: 1 });
  await expect(page.getByRole("button", { name: "Next turn" })).toBeInViewport({ ratio: 1 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  await clickButton(page, "Fight");
  await expectAccessible(page);
  await clickButton(page, "New or saved fight…");
  await expect(page.getByRole("region", { name: "Saved fights" })).toContainText("round 1");
  await expectAccessible(page);
});

test("a question about each creature is one list, with the rules' own choice selected", async ({ page }) => {
  const shout =
    'action shout() { for foe in foes(Fighter) { if ask("Is {foe} in earshot?", foe.hp < 10) { foe.take_damage(1) } } }';
  await beginFight(page, YARD_RULES.replace("turn {", `${shout}\n  turn {`));
  await typeCommands(page, "next");
  await clickButton(page, "shout");
  await expect(page.getByRole("checkbox", { checked: true })).toHaveCount(3);
  await page.getByRole("checkbox", { name: "rat 2" }).uncheck();
  await clickButton(page, "OK");
  await expect(page.locator(".creature .pool-figures")).toHaveText([
    "30/30 hp",
    "7351/7351 hp",
    "5/6 hp",
    "6/6 hp",
    "5/6 hp",
  ]);
});
