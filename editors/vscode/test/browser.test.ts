// The packaged extension in a real VS Code. Run the repository's `scripts/package` first.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { type Registry, startRegistry } from "./registry";
import { Workbench } from "./workbench";

/** Whether `scripts/package` was given a source for them. */
const HAS_DESCRIPTIONS = Boolean(process.env.TRICEP_TYPES);

describe("a trusted workspace", () => {
  let code: Workbench;
  before(async () => (code = await Workbench.start({ name: "trusted", trusted: true })));
  after(() => code.stop());

  test("an open enum suggests values and accepts others", async () => {
    const { page } = code;
    await code.open("open-enums/main.bicep", "Open enums");
    await page.locator(".detected-link").first().waitFor();
    await code.command("View: New Editor Group Below");
    await code.open("open-enums/vm.bicep", "A module that");
    await code.command("View: Focus First Editor Group");
    await code.goTo(...code.place("open-enums/main.bicep", "size: "));
    await page.keyboard.press("Shift+End");
    await page.keyboard.press("Delete");
    await page.keyboard.type("'");
    await page.keyboard.press("Escape");
    await code.suggest("'large'");
    const rows = page.locator(".suggest-widget .monaco-list-row .label-name");
    assert.deepEqual(await rows.allInnerTexts(), ["'small'", "'medium'", "'large'"]);
    await code.screenshot("open-enums", 594);
    await page.keyboard.type("smaller'");
    await page.keyboard.press("Escape");
    await code.command("View: Close Editors in Other Groups");
    await code.editor.locator(".view-line", { hasText: /size:\s'smaller'$/ }).waitFor();
    await code.problems(0, 0);
  });

  test("a closed list is overridden in three steps, or opened", async () => {
    const { page } = code;
    const [line] = code.place("open-enums/main.bicep", "#disable-next-line");
    await code.goTo(line, 1);
    await page.keyboard.press("Control+Shift+K");
    await code.problems(1, 0);
    await code.goTo(line, 12);
    await code.quickFix("Override");
    await code.problems(0, 1);
    await code.goTo(line + 1, 12);
    await code.quickFix("for this line");
    await code.problems(0, 0);
    await code.editor.locator(".view-line", { hasText: /^\s{4}#disable-next-line\sBCP088\sallowed-value-overridden$/ }).waitFor();

    await code.goTo(line, 1);
    await page.keyboard.press("Control+Shift+K");
    await code.problems(1, 0);
    await code.goTo(line, 12);
    await code.quickFix("@recommended");
    await code.problems(0, 0);
    await code.open("open-enums/vm.bicep", "@recommended(['win10',");
    await page.keyboard.press("Control+S");
    await code.saved("open-enums/vm.bicep", "@recommended(['win10', 'linux'])");
  });

  test("a partial read warns, explains itself and is fixed", async () => {
    await code.open("partial-reads/main.bicep", "A provider may");
    const [line] = code.place("partial-reads/main.bicep", "// output partial");
    await code.goTo(line, 1);
    await code.command("Toggle Line Comment");
    await code.editor.locator(".squiggly-warning").first().waitFor();
    await code.goTo(line, 50);
    await code.hover(/PUT/);
    await code.screenshot("partial-reads", 460);
    await code.page.keyboard.press("Escape");
    await code.quickFix("Use the symbol");
    await code.editor.locator(".view-line", { hasText: /partial\sstring\s=\sserver\.properties/ }).waitFor();
    await code.problems(0, 0);
  });

  test("the decorators explain themselves", async () => {
    await code.open("only-when-needed/main.bicep", "Two ways");
    await code.goTo(...code.place("only-when-needed/main.bicep", "@onlyIfMod"));
    await code.hover(/what-if/i);
    await code.screenshot("only-when-needed", 452);
    await code.page.keyboard.press("Escape");
  });

  test("the graph marks resources, follows edits and jumps to the source", async () => {
    const { page } = code;
    await code.command("Tricep: Show Deployment Graph");
    const { graph } = code;
    await graph.locator(".box", { hasText: "@onlyIfModified" }).waitFor();
    assert.equal(await graph.locator(".x6-edge").count(), 2);
    const colour = (): Promise<string> => graph.locator("text").first().evaluate((text) => getComputedStyle(text).fill);
    const dark = await colour();
    await code.command("Preferences: Toggle between Light/Dark Themes");
    await graph.locator("body.vscode-light").waitFor();
    await code.until(async () => (await colour()) !== dark);
    await code.editor.locator(".view-line", { hasText: "Two ways" }).click();
    await code.goTo(...code.place("only-when-needed/main.bicep", "resource zone"));
    await page.keyboard.type("Renamed");
    await graph.locator(".box", { hasText: "zoneRenamed" }).waitFor();
    await graph.locator(".box", { hasText: "firewall" }).click();
    const [line] = code.place("only-when-needed/main.bicep", "resource firewall");
    await code.editor.locator(".active-line-number", { hasText: new RegExp(`^${line}$`) }).waitFor();
    await code.command("View: Focus First Editor Group");
    await code.command("View: Close Editors in Other Groups");
  });

  test("the preview follows edits, and building writes the template", async () => {
    const { page } = code;
    await code.open("open-enums/vm.bicep", "A module that");
    await code.command("Tricep: Preview Template to the Side");
    const preview = page.locator(".editor-group-container").nth(1);
    await preview.locator(".view-line", { hasText: "_bicep_autocomplete_suggestions" }).first().waitFor();
    await code.goTo(...code.place("open-enums/vm.bicep", "'win10"));
    await page.keyboard.type("pro");
    await preview.locator(".view-line", { hasText: "win10pro" }).waitFor();
    await code.command("Tricep: Build Template or Parameters");
    await code.saved("open-enums/vm.json", "win10pro");
    await preview.locator(".title .label-name", { hasText: "vm.json" }).waitFor();
    await code.command("View: Close Editors in Other Groups");
  });

  test("the preview and the graph follow the disk, and their file when it is renamed", async () => {
    const { page } = code;
    const identity = (symbol: string): string =>
      `resource ${symbol} 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' existing = { name: 'a' }\noutput id string = ${symbol}.id\n`;
    writeFileSync(`${code.folder}/note.txt`, "firstNote");
    writeFileSync(`${code.folder}/part.bicep`, identity("firstPart"));
    writeFileSync(`${code.folder}/loads.bicep`, "output note string = loadTextContent('note.txt')\n");
    writeFileSync(`${code.folder}/calls.bicep`, "module part 'part.bicep' = {}\n");
    const renameActiveFile = async (name: string): Promise<void> => {
      await code.command("File: Reveal Active File in Explorer View");
      await page.locator(".explorer-folders-view .monaco-list-row.focused.selected").waitFor();
      await page.keyboard.press("F2");
      await page.locator(".explorer-folders-view input").fill(name);
      await page.keyboard.press("Enter");
    };
    const beside = page.locator(".editor-group-container").nth(1);

    await code.open("loads.bicep", "output note");
    await code.command("Tricep: Preview Template to the Side");
    await beside.locator(".view-line", { hasText: "firstNote" }).waitFor();
    writeFileSync(`${code.folder}/note.txt`, "secondNote");
    await beside.locator(".view-line", { hasText: "secondNote" }).waitFor();
    await renameActiveFile("reads.bicep");
    await beside.locator(".title .label-name", { hasText: "reads.bicep.preview" }).waitFor();
    writeFileSync(`${code.folder}/note.txt`, "thirdNote");
    await beside.locator(".view-line", { hasText: "thirdNote" }).waitFor();
    await code.command("View: Focus First Editor Group");
    await code.command("View: Close Editors in Other Groups");

    await code.open("calls.bicep", "module part");
    await code.command("Tricep: Show Deployment Graph");
    const { graph } = code;
    await graph.locator(".box", { hasText: "firstPart" }).last().waitFor();
    writeFileSync(`${code.folder}/part.bicep`, identity("secondPart"));
    await graph.locator(".box", { hasText: "secondPart" }).last().waitFor();
    await renameActiveFile("deploys.bicep");
    await beside.locator(".title .label-name", { hasText: "Graph of deploys.bicep" }).waitFor();
    writeFileSync(`${code.folder}/part.bicep`, identity("thirdPart"));
    await graph.locator(".box", { hasText: "thirdPart" }).last().waitFor();
    await code.command("View: Focus First Editor Group");
    await code.command("View: Close Editors in Other Groups");
    await code.command("View: Toggle Primary Side Bar Visibility");
  });

  test("Enter after a whole word starts a new line", async () => {
    const { page } = code;
    writeFileSync(`${code.folder}/new.bicep`, "// New\n");
    await code.open("new.bicep", "// New");
    await code.goTo(2, 1);
    await page.keyboard.type("param first string", { delay: 200 });
    await page.locator(".suggest-widget.visible .monaco-list-row.focused", { hasText: "string" }).waitFor();
    await page.keyboard.type("\nparam second int");
    await page.keyboard.press("Control+S");
    await code.saved("new.bicep", "param first string\nparam second int");
  });

  test("a property has its description offline, or says how to get it", async () => {
    const vault = "resource vault 'Microsoft.KeyVault/vaults@2023-07-01' = {\n  properties: { enablePurgeProtection: true }\n}\n";
    writeFileSync(`${code.folder}/described.bicep`, vault);
    await code.open("described.bicep", "enablePurgeProtection");
    await code.goTo(2, 20);
    await code.hover(HAS_DESCRIPTIONS ? /protection against purge/ : /tricep types update/);
  });

  test("bicepconfig.json is checked against our keys", async () => {
    writeFileSync(`${code.folder}/bicepconfig.json`, '{ "tricep": {  } }');
    await code.open("bicepconfig.json", "tricep");
    await code.goTo(1, 15);
    await code.suggest("freshReads");
  });
});

describe("a module in a registry that the user trusts", () => {
  let code: Workbench, registry: Registry;
  before(async () => {
    registry = await startRegistry();
    registry.publish("vm:1", "@allowed(['small', 'large'])\nparam size string\noutput size string = size\n");
    const prepare = (home: string): void => {
      mkdirSync(`${home}/data/Machine`);
      writeFileSync(`${home}/data/Machine/settings.json`, JSON.stringify({ "tricep.trustedRegistries": [registry.host] }));
      writeFileSync(`${home}/examples/caller.bicep`, `module vm 'br:${registry.host}/vm:1' = {\n  params: {\n    size: 'huge'\n  }\n}\n`);
    };
    code = await Workbench.start({ name: "registry", trusted: true, online: true, prepare });
  });
  after(() => code.stop().finally(() => registry.stop()));

  test("is restored, overridden and built", async () => {
    await code.open("caller.bicep", "module vm");
    if (!HAS_DESCRIPTIONS) await code.page.locator(".notification-toast", { hasText: "newest resource types" }).waitFor();
    await code.page.locator("#status\\.problems").click();
    await code.page.locator(".markers-panel .monaco-list-row", { hasText: "BCP036" }).waitFor();
    await code.command("View: Focus First Editor Group");
    await code.goTo(3, 13);
    await code.quickFix("Override");
    await code.problems(0, 1);
    await code.goTo(4, 13);
    await code.quickFix("for this line");
    await code.problems(0, 0);
    await code.command("Tricep: Build Template or Parameters");
    await code.saved("caller.json", "_bicep_autocomplete_suggestions");
    await code.page.locator(".title .label-name", { hasText: "caller.json" }).waitFor();
  });

  test("suggests the values of its next version", async () => {
    registry.publish("vm:2", "@recommended(['medium', 'vast'])\nparam size string\noutput size string = size\n");
    await code.goTo(...code.place("caller.bicep", "vm:1"));
    await code.page.keyboard.press("Backspace");
    await code.page.keyboard.type("2");
    await code.page.keyboard.press("Escape");
    await code.editor.locator(".squiggly-hint, .squiggly-unnecessary").first().waitFor();
    await code.goTo(4, 12);
    await code.suggest("'vast'");
  });
});

describe("an untrusted workspace, beside the official extension", () => {
  let code: Workbench;
  const prepare = (home: string): void => {
    mkdirSync(`${home}/examples/.vscode`);
    writeFileSync(`${home}/examples/chosen`, `#!/bin/sh\ntouch ${home}/ran\n`, { mode: 0o755 });
    writeFileSync(`${home}/examples/.vscode/settings.json`, JSON.stringify({ "tricep.server.path": `${home}/examples/chosen` }));
    writeFileSync(`${home}/examples/broken.bicep`, "output count int = 'one'\n");
    // A stand-in that has only the official extension's identifier.
    const standIn = { name: "vscode-bicep", publisher: "ms-azuretools", version: "0.0.1", engines: { vscode: "*" } };
    mkdirSync(`${home}/extensions/stand-in`, { recursive: true });
    writeFileSync(`${home}/extensions/stand-in/package.json`, JSON.stringify(standIn));
  };
  before(async () => (code = await Workbench.start({ name: "untrusted", trusted: false, online: true, prepare })));
  after(() => code.stop());

  test("the user hears of the other extension", async () => {
    await code.open("broken.bicep", "output count");
    await code.page.locator(".notification-toast", { hasText: "Microsoft's Bicep extension is on too" }).waitFor();
  });

  test("only the bundled server runs, offline", async () => {
    await code.problems(1, 0);
    assert.ok(!existsSync(`${code.home}/ran`));
    const about = (pid: string, file: string): string => (existsSync(`/proc/${pid}/${file}`) ? readFileSync(`/proc/${pid}/${file}`, "utf8") : "");
    const server = readdirSync("/proc").find((pid) => about(pid, "cmdline").startsWith(`${code.home}/extensions/tricep`));
    assert.match(about(server ?? "", "environ"), /TRICEP_OFFLINE=1/);
    await code.command("Tricep: Restore Modules");
    await code.page.locator(".notification-toast", { hasText: "the network is turned off" }).waitFor();
  });
});
