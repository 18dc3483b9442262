// A drawing as a tree of boxes: what is folded, what matches a search, and which arrows are worth drawing.

import type { Box, Drawing, Edge } from "../drawing";

/** Modules start open, level by level, while at most this many boxes show. */
const BOXES_AT_FIRST = 30;

export interface Item {
  box: Box;
  parent?: Item;
  children: Item[];
  depth: number;
  /** Totals of what lies inside it, for the time when it is folded. */
  inside: { resources: number; findings: number; changes: number };
}

export class Outline {
  readonly roots: Item[] = [];
  /** A box comes before the boxes inside it. */
  readonly items = new Map<string, Item>();
  /** The arrows between the children of each box, and under `undefined` those between the roots. */
  private readonly edges = new Map<Item | undefined, Edge[]>();
  private readonly openDepth: number;

  constructor({ boxes, edges }: Drawing, showsSkipped: boolean) {
    for (const box of boxes) if (showsSkipped || !box.isSkipped) this.add(box);
    for (const edge of edges) this.connect(edge);
    this.openDepth = openDepth([...this.items.values()]);
  }

  startsOpen(item: Item): boolean {
    return item.depth < this.openDepth;
  }

  /** Without those that a path of other arrows implies, which in a real project are most of them. */
  edgesInside(parent: Item | undefined): Edge[] {
    return withoutImplied(this.edges.get(parent) ?? []);
  }

  /** The boxes, folded or not, that have each word of `query` somewhere. */
  search(query: string): Item[] {
    const words: string[] = query.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length === 0) return [];
    return [...this.items.values()].filter(({ box }: Item): boolean => {
      const text = [box.symbol, box.name, box.type, ...box.marks, box.change, ...box.findings].join(" ").toLowerCase();
      return words.every((word: string) => text.includes(word));
    });
  }

  private add(box: Box): void {
    const parent = box.parent === undefined ? undefined : this.items.get(box.parent);
    if (box.parent !== undefined && !parent) return;
    const item: Item = { box, parent, children: [], depth: parent ? parent.depth + 1 : 0, inside: { resources: 0, findings: 0, changes: 0 } };
    this.items.set(box.id, item);
    (parent?.children ?? this.roots).push(item);
    const isWritten = box.kind === "resource" && !box.isExisting && !box.isSkipped && box.change !== "removed";
    for (const { inside } of ancestors(item)) {
      inside.resources += Number(isWritten);
      inside.findings += box.findings.length;
      inside.changes += Number(box.change !== undefined);
    }
  }

  /** An arrow that leaves a box is drawn from that box, so that it is still there when the box is folded. */
  private connect(edge: Edge): void {
    let from = this.items.get(edge.from);
    let to = this.items.get(edge.to);
    while (from && to && from.parent !== to.parent) {
      if (from.depth >= to.depth) from = from.parent;
      else to = to.parent;
    }
    if (!from || !to || from === to) return;
    const level: Edge[] = this.edges.get(from.parent) ?? [];
    level.push({ from: from.box.id, to: to.box.id });
    this.edges.set(from.parent, level);
  }
}

/** From the innermost outwards. */
export function ancestors(item: Item): Item[] {
  return item.parent ? [item.parent, ...ancestors(item.parent)] : [];
}

function openDepth(items: Item[]): number {
  if (items.length <= BOXES_AT_FIRST) return Infinity;
  const shownAt = (depth: number): number => items.filter((item: Item) => item.depth <= depth).length;
  let depth = 0;
  while (shownAt(depth + 1) <= BOXES_AT_FIRST) depth++;
  return depth;
}

/** Arrows are taken out one at a time, so that a cycle keeps enough of them. */
function withoutImplied(edges: Edge[]): Edge[] {
  const targets = new Map<string, Set<string>>();
  for (const { from, to } of edges) targets.set(from, (targets.get(from) ?? new Set<string>()).add(to));
  const reaches = (from: string, to: string): boolean => {
    const seen = new Set<string>([from]);
    // A set's iterator also visits what is added meanwhile.
    for (const id of seen) {
      if (id === to) return true;
      targets.get(id)?.forEach((next: string) => seen.add(next));
    }
    return false;
  };
  const kept: Edge[] = [];
  for (const [from, direct] of targets) {
    for (const to of [...direct]) {
      direct.delete(to);
      if (reaches(from, to)) continue;
      direct.add(to);
      kept.push({ from, to });
    }
  }
  return kept;
}
