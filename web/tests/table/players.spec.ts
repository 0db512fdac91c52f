import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { clickButton, expect, expectAccessible, test } from "../fixtures";
import { beginFight, getCreature, getStory, REPOSITORY, TABLET, typeCommands, YARD_RULES } from "./fixtures";

test.use(TABLET);

interface Recording {
  messages: unknown[];
  accessedApis: string[];
}

/** Opens the player window, which records each message that it receives and each other source that it accesses. */
async function openPlayerWindow(page: Page): Promise<Page> {
  await page.context().addInitScript(() => {
    if (!location.pathname.endsWith("player.html")) return;
    const recording: Recording = { messages: [], accessedApis: [] };
    const recordMessage = ({ data }: MessageEvent) => recording.messages.push(data);
    Object.assign(window, {
      recording,
      BroadcastChannel: class extends BroadcastChannel {
        constructor(name: string) {
          super(name);
          this.addEventListener("message", recordMessage);
        }
      },
    });
    addEventListener("message", recordMessage);
    for (const name of ["localStorage", "sessionStorage", "indexedDB", "caches", "Worker", "fetch"]) {
      Object.defineProperty(window, name, { get: () => void recording.accessedApis.push(name) });
    }
  });
  const [playerPage] = await Promise.all([page.context().waitForEvent("page"), clickButton(page, "Player screen")]);
  return playerPage;
}

const getRows = (playerPage: Page) => playerPage.getByRole("listitem");

test("no secret reaches the player window's messages or page", async ({ page }) => {
  await beginFight(page);
  const playerPage = await openPlayerWindow(page);
  await expect(getRows(playerPage)).toHaveText([/ana.*30\/30 hp/]);
  await typeCommands(page, "next");
  await expect(getRows(playerPage)).toHaveText([/ana/, /ogre.*unhurt/, /rat.*3 unhurt/]);
  await typeCommands(
    page,
    "ogre 4134",
    "rat_1 6",
    "rat_2 gain prone",
    "ana 4",
    'say "the butler did it"',
    "status ogre",
    "next",
  );
  await expect(getRows(playerPage)).toHaveText([/ana.*26\/30 hp/, /ogre\s*hurt/, /rat.*2 unhurt 1 down/]);
  await expect(getRows(playerPage).nth(1)).toHaveAttribute("aria-current", "true");

  const { messages, accessedApis } = await playerPage.evaluate(
    () => (window as unknown as { recording: Recording }).recording,
  );
  const secrets = /7351|3217|4134|9973|dragon|duke|butler|midnight|speed/i;
  expect(JSON.stringify(messages)).toContain("ogre");
  expect(JSON.stringify(messages)).not.toMatch(secrets);
  expect(await playerPage.locator("body").innerHTML()).not.toMatch(secrets);
  expect(await playerPage.title()).not.toMatch(secrets);
  expect(accessedApis).toEqual([]);
  expect(await playerPage.evaluate(() => window.opener === null)).toBe(true);

  await page.reload();
  await typeCommands(page, "ogre 3217");
  await expect(getRows(playerPage).nth(1)).toHaveText(/ogre.*down/);
});

test("the player window follows the map, and is accessible", async ({ page }) => {
  await beginFight(page, readFileSync(join(REPOSITORY, "examples/farmhouse.hrd"), "utf8"));
  const [playerPage] = await Promise.all([page.context().waitForEvent("page"), clickButton(page, "Player screen")]);
  await typeCommands(page, "next", "ana.at = square(6, 3)");
  await expect(playerPage.getByRole("img", { name: "ana, column 6, row 3" })).toBeVisible();
  await expectAccessible(playerPage);
  await clickButton(playerPage, "Switch between light and dark");
  await expectAccessible(playerPage);
});

test("markup in a name stays text in both windows", async ({ page }) => {
  const markup = "<img src=x onerror=alert(1)><b>Og</b>";
  await beginFight(
    page,
    YARD_RULES.replace("hp: 7351", `name: "${markup}", hp: 7351`).replace("Ambush at midnight", markup),
  );
  const playerPage = await openPlayerWindow(page);
  await typeCommands(page, "next", "ogre 1", "sim 10");
  await getCreature(page, "ogre").tap();
  await expect(page.getByRole("heading", { name: markup, exact: true })).toHaveCount(2);
  for (const locator of [
    getCreature(page, "ogre"),
    getStory(page),
    page.getByLabel("Response", { exact: true }),
    getRows(playerPage).nth(1),
  ]) {
    await expect(locator).toContainText(markup);
  }
  for (const window of [page, playerPage]) await expect(window.locator("img, b")).toHaveCount(0);
});
