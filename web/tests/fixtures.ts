import { readFile } from "node:fs/promises";
import { gzipSync } from "node:zlib";
import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Locator, type Page } from "@playwright/test";

export { expect };

/** Fails a test after an uncaught exception, a policy violation or a request to another origin, in any of its pages. */
export const test = base.extend({
  context: async ({ context, baseURL }, use) => {
    const violations: string[] = [];
    context.on("weberror", (error) => violations.push(error.error().stack ?? error.error().message));
    context.on("console", (message) => {
      if (message.text().includes("Content Security Policy"))
        violations.push(`${JSON.stringify(message.location())} ${message.text()}`);
    });
    context.on("request", (request) => {
      if (new URL(request.url()).origin !== new URL(baseURL ?? "").origin) violations.push(request.url());
    });
    await use(context);
    expect(violations).toEqual([]);
  },
});

/** A fight that the heroes win when a d10 shows at most `chance`, so the exact win rate is `chance` × 10%. */
export const COIN_RULES = `ruleset "Coin"

/// The highest winning roll.
param chance = 3

kind Gambler {
  stat is_rolling = false
  turn {
    if is_rolling { if roll(d10) <= chance { end "heroes" } else { end "house" } }
  }
}

creature ana = Gambler { is_rolling: true }
creature dealer = Gambler { }

encounter "The wager" {
  side heroes: ana
  side house: dealer
}
`;

export function encodeLink(payload: string | Buffer): string {
  return `./#v1:${gzipSync(payload).toString("base64url")}`;
}

/** Returns a share link to `files`, of which the first is the main file. */
export function createLink(files: Record<string, string>, name = "Shared", seed = 1): string {
  return encodeLink(JSON.stringify({ name, seed, project: { files, main: Object.keys(files)[0] } }));
}

export async function openRules(page: Page, text = COIN_RULES): Promise<void> {
  await page.goto(createLink({ "main.hrd": text }));
  await page.getByRole("button", { name: "Dismiss" }).click();
}

export const getEditor = (page: Page) => page.locator(".cm-content");
export const getResults = (page: Page) => page.getByRole("region", { name: "Results" }).getByRole("tabpanel");
export const getReport = (page: Page) => page.locator(".report:visible");
export const getSummary = (page: Page) => page.getByRole("region", { name: "Win rate" });
export const selectTab = (page: Page, name: string) => page.getByRole("tab", { name, exact: true }).click();
export const clickButton = (scope: Page | Locator, name: string) =>
  scope.getByRole("button", { name, exact: true }).click();

export async function replaceEditorText(page: Page, text: string): Promise<void> {
  await getEditor(page).press("ControlOrMeta+a");
  // Typing over highlighted text makes Chromium's own editing code log a blocked inline style.
  await page.keyboard.press("Backspace");
  await page.keyboard.insertText(text);
}

export async function appendEditorText(page: Page, text: string): Promise<void> {
  await getEditor(page).press("ControlOrMeta+End");
  await page.keyboard.insertText(text);
}

export async function captureDownload(page: Page, buttonName: string): Promise<{ name: string; content: Buffer }> {
  const [download] = await Promise.all([page.waitForEvent("download"), clickButton(page, buttonName)]);
  return { name: download.suggestedFilename(), content: await readFile(await download.path()) };
}

export async function expectAccessible(page: Page): Promise<void> {
  const { violations } = await new AxeBuilder({ page })
    .options({ preload: false })
    .withTags(["wcag2a", "wcag2aa", "wcag21aa"])
    .setLegacyMode()
    .analyze();
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.html).join(" ")}`)).toEqual([]);
}
