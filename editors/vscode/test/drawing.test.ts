// What goes into a graph, without a browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { drawInstances } from "../src/boxes";
import type { Box, Drawing, Edge } from "../src/drawing";
import type { Instance } from "../src/protocol";
import { type Item, Outline } from "../src/webview/outline";
import { plain } from "../src/words";

/** `path` has slashes between modules, and serves as the key. */
function instance(path: string, file: string, more: Partial<Instance> = {}): Instance {
  const names = path.split("/");
  const point = { line: 0, character: 0 };
  const module = names.length > 1 ? names.slice(0, -1).join("/") : undefined;
  const location = { uri: file, range: { start: point, end: point } };
  return { key: path, path: names, module, kind: "resource", name: "", type: "", status: "deployed", dependsOn: [], findings: [], location, ...more };
}

function draw(instances: Instance[], file: string): Drawing {
  const plan = { root: "", environment: null, title: "", summary: "", template: "main", instances, nodes: [] };
  return drawInstances(plan, { nodes: [], edges: [] }, (uri?: string) => uri === file);
}

function outlined(items: Item[]): string {
  return items.map(({ box, children }: Item) => box.symbol + (children.length > 0 ? `{${outlined(children)}}` : "")).join(", ");
}

const INSTANCES: Instance[] = [
  instance("net", "main"),
  instance("off", "main", { status: "skipped" }),
  ...[0, 1].flatMap((index: number) => [
    instance(`app[${index}]`, "main", { kind: "module", dependsOn: ["net"] }),
    instance(`app[${index}]/json`, "app", { kind: "module" }),
    instance(`app[${index}]/json/site`, "app", { findings: [{ code: "c", message: "m" }], change: "added" }),
  ]),
];

test("a loop's instances share a box, which sums them up and takes their arrows", () => {
  const outline = new Outline(draw(INSTANCES, "main"), false);
  assert.equal(outlined(outline.roots), "net, app × 2{app[0]{json{site}}, app[1]{json{site}}}");
  const loop = outline.roots[1];
  assert.deepEqual(loop?.inside, { resources: 2, findings: 2, changes: 2 });
  assert.deepEqual(outline.edgesInside(undefined), [{ from: loop.box.id, to: "net" }]);
  assert.equal(outline.search("SITE added").length, 2);
  assert.match(outlined(new Outline(draw(INSTANCES, "main"), true).roots), /^net, off, /);
});

test("a module's graph has its calls, and nothing else", () => {
  assert.equal(outlined(new Outline(draw(INSTANCES, "app"), false).roots), "app × 2{app[0]{json{site}}, app[1]{json{site}}}");
  assert.deepEqual(draw(INSTANCES, "other").boxes, []);
});

test("leaving out implied arrows keeps what waits for what, in cycles too", () => {
  let seed = 1;
  const random = (limit: number): string => String((seed = (seed * 48271) % 2147483647) % limit);
  const ids = Array.from("01234567");
  const boxes = ids.map((id: string): Box => ({ id, kind: "resource", symbol: id, type: "", marks: [], isExisting: false, isSkipped: false, findings: [] }));
  const closure = (edges: Edge[]): string[] =>
    ids.map((start: string): string => {
      const seen = new Set([start]);
      for (const id of seen) for (const { from, to } of edges) if (from === id) seen.add(to);
      return [...seen].sort().join("");
    });
  for (let round = 0; round < 200; round++) {
    const edges: Edge[] = Array.from({ length: round % 25 }, () => ({ from: random(ids.length), to: random(ids.length) }));
    const kept = new Outline({ boxes, edges }, false).edgesInside(undefined);
    assert.deepEqual(closure(kept), closure(edges));
    for (const edge of kept) assert.notDeepEqual(closure(kept.filter((other: Edge) => other !== edge)), closure(edges));
  }
});

test("users' text becomes neither a link nor an icon", () => {
  const text = "[click](command:quit) $(bug)";
  assert.doesNotMatch(plain(text), /\]\(|\$\(/);
  assert.equal(plain(text).replaceAll("\u200B", ""), text);
});
