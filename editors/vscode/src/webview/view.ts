// The graph as the user has arranged it. All of that is in `State`, which VS Code keeps while the tab is hidden and
// across a reload, so a new page with the same drawing looks the same.

import type { Drawing } from "../drawing";
import { Canvas, type Viewport } from "./canvas";
import { type Direction, type Layout, type Placed, layOut, neighbour } from "./layout";
import { type Item, Outline, ancestors } from "./outline";

export interface State {
  source?: string;
  environment?: string;
  /** Without one, the graph is kept fitted to the panel. */
  viewport?: Viewport;
  direction?: Direction;
  /** Whether a box is open, where the user has said so. */
  folds: [string, boolean][];
  /** Where boxes were dragged to, which holds only in a layout of that size. */
  dragged?: { size: string; boxes: [string, { x: number; y: number }][] };
  selected?: string;
  query: string;
  showsSkipped: boolean;
}

export interface ViewEvents {
  /** The state, the selection or the search results have changed. */
  changed(): void;
  click(id: string): void;
}

export class View {
  readonly canvas: Canvas;
  /** What the query finds, folded or not. */
  matches: Item[] = [];
  private drawing: Drawing = { boxes: [], edges: [] };
  private outline = new Outline(this.drawing, false);
  private layout: Layout | undefined;
  private readonly folds: Map<string, boolean>;
  /** Counts layouts, so that one which a later one has overtaken is dropped. */
  private version = 0;

  constructor(
    frame: HTMLElement,
    readonly state: State,
    private readonly events: ViewEvents,
  ) {
    this.folds = new Map(state.folds);
    this.canvas = new Canvas(frame, {
      click: ({ item }: Placed): void => {
        this.select(item);
        events.click(item.box.id);
      },
      fold: ({ item }: Placed): void => void this.toggle(item),
      dragged: (box: Placed): void => this.remember(box),
      moved: (viewport: Viewport): void => {
        state.viewport = viewport;
        events.changed();
      },
    });
    if (state.viewport) this.canvas.viewport = state.viewport;
    new ResizeObserver(() => state.viewport ?? this.canvas.fit()).observe(frame);
    // VS Code writes the theme's colours into the style of the root.
    new MutationObserver(() => this.draw()).observe(document.documentElement, { attributeFilter: ["style"] });
  }

  get selected(): Item | undefined {
    return this.state.selected === undefined ? undefined : this.outline.items.get(this.state.selected);
  }

  get isEmpty(): boolean {
    return this.outline.roots.length === 0;
  }

  async show(drawing: Drawing, environment: string | undefined): Promise<void> {
    // The place in one environment's graph means nothing in another's.
    if (environment !== this.state.environment) Object.assign(this.state, { environment, viewport: undefined });
    // Most edits only move declarations.
    const looks = (it: Drawing): string => JSON.stringify(it, (key: string, value: unknown) => (key === "location" ? undefined : value));
    if (looks(drawing) === looks(this.drawing)) return;
    this.drawing = drawing;
    await this.showSkipped(this.state.showsSkipped);
    if (this.canvas.isBlank) this.fit();
  }

  async showSkipped(showsSkipped: boolean): Promise<void> {
    this.state.showsSkipped = showsSkipped;
    this.outline = new Outline(this.drawing, showsSkipped);
    this.matches = this.outline.search(this.state.query);
    await this.arrange(this.selected);
  }

  fit(): void {
    this.state.viewport = undefined;
    this.canvas.fit();
    this.events.changed();
  }

  async toggle(item: Item): Promise<void> {
    if (item.children.length === 0) return;
    this.folds.set(item.box.id, !this.isOpen(item));
    this.state.selected = item.box.id;
    this.state.viewport = this.canvas.viewport;
    await this.arrange(item);
    const box = this.placed(item);
    if (box) this.canvas.reveal(box);
  }

  async foldAll(isOpen: boolean): Promise<void> {
    for (const [id, { children }] of this.outline.items) if (children.length > 0) this.folds.set(id, isOpen);
    this.state.viewport = this.state.direction = undefined;
    await this.arrange();
  }

  search(query: string): void {
    this.state.query = query;
    this.matches = this.outline.search(query);
    this.highlight();
  }

  /** Goes to the next or the previous match, and unfolds what hides it. */
  async nextMatch(step: 1 | -1): Promise<void> {
    const current = this.matches.findIndex((item: Item) => item === this.selected);
    const item = this.matches.at(current < 0 ? Math.min(step, 0) : (current + step) % this.matches.length);
    if (!item) return;
    this.select(item);
    const folded = ancestors(item).filter((above: Item) => !this.isOpen(above));
    for (const { box } of folded) this.folds.set(box.id, true);
    if (folded.length > 0) await this.arrange();
    const box = this.placed(item);
    if (box) this.canvas.focusOn(box);
  }

  step(direction: [number, number]): void {
    if (!this.layout) return;
    const start = this.placed(this.selected);
    const next = start ? neighbour(this.layout, start, direction) : this.placed(this.outline.roots[0]);
    if (!next) return;
    this.select(next.item);
    this.canvas.reveal(next);
  }

  select(item: Item | undefined): void {
    this.state.selected = item?.box.id;
    this.highlight();
  }

  private isOpen(item: Item): boolean {
    return this.folds.get(item.box.id) ?? this.outline.startsOpen(item);
  }

  private placed(item: Item | undefined): Placed | undefined {
    return item && this.layout?.boxes.get(item.box.id);
  }

  /** Lays the graph out anew. `anchor` stays where it is on the screen. */
  private async arrange(anchor?: Item): Promise<void> {
    const version = ++this.version;
    const { outline, state } = this;
    const directions: Direction[] = state.direction && state.viewport ? [state.direction] : ["RIGHT", "DOWN"];
    const layouts = await Promise.all(directions.map((direction: Direction) => layOut(outline, (item: Item) => this.isOpen(item), direction)));
    if (version !== this.version) return;
    // The direction that fits the panel best. Once the user has moved the view, it no longer changes.
    const layout = layouts.reduce((best: Layout, other: Layout) => (this.canvas.scaleFor(other) > this.canvas.scaleFor(best) ? other : best));
    const before = this.placed(anchor);
    this.layout = layout;
    state.direction = layout.direction;
    state.folds = [...this.folds];
    if (state.dragged?.size !== sizeOf(layout)) state.dragged = undefined;
    for (const [id, place] of state.dragged?.boxes ?? []) Object.assign(layout.boxes.get(id) ?? {}, place);
    this.draw();
    const after = this.placed(anchor);
    if (!state.viewport) this.canvas.fit();
    else if (before && after) this.canvas.panBy((before.x - after.x) * state.viewport.scale, (before.y - after.y) * state.viewport.scale);
  }

  private draw(): void {
    if (this.layout) this.canvas.draw(this.layout, new Map(this.state.dragged?.boxes).keys());
    this.highlight();
  }

  private highlight(): void {
    // A folded box stands for the matches inside it.
    const shown = (item: Item): string[] => {
      const visible = [item, ...ancestors(item)].find((it: Item) => this.placed(it));
      return visible ? [visible.box.id] : [];
    };
    this.canvas.highlight(this.state.selected, new Set(this.matches.flatMap(shown)));
    this.events.changed();
  }

  private remember({ item, x, y }: Placed): void {
    if (!this.layout) return;
    const boxes = new Map(this.state.dragged?.boxes).set(item.box.id, { x, y });
    this.state.dragged = { size: sizeOf(this.layout), boxes: [...boxes] };
    this.events.changed();
  }
}

function sizeOf({ width, height, boxes }: Layout): string {
  return `${width} ${height} ${boxes.size}`;
}
