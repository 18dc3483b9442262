// The page of a deployment graph: its bars, its keys and its talk with the extension.
//
// A `Drawing` arrives, `outline` makes a tree of it, `layout` places what is not folded, and `canvas` draws that.
// Users' text only ever becomes text nodes.

import "./graph.css";
import "@vscode/codicons/dist/codicon.css";
import type { Box, ImageFormat, PageMessage, Update } from "../drawing";
import { type Item, ancestors } from "./outline";
import { type State, View } from "./view";

const ZOOM_STEP = 1.25;
const PAN_STEP = 80;
const ARROWS = new Map<string, [number, number]>([
  ["ArrowLeft", [-1, 0]],
  ["ArrowRight", [1, 0]],
  ["ArrowUp", [0, -1]],
  ["ArrowDown", [0, 1]],
]);
const HINT = "Arrows select · Enter goes to the source · Space folds · / searches · + − 0 zoom";

const host = acquireVsCodeApi<State>();
const state: State = { folds: [], query: "", showsSkipped: false, ...host.getState() };

const search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search the graph", value: state.query });
const count = element("span", { id: "count", role: "status" });
const environment = element("button", { id: "environment", title: "Choose an environment", onclick: () => post({ kind: "chooseEnvironment" }) });
const skipped = button("eye", "Show what is not deployed", () => view.showSkipped(!state.showsSkipped));
const problem = element("div", { id: "problem", role: "alert", hidden: true });
const frame = element("main", { tabIndex: 0, role: "application", ariaLabel: `Deployment graph. ${HINT}` });
const details = element("footer", { ariaLive: "polite" });
const tools = element(
  "div",
  { id: "tools" },
  skipped,
  button("zoom-out", "Zoom out (−)", () => view.canvas.zoomBy(1 / ZOOM_STEP)),
  button("zoom-in", "Zoom in (+)", () => view.canvas.zoomBy(ZOOM_STEP)),
  button("screen-full", "Fit (0)", () => view.fit()),
  button("collapse-all", "Fold all ([)", () => view.foldAll(false)),
  button("expand-all", "Unfold all (])", () => view.foldAll(true)),
  element("button", { title: "Export as SVG", onclick: () => save("svg") }, "SVG"),
  element("button", { title: "Export as PNG", onclick: () => save("png") }, "PNG"),
);
document.body.append(element("header", {}, search, count, environment, tools), problem, frame, details);

const view: View = new View(frame, state, {
  // The view reports while it is still being made.
  changed: () => queueMicrotask(refresh),
  click: (id: string) => post({ kind: "jump", id, preserveFocus: true }),
});

window.addEventListener("message", ({ data }: MessageEvent<Update>) => void update(data));
window.addEventListener("focus", () => document.activeElement === document.body && frame.focus());
frame.addEventListener("pointerdown", () => frame.focus());
frame.addEventListener("keydown", onGraphKey);
search.addEventListener("input", () => view.search(search.value));
search.addEventListener("keydown", onSearchKey);
if (document.hasFocus()) frame.focus();
post({ kind: "ready" });

function post(message: PageMessage): void {
  host.postMessage(message);
}

async function update(data: Update): Promise<void> {
  state.source = data.source;
  environment.textContent = data.environment ?? "No environment";
  complain(data.problem);
  skipped.hidden = !data.drawing?.boxes.some((box: Box) => box.isSkipped);
  if (data.drawing) await view.show(data.drawing, data.environment).catch((error: Error) => complain(`The layout failed: ${error.message}`));
  frame.classList.toggle("empty", view.isEmpty && problem.hidden);
  refresh();
}

function complain(reason: string | undefined): void {
  problem.hidden = reason === undefined;
  problem.textContent = problem.hidden ? "" : `Out of date: ${reason}`;
  frame.classList.toggle("stale", !problem.hidden);
}

function refresh(): void {
  host.setState(state);
  const { matches, selected } = view;
  const position = selected ? matches.indexOf(selected) + 1 : 0;
  count.textContent = state.query.trim() === "" ? "" : position > 0 ? `${position} of ${matches.length}` : `${matches.length} found`;
  skipped.ariaPressed = String(state.showsSkipped);
  const text = selected ? describe(selected) : HINT;
  // A screen reader would say it again.
  if (details.textContent !== text) details.textContent = details.title = text;
}

function describe(item: Item): string {
  const { box } = item;
  const path = [item, ...ancestors(item).filter((above: Item) => above.box.kind !== "loop")].reverse().map((it: Item) => it.box.symbol);
  const facts = [box.name, box.type, box.isSkipped && "not deployed", box.isExisting && "existing", ...box.marks, box.change];
  return [...box.findings, [path.join(" › "), ...facts].filter(Boolean).join(" · ")].join("\n");
}

function onGraphKey(event: KeyboardEvent): void {
  const action = keyAction(event);
  if (!action) return;
  event.preventDefault();
  // VS Code would act on it too.
  event.stopPropagation();
  void action();
}

function keyAction({ key, shiftKey, ctrlKey, metaKey, altKey }: KeyboardEvent): (() => unknown) | undefined {
  const { selected } = view;
  const startSearch = (): void => {
    search.focus();
    search.select();
  };
  // AltGr, which many keyboards need for brackets, counts as both Ctrl and Alt.
  if (metaKey || ctrlKey !== altKey) return key === "f" && !altKey && !shiftKey ? startSearch : undefined;
  const arrow = ARROWS.get(key);
  if (arrow) return () => (shiftKey ? view.canvas.panBy(-arrow[0] * PAN_STEP, -arrow[1] * PAN_STEP) : view.step(arrow));
  switch (key) {
    case "Enter":
      return () => selected && post({ kind: "jump", id: selected.box.id, preserveFocus: false });
    case " ":
      return () => selected && view.toggle(selected);
    case "Escape":
      return () => view.select(undefined);
    case "/":
      return startSearch;
    case "+":
    case "=":
      return () => view.canvas.zoomBy(ZOOM_STEP);
    case "-":
      return () => view.canvas.zoomBy(1 / ZOOM_STEP);
    case "0":
      return () => view.fit();
    case "[":
    case "]":
      return () => view.foldAll(key === "]");
    default:
      return undefined;
  }
}

function onSearchKey(event: KeyboardEvent): void {
  if (event.key === "Enter") void view.nextMatch(event.shiftKey ? -1 : 1);
  if (event.key !== "Escape") return;
  view.search((search.value = ""));
  frame.focus();
}

async function save(format: ImageFormat): Promise<void> {
  if (!view.isEmpty) post({ kind: "export", format, data: await view.canvas.image(format) });
}

function button(icon: string, title: string, onclick: () => unknown): HTMLButtonElement {
  return element("button", { title, ariaLabel: title, onclick }, element("i", { className: `codicon codicon-${icon}` }));
}

function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children);
  return created;
}
