// The graph and the preview of a project that is too large for the window. Run the repository's `scripts/package` first.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import type { Locator } from "playwright-core";
import { Workbench } from "./workbench";

const MARKUP = "&amp;&lt;";

function prepare(home: string): void {
  const identity = (name: string): string =>
    `resource ${name} 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {\n  name: '\${prefix}-${name}'\n  location: resourceGroup().location\n}\n`;
  const call = (index: number): string =>
    `module part${index} '${index === 11 ? MARKUP : "part"}.bicep' = {\n  params: { prefix: 'p${index}' }\n  dependsOn: [${index > 2 ? `part${index % 3}` : ""}]\n}\n`;
  writeFileSync(`${home}/examples/part.bicep`, `param prefix string\n${["one", "two", "three"].map(identity).join("")}`);
  writeFileSync(`${home}/examples/${MARKUP}.bicep`, `param prefix string\n${identity("needle")}`);
  writeFileSync(`${home}/examples/large.bicep`, `// Large\n${Array.from({ length: 12 }, (_, index: number) => call(index)).join("")}`);
}

describe("a large graph", () => {
  let code: Workbench;
  before(async () => (code = await Workbench.start({ name: "graph", trusted: true, prepare })));
  after(() => code.stop());

  const box = (name: string): Locator => code.graph.locator(".box", { has: code.graph.getByText(name, { exact: true }) });
  const boxes = (count: number): Promise<void> => code.until(async () => (await code.graph.locator(".box").count()) === count);
  const viewport = (): Promise<string | null> => code.graph.locator(".x6-graph-svg-viewport").getAttribute("transform");
  const area = async (locator: Locator): Promise<{ x: number; y: number; width: number; height: number }> =>
    (await locator.boundingBox()) ?? assert.fail("not visible");
  const isInView = async (locator: Locator): Promise<boolean> => {
    const [frame, { x, y, width, height }] = [await area(code.graph.locator("main")), await area(locator)];
    return x >= frame.x && y >= frame.y && x + width <= frame.x + frame.width && y + height <= frame.y + frame.height;
  };
  const drag = async (x: number, y: number): Promise<void> => {
    await code.page.mouse.move(x, y);
    await code.page.mouse.down();
    await code.page.mouse.move(x + 30, y + 20, { steps: 6 });
    await code.page.mouse.up();
  };

  test("opens folded and fitted, with users' text as text", async () => {
    await code.open("large.bicep", "// Large");
    await code.command("Tricep: Show Deployment Graph");
    await boxes(12);
    assert.ok(await isInView(code.graph.locator(".x6-graph-svg-stage")));
    assert.match((await box("part0").textContent()) ?? "", /3 resources/);
    assert.ok((await box("part11").textContent())?.includes(MARKUP));
  });

  test("is worked from the keyboard", async () => {
    const { keyboard } = code.page;
    await code.command("View: Focus Last Editor Group");
    await code.graph.locator("main:focus").waitFor();
    await keyboard.press("ArrowDown");
    await code.graph.locator("footer", { hasText: /^part0 / }).waitFor();
    await keyboard.press("Space");
    await boxes(15);
    await keyboard.press("Space");
    await boxes(12);
    await keyboard.press("]");
    await boxes(46);
    await keyboard.press("[");
    await boxes(12);
    await keyboard.type("/needle");
    await code.graph.locator(".found", { hasText: "part11" }).waitFor();
    await keyboard.press("Enter");
    await code.graph.locator("#count", { hasText: "1 of 1" }).waitFor();
    await boxes(13);
    assert.ok(await isInView(box("needle")));
    await keyboard.press("Escape");
    const { width } = await area(box("needle"));
    await keyboard.press("+");
    assert.ok((await area(box("needle"))).width > 1.2 * width);
    await keyboard.press("0");
    assert.ok(await isInView(code.graph.locator(".x6-graph-svg-stage")));
    await keyboard.press("Enter");
    await code.page.locator(".editor-group-container.active .view-line", { hasText: "needle" }).first().waitFor();
    await code.open("large.bicep", "// Large");
  });

  test("is zoomed and dragged with the mouse", async () => {
    const frame = await area(code.graph.locator("main"));
    const start = await area(box("part0"));
    await drag(frame.x + 3, frame.y + 3);
    const panned = await area(box("part0"));
    assert.deepEqual([Math.round(panned.x - start.x), Math.round(panned.y - start.y)], [30, 20]);
    const view = await viewport();
    await drag(panned.x + panned.width / 2, panned.y + panned.height / 2);
    assert.ok((await area(box("part0"))).x > panned.x + 20);
    assert.equal(await viewport(), view);
    await code.page.mouse.wheel(0, -100);
    await code.until(async () => (await area(box("part0"))).width > start.width);
  });

  test("keeps its place behind another tab and across a reload", async () => {
    const place = async (): Promise<string> => {
      await boxes(13);
      const dragged = await box("part0").locator("..").getAttribute("transform");
      return [await viewport(), dragged, await code.graph.locator(".x6-node.selected").textContent()].join();
    };
    const first = await place();
    await code.command("View: Focus Last Editor Group");
    await code.open("part.bicep", "param prefix");
    await code.command("View: Open Previous Editor in Group");
    assert.equal(await place(), first);
    await code.reload();
    assert.equal(await place(), first);
  });

  test("is exported whole, as SVG and as PNG", async () => {
    for (const format of ["svg", "png"]) {
      await code.graph.getByTitle(`Export as ${format.toUpperCase()}`).click();
      const input = code.page.locator(".quick-input-widget input");
      await code.until(async () => (await input.isVisible()) && (await input.inputValue()).endsWith(`large.${format}`));
      await code.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
      await code.saved(`large.${format}`, format === "svg" ? "needle" : "IEND");
    }
    const svg = readFileSync(`${code.folder}/large.svg`, "utf8");
    const text = await code.page.evaluate((it: string) => new DOMParser().parseFromString(it, "image/svg+xml").documentElement.textContent, svg);
    assert.ok(text?.includes(MARKUP));
    assert.doesNotMatch(svg, /var\(--/);
    const pngWidth = readFileSync(`${code.folder}/large.png`).readUInt32BE(16);
    assert.equal(pngWidth, Math.round(2 * Number(/viewBox="\S+ \S+ (\S+)/.exec(svg)?.[1])));
  });

  test("stays, and says so, while it is out of date", async () => {
    await code.command("View: Focus First Editor Group");
    await code.goTo(1, 1);
    await code.page.keyboard.type("]");
    await code.graph.locator("#problem", { hasText: "Out of date: large.bicep has a syntax error on line 1." }).waitFor();
    await boxes(13);
    await code.page.keyboard.press("Backspace");
    await code.graph.locator("#problem").waitFor({ state: "hidden" });
    await code.command("View: Close Editors in Other Groups");
  });

  test("so does its preview, wherever that is scrolled to", async () => {
    const preview = code.page.locator(".editor-group-container").nth(1);
    const line = preview.locator(".line-numbers", { hasText: /^300$/ });
    const isNoted = async (): Promise<boolean> =>
      preview.locator(".view-line span").evaluateAll((all: Element[]) => all.some((it: Element) => getComputedStyle(it, "::before").content.includes("Out of date")));
    await code.page.keyboard.press("Control+S");
    await code.command("Tricep: Preview Template to the Side");
    await preview.locator(".view-line", { hasText: "$schema" }).first().waitFor();
    await code.command("View: Focus Last Editor Group");
    await code.goTo(300, 1);
    await code.open("part.bicep", "param prefix");
    await code.command("View: Open Previous Editor in Group");
    await line.waitFor();
    await code.reload();
    await line.waitFor();
    await code.command("View: Focus First Editor Group");
    await code.goTo(1, 1);
    await code.page.keyboard.type("]");
    await code.until(isNoted);
    await line.waitFor();
    await preview.locator(".title [class*=monaco-decoration]").first().waitFor();
    await code.page.keyboard.press("Backspace");
    await code.until(async () => !(await isNoted()));
  });
});
