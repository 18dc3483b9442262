// Environments, the plan view, deploying and pasting, on the project in `shop`. Run the repository's `scripts/package` first.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import type { Locator } from "playwright-core";
import { Workbench } from "./workbench";

function prepare(home: string): void {
  const cwd = `${home}/examples/shop`;
  cpSync("test/shop", cwd, { recursive: true });
  const git = (...args: string[]): unknown => execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], { cwd });
  git("init", "--quiet");
  git("add", ".");
  git("commit", "--quiet", "--message", "Start");
  // A stand-in for the Azure CLI, which notes its arguments and the template that they name.
  mkdirSync(`${home}/bin`);
  const az = `#!/bin/sh\n{ echo "$@"; for it; do [ ! -f "$it" ] || cat "$it"; done; } >${home}/examples/az.txt\n`;
  writeFileSync(`${home}/bin/az`, az, { mode: 0o755 });
}

const settings = {
  "git.enabled": false,
  "terminal.integrated.gpuAcceleration": "off",
  "terminal.integrated.profiles.linux": { sh: { path: "/bin/sh", env: { PATH: "${env:HOME}/bin:/usr/bin:/bin" } } },
  "terminal.integrated.defaultProfile.linux": "sh",
};

describe("a project with two environments", () => {
  let code: Workbench;
  before(async () => (code = await Workbench.start({ name: "environments", trusted: true, settings, prepare })));
  after(() => code.stop());

  const status = (text: string): Promise<void> => code.page.locator("#tricep\\.tricep\\.environment", { hasText: text }).waitFor();
  const row = (text: string | RegExp): Locator => code.page.locator(".part.sidebar .monaco-list-row", { hasText: text }).first();
  const message = (text: string | RegExp): Promise<void> => code.page.locator(".part.sidebar .message", { hasText: text }).waitFor();
  const line = (text: string | RegExp): Locator => code.page.locator(".view-line", { hasText: text }).first();
  const box = (text: string): Locator => code.graph.locator(".box", { hasText: text });
  const typeInWorkload = async (text: string): Promise<void> => {
    await code.open("shop/prod.bicepparam", "using");
    await code.goTo(...code.place("shop/prod.bicepparam", "'shop"));
    await code.page.keyboard.type(text);
  };

  test("pick one, see a name, break it, see the finding and mend it, all from the keyboard", async () => {
    await code.open("shop/main.bicep", "A web shop");
    await status("Select environment");
    await code.choose("Tricep: Select Environment", "prod");
    await status("prod");
    await line("kv-shop-prod").waitFor();
    await code.problems(0, 0);

    await typeInWorkload("-of-many-colours");
    await code.editor.locator(".squiggly-warning").first().waitFor();
    await code.open("shop/main.bicep", "A web shop");
    await code.editor.locator(".squiggly-warning").first().waitFor();
    await code.goTo(...code.place("shop/main.bicep", "name: 'kv"));
    await code.hover(/has 28 characters/);
    await code.page.keyboard.press("Escape");

    await typeInWorkload("");
    for (let left = "-of-many-colours".length; left > 0; left--) await code.page.keyboard.press("Delete");
    await code.problems(0, 0);
    await code.page.keyboard.press("Control+S");
    await code.open("shop/main.bicep", "A web shop");
    await line("kv-shop-prod").waitFor();
  });

  test("the choice holds in a module, and across a reload", async () => {
    await code.open("shop/site.bicep", "One region");
    await code.reload();
    await status("prod");
  });

  test("the plan view opens a body and jumps to the source", async () => {
    const { keyboard } = code.page;
    await code.command("Tricep: Show Plan");
    await message("6 resources");
    await row("kv-shop-prod").waitFor();
    for (let steps = 0; steps < 2; steps++) await code.command("Increase Current View Size");
    await code.until(async (): Promise<boolean> => {
      await keyboard.press("ArrowDown");
      return /\bfocused\b/.test((await row("kv-shop-prod").getAttribute("class")) ?? "");
    });
    await keyboard.press("Enter");
    await code.page.locator(".editor-group-container").nth(1).locator(".view-line", { hasText: /location:\s'westeurope'/ }).waitFor();
    await keyboard.press("F12");
    const [declared] = code.place("shop/main.bicep", "resource vault");
    await code.page.locator("#status\\.editor\\.selection", { hasText: `Ln ${declared},` }).waitFor();
    await code.problems(0, 0);
  });

  test("it follows edits, shows the changes since HEAD, and says when it is out of date", async () => {
    await code.command("Tricep: Compare with HEAD");
    await code.goTo(...code.place("shop/main.bicep", "name: 'standard"));
    await code.page.keyboard.press("Control+Backspace");
    await code.page.keyboard.insertText("premium");
    await row(/standard.*premium/).waitFor();
    await code.page.locator(".editor-group-container").nth(1).locator(".view-line", { hasText: "premium" }).waitFor();
    await code.goTo(1, 1);
    await code.page.keyboard.type("]");
    await message(/Out of date: main.bicep/);
    await row("kv-shop-prod").waitFor();
    await code.page.keyboard.press("Backspace");
    await message("1 change");
    await code.command("View: Close Editors in Other Groups");
    await code.goTo(...code.place("shop/main.bicep", "resource vault"));
    await code.screenshot("plan", 260);
    await code.command("View: Toggle Primary Side Bar Visibility");
  });

  test("the graph has the instances, with findings and changes", async () => {
    await code.command("Tricep: Show Deployment Graph");
    await box("app-shop-eastus").waitFor();
    await box("kv-shop-prod").getByText("changed").waitFor();
    await code.screenshot("graph", 660);
    await typeInWorkload("<b>");
    await box("kv-shop<b>-prod").getByText("1 finding").waitFor();
    await code.command("File: Revert File");
    await code.open("shop/main.bicep", "A web shop");
    await code.choose("Tricep: Select Environment", "dev");
    await box("kv-shop-dev").waitFor();
    assert.equal(await box("logs").count(), 0);
    await code.graph.getByTitle("Show what is not deployed").click();
    await box("logs").getByText("not deployed").waitFor();
    await code.command("View: Focus First Editor Group");
    await code.command("View: Close Editors in Other Groups");
  });

  test("what-if is typed into a terminal, and runs only on Enter", async () => {
    const { page } = code;
    await code.choose("Tricep: Run What-If in a Terminal", "Save and continue");
    await page.locator(".quick-input-message", { hasText: /resource group/i }).waitFor();
    await page.keyboard.type("rg-shop\n");
    await page.locator(".xterm-rows", { hasText: /az\sdeployment\sgroup\swhat-if/ }).waitFor();
    await page.waitForTimeout(1000);
    assert.ok(!existsSync(`${code.folder}/az.txt`));
    await page.keyboard.press("Enter");
    await code.saved("az.txt", "--resource-group rg-shop");
    await code.saved("az.txt", '"premium"');
    await code.command("View: Toggle Panel Visibility");
  });

  test("deploy is typed into a terminal too", async () => {
    const { page } = code;
    await code.command("Tricep: Deploy in a Terminal");
    await page.locator(".quick-input-message", { hasText: /resource group/i }).waitFor();
    await page.keyboard.press("Control+A");
    await page.keyboard.type("rg-live\n");
    await page.locator(".xterm-rows", { hasText: /az\sdeployment\sgroup\screate/ }).waitFor();
    await page.keyboard.press("Enter");
    await code.saved("az.txt", "group create --resource-group rg-live");
    await code.command("View: Toggle Panel Visibility");
  });

  test("JSON is pasted as Bicep, and the command says why it cannot be", async () => {
    const { page } = code;
    const copy = (text: string): Promise<void> => page.evaluate((it: string) => navigator.clipboard.writeText(it), text);
    writeFileSync(`${code.folder}/pasted.bicep`, "param unused string\n");
    await code.open("pasted.bicep", "param unused");
    // The warning shows that the server has started.
    await code.editor.locator(".squiggly-warning").first().waitFor();
    await code.goTo(2, 1);
    await copy(JSON.stringify({ type: "Microsoft.Network/dnsZones", apiVersion: "2018-05-01", name: "example.com", location: "global" }));
    await page.keyboard.press("Control+V");
    await line(/resource\s\w+\s'Microsoft.Network\/dnsZones@2018-05-01'/).waitFor();
    await code.goTo(4, 21);
    await page.keyboard.insertText("\ntags: ");
    await copy('{"owner": "shop"}');
    await page.keyboard.press("Control+V");
    await line(/^\s{4}owner:\s'shop'/).waitFor();
    await page.locator("#status\\.editor\\.selection", { hasText: /Ln 7, Col 4\s*$/ }).waitFor();
    await page.locator(".post-edit-widget").waitFor();
    await page.keyboard.press("Control+End");
    await page.keyboard.insertText("\noutput tags object = ");
    await copy('{"price": "$1"}');
    await code.command("Tricep: Paste JSON as Bicep");
    await line(/^\s{2}price:\s'\$1'/).waitFor();
    await copy("words");
    await code.command("Tricep: Paste JSON as Bicep");
    await page.locator(".notification-toast", { hasText: "holds no JSON" }).waitFor();
  });
});
