import { readFileSync } from "node:fs";
import AxeBuilder from "@axe-core/playwright";
import type { Locator, Page } from "@playwright/test";
import { clickButton, expect, getSummary, openRules, selectTab, test } from "./fixtures";
import { expectMainText, typeValue } from "./forms";

const getDialog = (page: Page) => page.getByRole("dialog");
const getFight = (page: Page, title: string) => page.getByRole("region", { name: title, exact: true });

const HAND_WRITTEN_RULES = `use bestiary
use power_in_numbers // our favorite

set morale_dc = 12

creature ana = Fighter { level: 3 } // Ana's second character
creature mob = Horde from zombie { creatures: 4 }

encounter "The pit" {
  side heroes: ana
  side undead: mob, 1d4 of skeleton, 2 of ghoul // the ambush
}

test "the mob has hit points" { expect mob.hp > 0 }
`;

async function openBuild(page: Page, text: string): Promise<void> {
  await openRules(page, text);
  await selectTab(page, "Build");
}

async function addMonsters(opener: Locator, name: string, count: number, isHorde = false): Promise<void> {
  const dialog = getDialog(opener.page());
  await opener.click();
  await dialog.getByRole("searchbox").fill(name);
  await typeValue(dialog, "How many", String(count));
  await dialog.getByRole("checkbox", { name: "As one horde" }).setChecked(isHorde);
  await clickButton(dialog, `Add ${count} × ${name}`);
  await expect(dialog).toBeHidden();
}

test("an adventure is built from an empty file", async ({ page }) => {
  await openBuild(page, "");
  await clickButton(page, "Add heroes");
  await getDialog(page).getByRole("radio", { name: "Paladin" }).check();
  await getDialog(page).getByLabel("Level").fill("7");
  await clickButton(page, "Add paladin");
  await expect(getDialog(page).getByRole("status")).toHaveText("Party: Paladin");
  await getDialog(page).getByRole("radio", { name: "Wizard" }).check();
  await getDialog(page).getByLabel("Name").fill("Cleo");
  await clickButton(page, "Add wizard");
  await expect(getDialog(page).getByRole("status")).toHaveText("Party: Paladin, Cleo");
  await clickButton(page, "Done");
  await addMonsters(page.getByRole("button", { name: "Add monsters" }), "zombie", 12, true);
  await addMonsters(page.getByRole("button", { name: "Add a wave" }), "ghoul", 2);
  await clickButton(page, "Increase Round of wave 1");
  await addMonsters(page.getByRole("button", { name: "Add another fight" }), "wight", 1);
  await page.getByLabel("Rest after Fight 1").selectOption("Short rest");
  await typeValue(getFight(page, "Fight 2"), "Fight title", "The crypt");
  await expect(getFight(page, "The crypt")).toBeVisible();
  await expect(page.getByRole("region", { name: "Win rate" })).toContainText(/The adventure.*go to heroes/);
  expect((await new AxeBuilder({ page }).include(".build").analyze()).violations).toEqual([]);
  await expectMainText(
    page,
    `use dnd5e
use bestiary
use vs_the_horde

creature paladin = Paladin { level: 7 }
creature cleo = Wizard { name: "Cleo", level: 7 }
creature zombies = Horde from zombie { creatures: 12 }

encounter "Fight 1" {
  side heroes: paladin, cleo
  side monsters: zombies
  wave monsters in round 4: 2 of ghoul
}

encounter "The crypt" {
  side heroes: paladin, cleo
  side monsters: 1 of wight
}

adventure "The adventure" {
  fight("Fight 1")
  for hero in all(Hero) { hero.short_rest() }
  fight("The crypt")
}
`,
  );
});

test("a hand-written file keeps its comments and its code", async ({ page }) => {
  await openBuild(page, HAND_WRITTEN_RULES);
  await expect(page.getByText("count set in code: 1d4")).toBeVisible();
  await expect(page.getByText("rules written in code (1)")).toBeVisible();
  await page.getByLabel("Class of Ana").selectOption("Cleric");
  await clickButton(page, "Increase Level of Ana");
  await clickButton(page, "Remove Ghoul");
  await page.getByLabel("Horde ruleset").selectOption("Swarms and Followers");
  await expect(page.getByText("Removed settings of the previous horde rules: Morale DC.")).toBeVisible();
  await expectMainText(
    page,
    `use bestiary
// our favorite
use swarms_and_followers

creature ana = Cleric { level: 4 } // Ana's second character
creature mob = Swarm from zombie { creatures: 4 }

encounter "The pit" {
  side heroes: ana
  side undead: mob, 1d4 of skeleton // the ambush
}

test "the mob has hit points" { expect mob.hp > 0 }
`,
  );
});

test("markup in a title stays text, and a change that breaks the file is refused", async ({ page }) => {
  const title = '<img src=x> "{pit}"';
  await openBuild(page, HAND_WRITTEN_RULES.replace("creatures: 4", "creatures: 400"));
  await typeValue(page, "Fight title", title);
  await expect(getFight(page, title)).toBeVisible();
  await expect(page.locator(".build img")).toHaveCount(0);
  await page.getByLabel("Horde ruleset").selectOption("Swarms and Followers");
  await expect(page.getByRole("region", { name: "Horde rules" }).getByRole("alert")).toContainText("not 400");
  await expect(page.getByLabel("Horde ruleset")).toHaveValue("power_in_numbers");
});

test("the bestiary is filtered by type and challenge rating", async ({ page }) => {
  await openBuild(page, HAND_WRITTEN_RULES);
  await clickButton(page, "Add monsters");
  await getDialog(page).getByLabel("Type").selectOption("Undead");
  await getDialog(page).getByLabel("Challenge rating").selectOption("CR 1/4");
  await expect(getDialog(page).getByRole("radiogroup").locator("strong")).toHaveText(["Skeleton", "Zombie"]);
});

test("a pasted stat block becomes a roster file", async ({ page }) => {
  await openBuild(page, HAND_WRITTEN_RULES);
  await clickButton(page, "Add monsters");
  await clickButton(page, "Paste a stat block");
  const field = getDialog(page).getByRole("textbox", { name: "Stat block" });
  await field.fill("a shopping list");
  await expect(getDialog(page).getByRole("status")).toContainText("no 5e, Pathfinder or 3.5 stat block was found");
  await field.fill(readFileSync("../tests/import/fixtures/dnd5e_2014.txt", "utf8"));
  await expect(getDialog(page).getByRole("status")).toContainText("Not modeled:");
  await clickButton(page, "Import");
  await getDialog(page)
    .getByRole("button", { name: /^Add 1 ×/ })
    .click();
  await expect(getFight(page, "The pit").getByRole("listitem")).toHaveCount(4);
  await selectTab(page, "Editor");
  await expect(page.locator(".cm-content")).toContainText('load "imported.yaml" as imported');
});

const TWO_FIGHT_RULES = `use bestiary
use vs_the_horde

creature ana = Fighter { level: 3 }
creature bo = Cleric { level: 3 }
creature mob = Horde from zombie { creatures: 4 }

encounter "The pit" {
  side heroes: ana, bo
  side undead: 2 of ghoul
}

encounter "The crypt" {
  side heroes: ana, bo
  side undead: mob
}

adventure "The night" {
  fight("The pit")
  for hero in all(Hero) { hero.short_rest() }
  fight("The crypt")
}
`;

test("deleting a fight removes its horde, its rest and an adventure of one fight", async ({ page }) => {
  await openBuild(page, TWO_FIGHT_RULES);
  await clickButton(page, "Delete The crypt");
  await expect(getSummary(page)).toContainText(/The pit.*go to heroes/);
  await expect(page.getByRole("button", { name: "Delete The pit" })).toHaveCount(0);
  await expectMainText(
    page,
    `use bestiary
use vs_the_horde

creature ana = Fighter { level: 3 }
creature bo = Cleric { level: 3 }

encounter "The pit" {
  side heroes: ana, bo
  side undead: 2 of ghoul
}
`,
  );
  await clickButton(page, "Undo");
  await expectMainText(page, TWO_FIGHT_RULES);
});

test("removing a hero removes it from every fight, and then its entry", async ({ page }) => {
  await openBuild(page, TWO_FIGHT_RULES);
  await clickButton(page, "Remove Ana");
  await expectMainText(page, TWO_FIGHT_RULES.replace(/creature ana .*\n/, "").replaceAll("ana, bo", "bo"));
});

test("a Pathfinder fight takes a ready-made hero and a Pathfinder stat block, and no 5e content", async ({ page }) => {
  await openBuild(page, "use pathfinder\n");
  await clickButton(page, "Add heroes");
  await expect(getDialog(page).getByRole("radio")).toHaveCount(0);
  await getDialog(page).getByRole("button", { name: /^Add / }).click();
  await expect(getDialog(page).getByRole("status")).not.toContainText("nobody");
  await clickButton(page, "Done");
  await clickButton(page, "Add monsters");
  await clickButton(page, "Paste a stat block");
  const field = getDialog(page).getByRole("textbox", { name: "Stat block" });
  await field.fill(readFileSync("../tests/import/fixtures/dnd5e_2014.txt", "utf8"));
  await clickButton(page, "Import");
  await expect(getDialog(page)).toContainText("this stat block is for dnd5e, and the file uses pathfinder");
  await field.fill(readFileSync("../tests/import/fixtures/pathfinder.txt", "utf8"));
  await clickButton(page, "Import");
  await getDialog(page)
    .getByRole("button", { name: /^Add \d+ ×/ })
    .click();
  await expect(getSummary(page)).toContainText("go to heroes");
  await selectTab(page, "Editor");
  await expect(page.locator(".cm-content")).not.toContainText(/dnd5e|bestiary/);
});
