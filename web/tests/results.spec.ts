import {
  appendEditorText,
  captureDownload,
  clickButton,
  COIN_RULES,
  createLink,
  expect,
  getEditor,
  getReport,
  getResults,
  getSummary,
  openRules,
  replaceEditorText,
  selectTab,
  test,
} from "./fixtures";
import { expectMainText, typeValue } from "./forms";

test("the first visit narrates and simulates the ghoul fight, and a click replays the worst trial", async ({
  page,
}) => {
  await page.goto("./");
  await expect(getEditor(page)).toContainText("Hungry ghouls");
  await expect(getReport(page)).toContainText("The stench of the nest rolls over the party.");
  await expect(getSummary(page)).toContainText(/\d+% go to heroes/);
  await clickButton(page, "Replay the worst fight");
  await expect(getResults(page)).toContainText("The worst fight");
  await expect(getReport(page)).toContainText("horde wins");
  await clickButton(page, "Replay the best fight");
  await expect(getReport(page)).toContainText("heroes win");
});

test("an edit changes the win rate relative to the pinned baseline", async ({ page }) => {
  await openRules(page);
  await expect(page.getByTestId("win-rate")).toHaveText("30%");
  await replaceEditorText(page, COIN_RULES.replace("chance = 3", "chance = 8"));
  await expect(getSummary(page)).toContainText("+50 pts from 30%");
  await page.reload();
  await page.getByRole("button", { name: "+50 pts from 30%" }).click();
  await expect(getReport(page)).toContainText(/\+(49|50)\.\d/);
  await clickButton(page, "Pin as baseline");
  await expect(getResults(page)).toContainText("Nothing has changed");
  await replaceEditorText(page, COIN_RULES.replace("chance = 3", "chance = 6"));
  await expect(getSummary(page)).toContainText("−20 pts from 80%");
});

test("a broken file keeps the last result, marked as stale, beside its diagnostics", async ({ page }) => {
  await openRules(page);
  await expect(page.getByTestId("win-rate")).toHaveText("30%");
  await expect(getReport(page)).toContainText("Round 1");
  await appendEditorText(page, "param broken = chanse\n");
  await expect(getResults(page).getByRole("list", { name: "Problems" })).toContainText("chanse");
  await expect(getResults(page)).toContainText("Stale");
  await expect(getReport(page)).toContainText("Round 1");
  await expect(getSummary(page)).toContainText(/30% go to heroes\s*Stale/);
  await expect(page.locator(".cm-lintRange-error")).toHaveText("chanse");
  await clickButton(page, "Undo");
  await expect(page.getByText("Stale", { exact: true })).toHaveCount(0);
});

test("a simulation takes measures and a trial count, and an invalid measure leaves the win rate", async ({ page }) => {
  await openRules(page);
  await selectTab(page, "Simulation");
  await getResults(page).getByRole("combobox", { name: "Fights" }).selectOption("1,000");
  await page.getByLabel("Also measure").selectOption("Ana: out at the end");
  await expect(getReport(page)).toContainText("1,000 fights");
  await expect(getReport(page).getByRole("row", { name: /ana\.out/ })).toBeVisible();
  await page.getByLabel("Also measure").selectOption("A formula…");
  await typeValue(page, "Formula", "rond");
  await expect(getResults(page).getByRole("list", { name: "Problems" })).toContainText("rond");
  await expect(getSummary(page)).not.toContainText("Stale");
  await clickButton(page, "Remove rond");
  await expect(page.getByText("Stale", { exact: true })).toHaveCount(0);
});

test("Tune matches another file, and tunes a formula", async ({ page }) => {
  await page.goto(createLink({ "main.hrd": COIN_RULES, "book.hrd": COIN_RULES.replace("chance = 3", "chance = 6") }));
  await selectTab(page, "Tune");
  const getMenu = (name: string) => getResults(page).getByRole("combobox", { name, exact: true });
  await page.getByLabel("Values").fill("1 to 9");
  await page.getByText("More options").click();
  await getMenu("Target").selectOption("Same as book.hrd");
  await clickButton(page, "Find the value");
  await expect(getReport(page)).toContainText(/In book.hrd, (59|60)\.\d% of fights go to heroes/);
  await expect(page.getByRole("button", { name: "Set chance to 6" })).toBeVisible();

  await getMenu("Target").selectOption("A figure that I choose");
  await getMenu("Judge by").selectOption("A formula…");
  await typeValue(page, "Formula", 'outcome == "house"');
  await typeValue(page, "Chance or average", "20%");
  await clickButton(page, "Find the value");
  await expect(page.getByRole("button", { name: "Set chance to 8" })).toBeVisible();

  await getMenu("Fights").selectOption("10,000,000");
  await clickButton(page, "Find the value");
  await expect(page.getByRole("progressbar")).toBeVisible();
  await clickButton(page, "Stop");
  await expect(page.getByRole("progressbar")).toBeHidden();
});

test("Tune varies a count that the rules give as a number, and writes the best", async ({ page }) => {
  // The house wins if any of its dealers rolls a 1 on a d4, so the heroes win 0.75 ^ 3 = 42% of fights against three.
  const text = `kind Dealer { turn { if round == 1 and roll(d4) == 1 { end "house" } } }
kind Gambler { turn { if round == 2 { end "heroes" } } }
creature ana = Gambler { }
creature dealer = Dealer { }
encounter "The wager" { side heroes: ana; side house: 1 of dealer }
`;
  await openRules(page, text);
  await selectTab(page, "Tune");
  await expect(page.getByRole("combobox", { name: "Vary", exact: true })).toContainText("Dealer: count (1)");
  await page.getByLabel("Target chance").fill("42");
  await clickButton(page, "Find the value");
  await clickButton(page, "Set dealer_count to 3");
  await expect(page.getByTestId("win-rate")).toHaveText(/^4[23]%$/);
  await expectMainText(page, text.replace("1 of", "3 of"));
});

test("each result screen shows its report", async ({ page }) => {
  const tests = 'test "holds" { expect chance == 3 }\ntest "does not hold" { expect chance == 4 }\n';
  await openRules(page, COIN_RULES + tests);

  await selectTab(page, "Simulation");
  await expect(getSummary(page)).toHaveAttribute("aria-busy", "false");
  await getReport(page).locator("button[data-trial]").last().click();
  await expect(getReport(page)).toContainText("house wins");

  await selectTab(page, "Tune");
  await page.getByLabel("Values").fill("1 to 9");
  await clickButton(page, "Find the value");
  await expect(getReport(page)).toContainText("chance = 7 comes nearest to 70%");
  await clickButton(page, "Set chance to 7");
  await expect(getEditor(page)).toContainText("param chance = 7");
  await clickButton(page, "Undo");

  await selectTab(page, "Sensitivity");
  await expect(getReport(page)).toContainText("3 → 4");

  await selectTab(page, "Odds");
  await page.getByLabel("Dice, or anything").fill("roll(d8) <= chance");
  await expect(getReport(page)).toContainText("37.5");
  await page.getByLabel("Dice, or anything").fill("d100");
  await expect(getReport(page)).toContainText("The rows gather 100 values");
  await page.getByLabel("Every value").check();
  await expect(getReport(page).locator("tbody tr")).toHaveCount(100);

  await selectTab(page, "Tests");
  await expect(getReport(page)).toContainText("1 passed");
  await expect(getReport(page)).toContainText("1 failed");

  await selectTab(page, "Handout");
  await expect(getReport(page)).toContainText("The highest winning roll.");
  const handout = await captureDownload(page, "Markdown");
  expect(handout.name).toBe("main.md");
  expect(handout.content.toString()).toContain("# Coin");
});
