// Places the boxes that are not folded away, with ELK's layered algorithm.

import ELK, { type ElkExtendedEdge, type ElkNode, type ElkPoint } from "elkjs/lib/elk.bundled.js";
import type { Edge } from "../drawing";
import { type Line, lines, size } from "./label";
import type { Item, Outline } from "./outline";

export type Direction = "RIGHT" | "DOWN";

export interface Layout {
  direction: Direction;
  width: number;
  height: number;
  /** A box comes before the boxes inside it. */
  boxes: Map<string, Placed>;
  arrows: Arrow[];
}

export interface Rectangle {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Placed extends Rectangle {
  item: Item;
  label: Line[];
  isOpen: boolean;
}

/** Its points follow the order of deployment, so they lead from `to` to `from`. */
export interface Arrow extends Edge {
  points: ElkPoint[];
}

const elk = new ELK();
const INSET = 12;

export async function layOut(outline: Outline, isOpen: (item: Item) => boolean, direction: Direction): Promise<Layout> {
  const options = {
    "elk.direction": direction,
    "elk.json.edgeCoords": "ROOT",
    "elk.json.shapeCoords": "ROOT",
    "elk.spacing.nodeNode": "14",
    "elk.spacing.componentComponent": "28",
    "elk.layered.spacing.nodeNodeBetweenLayers": "28",
    "elk.layered.spacing.edgeNodeBetweenLayers": "14",
    "elk.layered.spacing.edgeEdgeBetweenLayers": "7",
    "elk.layered.nodePlacement.bk.fixedAlignment": "BALANCED",
    "elk.aspectRatio": "1.3",
  };
  const pending: [ElkNode, Omit<Placed, keyof Rectangle>][] = [];
  const links: ElkExtendedEdge[] = [];
  const edgesInside = (parent: Item | undefined): ElkExtendedEdge[] =>
    outline.edgesInside(parent).map(({ from, to }: Edge): ElkExtendedEdge => {
      const link: ElkExtendedEdge = { id: `edge ${links.length}`, sources: [`box ${to}`], targets: [`box ${from}`] };
      links.push(link);
      return link;
    });
  const node = (item: Item): ElkNode => {
    const open = item.children.length > 0 && isOpen(item);
    const label = lines(item, open);
    const { width, height } = size(item, label);
    // Boxes that no arrow joins are packed by priority, and otherwise by size, which would shuffle a loop's instances.
    const own = { "elk.priority": String(outline.items.size - pending.length) };
    const created: ElkNode = { id: `box ${item.box.id}`, width, height, layoutOptions: own };
    pending.push([created, { item, label, isOpen: open }]);
    if (!open) return created;
    created.children = item.children.map(node);
    created.edges = edgesInside(item);
    created.layoutOptions = {
      ...options,
      ...own,
      "elk.padding": `[top=${height},left=${INSET},right=${INSET},bottom=${INSET}]`,
      "elk.nodeSize.constraints": "MINIMUM_SIZE",
      "elk.nodeSize.minimum": `(${width},${height})`,
    };
    return created;
  };
  // ELK writes its results into the objects that it is given.
  const root = await elk.layout<ElkNode>({ id: "root", children: outline.roots.map(node), edges: edgesInside(undefined), layoutOptions: options });
  const boxes = new Map<string, Placed>();
  for (const [{ x = 0, y = 0, width = 0, height = 0 }, rest] of pending) boxes.set(rest.item.box.id, { ...rest, x, y, width, height });
  return { direction, width: root.width ?? 0, height: root.height ?? 0, boxes, arrows: links.flatMap(arrows) };
}

function arrows({ sections = [], sources: [source = ""], targets: [target = ""] }: ElkExtendedEdge): Arrow[] {
  const [from, to] = [target.slice("box ".length), source.slice("box ".length)];
  return sections.map(({ startPoint, bendPoints = [], endPoint }): Arrow => ({ from, to, points: [startPoint, ...bendPoints, endPoint] }));
}

/** The box that an arrow key leads to from `start`. An open box stands for its heading. */
export function neighbour(layout: Layout, start: Placed, [dx, dy]: [number, number]): Placed | undefined {
  const centre = ({ x, y, width, height, item, label, isOpen }: Placed): ElkPoint => {
    const own = isOpen ? size(item, label) : { width, height };
    return { x: x + own.width / 2, y: y + own.height / 2 };
  };
  const origin = centre(start);
  let nearest: Placed | undefined;
  let least = Infinity;
  for (const box of layout.boxes.values()) {
    const { x, y } = centre(box);
    const ahead = (x - origin.x) * dx + (y - origin.y) * dy;
    const aside = Math.abs((x - origin.x) * dy + (y - origin.y) * dx);
    // A box straight ahead wins over a nearer one to the side.
    const distance = ahead + 3 * aside;
    if (ahead > 1 && distance < least) [nearest, least] = [box, distance];
  }
  return nearest;
}
