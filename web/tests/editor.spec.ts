import { strFromU8, unzipSync, zipSync } from "fflate";
import type { Page } from "@playwright/test";
import {
  appendEditorText,
  captureDownload,
  clickButton,
  COIN_RULES,
  createLink,
  expect,
  getEditor,
  openRules,
  replaceEditorText,
  selectTab,
  test,
} from "./fixtures";

async function openFile(page: Page, name: string, content: Uint8Array): Promise<void> {
  await clickButton(page, "Open");
  await page.locator("input[type=file]").setInputFiles({ name, mimeType: "", buffer: Buffer.from(content) });
}

test("the editor completes, describes, locates and formats", async ({ page }) => {
  await openRules(page);
  await appendEditorText(page, "param   doubled =   2 * ");
  await page.keyboard.type("chan");
  await page.getByRole("option", { name: /^chance/ }).click();
  await clickButton(page, "Format");
  await expect.poll(() => getEditor(page).innerText()).toContain("param doubled = 2 * chance");

  await page.locator(".cm-line", { hasText: "param chance" }).hover({ position: { x: 75, y: 10 } });
  await expect(page.locator(".cm-hover-text")).toContainText("The highest winning roll.");

  await page.locator(".cm-line", { hasText: "param doubled" }).click();
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("F12");
  await expect(page.locator(".cm-activeLine")).toHaveText("param chance = 3");
});

test("a definition in a bundled ruleset opens read-only", async ({ page }) => {
  await openRules(page, "use basics\nkind Rat extends Body");
  await appendEditorText(page, " { }");
  for (let count = 0; count < 6; count++) await page.keyboard.press("ArrowLeft");
  await clickButton(page, "Go to definition");
  await expect(page.getByRole("button", { name: /basics.*read-only/ })).toBeVisible();
  await expect(page.locator(".cm-activeLine")).toContainText("kind Body");
});

test("several files are created, downloaded as an archive and opened again", async ({ page }) => {
  await openRules(page, `use "extra.hrd"\n${COIN_RULES.replace('ruleset "Coin"', "")}set chance = bonus\n`);
  await clickButton(page, "Files…");
  await page.getByLabel("Name of the new file").fill("extra");
  await clickButton(page, "Create file");
  await replaceEditorText(page, "param bonus = 9\n");
  await expect(page.getByTestId("win-rate")).toHaveText("90%");

  await clickButton(page, "Files…");
  const archive = await captureDownload(page, "Download all");
  expect(strFromU8(unzipSync(archive.content)["extra.hrd"]!)).toBe("param bonus = 9\n");
  await clickButton(page, "Close");
  await replaceEditorText(page, "param bonus = 1\n");
  await expect(page.getByTestId("win-rate")).toHaveText("10%");
  await openFile(page, archive.name, archive.content);
  await expect(page.getByTestId("win-rate")).toHaveText("90%");
});

test("a dropped file, and one saved as UTF-16 with CRLF, open like clean ones", async ({ page }) => {
  await openRules(page);
  const dataTransfer = await page.evaluateHandle(
    (text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], "dropped.hrd"));
      return transfer;
    },
    COIN_RULES.replace("chance = 3", "chance = 6"),
  );
  await page.dispatchEvent("main", "drop", { dataTransfer });
  await expect(page.getByTestId("win-rate")).toHaveText("60%");

  const windowsText = `\uFEFF${COIN_RULES.replace("chance = 3", "chance = 2").replaceAll("\n", "\r\n")}`;
  await openFile(page, "notepad.hrd", Buffer.from(windowsText, "utf16le"));
  await expect(page.getByTestId("win-rate")).toHaveText("20%");
});

test("an invalid file is refused with its cause, and the work is unchanged", async ({ page }) => {
  await openRules(page);
  const archive = zipSync({ "main.hrd": Buffer.from(COIN_RULES) });
  const cases: [string, Uint8Array, string][] = [
    ["map.png", Buffer.from("\x89PNG"), "“map.png” is not a rules file"],
    ["binary.hrd", Buffer.from([80, 75, 0, 0]), "is not a text file"],
    ["huge.hrd", Buffer.alloc(4 * 1024 * 1024 + 1, " "), "exceeds the limit of 4 MiB"],
    ["bomb.zip", zipSync({ "main.hrd": new Uint8Array(20_000_000) }, { level: 1 }), "limit of 256 files and 8 MiB"],
    ["truncated.zip", archive.subarray(0, 100), "damaged ZIP archive"],
    ["escape.zip", zipSync({ "../main.hrd": Buffer.from(COIN_RULES) }), "“../main.hrd” is not a rules file"],
  ];
  for (const [name, content, message] of cases) {
    await openFile(page, name, content);
    await expect(page.getByRole("alert")).toContainText(message);
    await clickButton(page, "Dismiss");
  }
  await openFile(page, "notes.pdf", Buffer.from("%PDF"));
  expect((await captureDownload(page, "Download my work")).content.toString()).toBe(COIN_RULES);
});

test("a rules file that the main file does not use has diagnostics of its own", async ({ page }) => {
  await page.goto(createLink({ "main.hrd": COIN_RULES, "draft.hrd": "param size = 3\nparam twice = sise * 2\n" }));
  await selectTab(page, "Editor");
  await expect(page.getByText("No problems")).toBeVisible();
  await clickButton(page, "draft.hrd");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("sise");
  await expect(page.getByText("main.hrd does not use this file")).toBeVisible();
  await expect(page.getByTestId("win-rate")).toHaveText("30%");
  await replaceEditorText(page, "rule size = 3\n");
  await expect(page.getByText("No problems")).toBeVisible();
});
