// The surface that a layout is drawn on. X6 does the zooming, the dragging and the export.

import { type CellView, Config, type Edge, Export, Graph, Node } from "@antv/x6";
import type { ImageFormat } from "../drawing";
import type { Arrow, Layout, Placed, Rectangle } from "./layout";
import { arrowShape, boxShape, themePalette } from "./shapes";

const MARGIN = 12;
/** Text is hard to read below this scale. */
const READABLE = 0.8;
/** Browsers refuse a much larger canvas. */
const LARGEST_PNG = 8192;

export interface Viewport {
  scale: number;
  x: number;
  y: number;
}

export interface CanvasEvents {
  click(box: Placed): void;
  fold(box: Placed): void;
  dragged(box: Placed): void;
  /** The viewport changed, other than by `fit`. */
  moved(viewport: Viewport): void;
}

// The page's content security policy allows no inline style sheet.
Config.autoInsertCSS = false;

export class Canvas {
  private readonly graph: Graph;
  private readonly nodes = new Map<string, Node>();
  private readonly boxes = new WeakMap<object, Placed>();
  private edges: [Arrow, Edge][] = [];
  private layout: Layout | undefined;
  private isFitting = false;

  constructor(
    private readonly frame: HTMLElement,
    events: CanvasEvents,
  ) {
    this.graph = new Graph({
      container: frame.appendChild(document.createElement("div")),
      autoResize: frame,
      async: false,
      grid: 1,
      clickThreshold: 3,
      scaling: { min: 0.02, max: 3 },
      panning: { enabled: true, eventTypes: ["leftMouseDown", "mouseWheelDown"] },
      mousewheel: { enabled: true, factor: 1.15 },
      // An open module may fill the panel, so dragging it moves the view.
      interacting: { nodeMovable: ({ cell }: CellView): boolean => this.boxes.get(cell)?.isOpen === false, edgeMovable: false },
      translating: { restrict: (view: CellView | null): Rectangle | null => (view && this.room(this.boxes.get(view.cell))) ?? null },
    });
    this.graph.use(new Export());
    this.graph.on("node:click", ({ node, e }): void => {
      const box = this.boxes.get(node);
      if (!box) return;
      if ((e.target as Element).classList.contains("fold")) events.fold(box);
      else events.click(box);
    });
    this.graph.on("node:moving", ({ node }): void => this.release(this.boxes.get(node)));
    this.graph.on("node:moved", ({ node }): void => {
      const box = this.boxes.get(node);
      if (box) events.dragged(Object.assign(box, node.position()));
    });
    const moved = (): void => void (this.isFitting || events.moved(this.viewport));
    this.graph.on("scale", moved);
    this.graph.on("translate", moved);
  }

  get viewport(): Viewport {
    const { tx, ty } = this.graph.translate();
    return { scale: this.graph.zoom(), x: tx, y: ty };
  }

  set viewport({ scale, x, y }: Viewport) {
    this.graph.scale(scale, scale);
    this.graph.translate(x, y);
  }

  /** `dragged` names the boxes that are no longer where the layout's arrows end. */
  draw(layout: Layout, dragged: Iterable<string>): void {
    const palette = themePalette();
    this.layout = layout;
    this.nodes.clear();
    for (const [id, box] of layout.boxes) {
      const node = new Node(boxShape(box, palette));
      this.nodes.set(id, node);
      this.boxes.set(node, box);
    }
    const depth = (arrow: Arrow): number => layout.boxes.get(arrow.from)?.item.depth ?? 0;
    this.edges = layout.arrows.map((arrow: Arrow) => [arrow, this.graph.createEdge(arrowShape(arrow, depth(arrow), palette))]);
    this.graph.resetCells([...this.nodes.values(), ...this.edges.map(([, edge]: [Arrow, Edge]) => edge)]);
    for (const id of dragged) this.release(layout.boxes.get(id));
  }

  /** Marks the selected box with its arrows, and the boxes that a search found. */
  highlight(selected: string | undefined, found: Set<string>): void {
    for (const [id, node] of this.nodes) {
      const classes = this.graph.findViewByCell(node)?.container.classList;
      classes?.toggle("selected", id === selected);
      classes?.toggle("found", found.has(id));
    }
    for (const [{ from, to }, edge] of this.edges) {
      this.graph.findViewByCell(edge)?.container.classList.toggle("selected", from === selected || to === selected);
    }
  }

  /** The scale at which all of `area` shows. */
  scaleFor({ width, height }: { width: number; height: number }): number {
    return Math.min(1, (this.frame.clientWidth - 2 * MARGIN) / width, (this.frame.clientHeight - 2 * MARGIN) / height);
  }

  /** Whether no box is in view. */
  get isBlank(): boolean {
    return this.graph.getNodesInArea(this.graph.graphToLocal(0, 0, this.frame.clientWidth, this.frame.clientHeight)).length === 0;
  }

  fit(): void {
    const area = this.graph.getAllCellsBBox();
    if (!area) return;
    const scale = this.scaleFor(area);
    this.isFitting = true;
    this.viewport = { scale, x: this.frame.clientWidth / 2 - area.center.x * scale, y: this.frame.clientHeight / 2 - area.center.y * scale };
    this.isFitting = false;
  }

  zoomBy(factor: number): void {
    this.graph.zoomTo(this.graph.zoom() * factor);
  }

  panBy(dx: number, dy: number): void {
    this.graph.translateBy(dx, dy);
  }

  /** Moves the view as little as shows `box`, or its top left corner if it is too large. */
  reveal(box: Rectangle): void {
    const { scale, x, y } = this.viewport;
    const shift = (start: number, length: number, room: number): number => Math.max(MARGIN - start, Math.min(0, room - MARGIN - start - length));
    const dx = shift(x + box.x * scale, box.width * scale, this.frame.clientWidth);
    const dy = shift(y + box.y * scale, box.height * scale, this.frame.clientHeight);
    if (dx !== 0 || dy !== 0) this.panBy(dx, dy);
  }

  /** Puts `box` in the middle, large enough to read. */
  focusOn(box: Rectangle): void {
    const scale = Math.max(this.graph.zoom(), READABLE);
    const [x, y] = [this.frame.clientWidth / 2 - (box.x + box.width / 2) * scale, this.frame.clientHeight / 2 - (box.y + box.height / 2) * scale];
    this.viewport = { scale, x, y };
    this.reveal(box);
  }

  /** All that is unfolded, wherever the view is: the text of an SVG, or a PNG in base64. */
  async image(format: ImageFormat): Promise<string> {
    const viewBox = this.graph.getAllCellsBBox().inflate(MARGIN);
    const { background } = themePalette();
    const beforeSerialize = (svg: SVGSVGElement): void => {
      svg.querySelector(".x6-graph-svg-viewport")?.removeAttribute("transform");
      const paper = document.createElementNS(svg.namespaceURI, "rect");
      for (const [name, value] of Object.entries({ ...viewBox.toJSON(), fill: background })) paper.setAttribute(name, String(value));
      svg.prepend(paper);
    };
    const options = { viewBox, beforeSerialize, copyStyles: false, preserveDimensions: true };
    if (format === "svg") return this.graph.toSVGAsync(options);
    const ratio = Math.min(2, LARGEST_PNG / Math.max(viewBox.width, viewBox.height));
    const address = await this.graph.toPNGAsync({ ...options, ratio, backgroundColor: background });
    return address.slice(address.indexOf(",") + 1);
  }

  /** A box stays inside its module. */
  private room(box: Placed | undefined): Rectangle | undefined {
    const parent = box?.item.parent;
    return parent && this.layout?.boxes.get(parent.box.id);
  }

  /** Makes the arrows of a dragged box follow it, in straight lines. */
  private release(box: Placed | undefined): void {
    for (const [{ from, to }, edge] of this.edges) {
      const [source, target] = [this.nodes.get(to), this.nodes.get(from)];
      if (!source || !target || ![from, to].includes(box?.item.box.id ?? "")) continue;
      edge.setVertices([]).setSource(source).setTarget(target);
    }
  }
}
