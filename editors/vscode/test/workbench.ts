// VS Code in a browser: code-server with the VSIX installed, on a copy of the examples.

import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename } from "node:path";
import { createInterface } from "node:readline";
import { type Browser, type FrameLocator, type Locator, type Page, chromium } from "playwright-core";

const VSIX = `${process.cwd()}/../../target/package/tricep-${process.platform}-${process.arch}.vsix`;
const SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "breadcrumbs.enabled": false,
  "workbench.editor.showTabs": "single",
  "files.autoSave": "off",
  "git.openRepositoryInParentFolders": "never",
  "security.workspace.trust.startupPrompt": "never",
};

interface Options {
  name: string;
  trusted: boolean;
  /** Whether TRICEP_OFFLINE is left to the extension. */
  online?: boolean;
  settings?: Record<string, unknown>;
  prepare?: (home: string) => void;
}

export class Workbench {
  readonly folder: string;
  /** The first group of editors. */
  readonly editor: Locator;
  readonly graph: FrameLocator;

  private constructor(
    private readonly name: string,
    private readonly server: ChildProcess,
    private readonly browser: Browser,
    readonly page: Page,
    readonly home: string,
  ) {
    this.folder = `${home}/examples`;
    this.editor = page.locator(".editor-group-container").first();
    this.graph = page.frameLocator("iframe.webview").frameLocator("#active-frame");
  }

  static async start({ name, trusted, online, settings, prepare }: Options): Promise<Workbench> {
    const home = mkdtempSync(`${tmpdir()}/tricep-vscode-`);
    cpSync("../../examples", `${home}/examples`, { recursive: true });
    mkdirSync(`${home}/data/User`, { recursive: true });
    writeFileSync(`${home}/data/User/settings.json`, JSON.stringify({ ...SETTINGS, ...settings }));
    prepare?.(home);

    const env = { ...process.env, HOME: home, TRICEP_OFFLINE: online ? undefined : "1", NO_PROXY: "127.0.0.1" };
    const where = ["--user-data-dir", `${home}/data`, "--extensions-dir", `${home}/extensions`];
    execFileSync("code-server", [...where, "--install-extension", VSIX], { env, stdio: "ignore" });
    const flags = ["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check"];
    const trust = trusted ? ["--disable-workspace-trust"] : [];
    const server = spawn("code-server", [...where, ...flags, ...trust], { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
    const address = await new Promise<string>((resolve) =>
      createInterface(server.stdout).on("line", (line) => /listening on (http:\S+)/.exec(line)?.slice(1).forEach(resolve)),
    );

    const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
    const browser = await chromium.launch({ executablePath });
    const page = await browser.newPage({ viewport: { width: 1200, height: 720 }, permissions: ["clipboard-read", "clipboard-write"] });
    page.setDefaultTimeout(60_000);
    await page.goto(`${address}?folder=${home}/examples`);
    await page.locator(".explorer-folders-view .monaco-list-row").first().waitFor();
    await page.keyboard.press("Control+B");
    return new Workbench(name, server, browser, page, home);
  }

  command(title: string): Promise<void> {
    return this.palette(`>${title}`, title);
  }

  goTo(line: number, column: number): Promise<void> {
    return this.palette(`:${line}:${column}`, `line ${line}`);
  }

  /** The line and column just after `text` in a file as it was saved. */
  place(path: string, text: string): [number, number] {
    const source = readFileSync(`${this.folder}/${path}`, "utf8");
    assert.ok(source.includes(text), text);
    const lines = source.slice(0, source.indexOf(text) + text.length).split("\n");
    return [lines.length, (lines.at(-1) ?? "").length + 1];
  }

  async open(path: string, firstLine: string): Promise<void> {
    await this.palette(`${this.folder}/${path}`, basename(path));
    await this.page.locator(".editor-group-container.active .view-line", { hasText: firstLine }).first().waitFor();
  }

  /** Runs a command that asks for a choice. */
  async choose(title: string, row: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.pick(`>${title}`, title);
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: row }).first().waitFor();
    await this.pick(row, row);
  }

  problems(errors: number, warnings: number): Promise<void> {
    const hasText = new RegExp(`^\\s*${errors}\\s+${warnings}\\s*$`);
    return this.page.locator("#status\\.problems").filter({ hasText }).waitFor();
  }

  hover(text: RegExp): Promise<void> {
    return this.insist(() => this.command("Show or Focus Hover"), this.page.locator(".monaco-hover:visible", { hasText: text }));
  }

  suggest(label: string): Promise<void> {
    return this.insist(() => this.page.keyboard.press("Control+Space"), this.page.locator(".suggest-widget.visible .label-name", { hasText: label }));
  }

  async quickFix(title: string): Promise<void> {
    const row = this.page.locator(".action-widget .monaco-list-row", { hasText: title }).first();
    await this.insist(() => this.page.keyboard.press("Control+."), row);
    // The menu ignores the pointer until it has moved.
    await row.hover({ force: true });
    await row.click({ force: true });
  }

  /** Waits until a file on the disk holds `text`. */
  saved(path: string, text: string): Promise<void> {
    const file = `${this.folder}/${path}`;
    return this.until(() => existsSync(file) && readFileSync(file, "utf8").includes(text), `${path} lacks ${text}`);
  }

  async until(holds: () => boolean | Promise<boolean>, failure: string = holds.toString()): Promise<void> {
    for (let tries = 0; !(await holds()); tries++) {
      assert.ok(tries < 600, failure);
      await this.page.waitForTimeout(100);
    }
  }

  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent("load"), this.command("Developer: Reload Window")]);
  }

  /** With SCREENSHOTS set to a folder, saves the top of the editors there, with the side bar if that is open. */
  async screenshot(image: string, height: number): Promise<void> {
    const editors = await this.page.locator(".part.editor").boundingBox();
    if (!process.env.SCREENSHOTS || !editors) return;
    const sideBar = await this.page.locator(".part.sidebar").boundingBox();
    const x = sideBar?.width ? sideBar.x : editors.x;
    const clip = { x, y: editors.y, width: editors.x + editors.width - x, height };
    await this.page.screenshot({ path: `${process.env.SCREENSHOTS}/${image}.png`, clip, animations: "disabled" });
  }

  async stop(): Promise<void> {
    await this.page.screenshot({ path: `out/last-${this.name}.png` });
    await this.browser.close();
    if (this.server.pid) process.kill(-this.server.pid, "SIGKILL");
    rmSync(this.home, { recursive: true, maxRetries: 5 });
  }

  private async palette(text: string, row: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.pick(text, row);
    await this.page.locator(".quick-input-widget input").waitFor({ state: "hidden" });
  }

  private async pick(text: string, row: string): Promise<void> {
    await this.page.locator(".quick-input-widget input").fill(text);
    await this.page.locator(".quick-input-list .monaco-list-row.focused", { hasText: row }).waitFor();
    await this.page.keyboard.press("Enter");
  }

  /** VS Code drops a request while a provider starts, or when new diagnostics arrive. A user would ask again. */
  private async insist(ask: () => Promise<void>, answer: Locator): Promise<void> {
    for (let tries = 1; ; tries++) {
      await ask();
      try {
        return await answer.first().waitFor({ timeout: 10_000 });
      } catch (error) {
        await this.page.keyboard.press("Escape");
        if (tries === 6) throw error;
      }
    }
  }
}
