import { clickButton, expect, expectAccessible, getEditor, getReport, getSummary, openRules, selectTab, test } from "./fixtures";

test("the page meets the automated WCAG checks in both color schemes", async ({ page }) => {
  await openRules(page);
  await expect(getSummary(page)).toHaveAttribute("aria-busy", "false");
  await expectAccessible(page);
  await clickButton(page, "Switch between light and dark");
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await page.getByRole("tab", { name: "Narration" }).press("ArrowRight");
  await expect(page.getByRole("tab", { name: "Simulation", selected: true })).toBeFocused();
  await expectAccessible(page);
});

test("an example and a ruleset open from the catalog", async ({ page }) => {
  await openRules(page);
  await clickButton(page, "Open");
  await page.getByRole("region", { name: "Examples" }).getByRole("button", { name: /Cairn/ }).click();
  await expect(getEditor(page)).toContainText("Cairn");
  await expect(getReport(page)).toContainText("Round 1");
  await clickButton(page, "Open");
  await page
    .getByRole("region", { name: "Read or fork a ruleset" })
    .getByRole("button", { name: /^Power in Numbers/ })
    .click();
  await expect(getEditor(page)).toContainText('ruleset "Power in Numbers"');
});

test("a phone shows one pane at a time, always with the win rate", async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await openRules(page);
  await selectTab(page, "Simulation");
  await expect(getReport(page)).toContainText("go to house");
  await expect(getEditor(page)).toBeHidden();
  for (const screen of ["Build", "Knobs", "Results", "Editor"]) {
    await clickButton(page.getByRole("navigation"), screen);
    await expect(page.getByTestId("win-rate")).toBeInViewport();
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  }
  await expect(getEditor(page)).toBeVisible();
});
