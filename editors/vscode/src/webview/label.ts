// The lines of text in a box, and the room that they need.

import type { Change } from "../protocol";
import { counted, shortType } from "../words";
import type { Item } from "./outline";

export const PADDING = 9;
export const LINE_HEIGHT = 17;
/** The room before the title for the sign that folds a box. */
export const FOLD_WIDTH = 16;
/** Longer lines lose their middle. The bar under the graph has the whole text. */
const LONGEST_LINE = 42;

export type Tone = "text" | "faint" | "mark" | "finding" | Change;

export interface Line {
  text: string;
  tone: Tone;
  isTitle?: boolean;
}

const ruler = document.createElement("canvas").getContext("2d");

export function lines({ box, inside, children }: Item, isOpen: boolean): Line[] {
  const isFolded = children.length > 0 && !isOpen;
  const findings = box.findings.length + (isFolded ? inside.findings : 0);
  const marks = [box.isSkipped && "not deployed", box.isExisting && "existing", ...box.marks];
  const type = shortType(box.type).replace(/^(\.\.?\/)+/, "");
  // A module's name in Azure is only that of its deployment.
  const name = box.kind === "resource" ? box.name : undefined;
  const summary = [isFolded && inside.resources > 0 && counted(inside.resources, "resource"), ...marks];
  const all: Line[] = [
    { text: box.symbol, tone: "text", isTitle: true },
    { text: name ?? "", tone: "text" },
    { text: type, tone: "faint" },
    { text: summary.filter(Boolean).join(" · "), tone: "mark" },
    { text: findings > 0 ? `⚠ ${counted(findings, "finding")}` : "", tone: "finding" },
    { text: box.change ?? (isFolded && inside.changes > 0 ? counted(inside.changes, "change") : ""), tone: box.change ?? "changed" },
  ];
  return all.filter((line: Line) => line.isTitle || line.text).map((line: Line) => ({ ...line, text: clipped(line.text) }));
}

export function font({ isTitle }: Line): { family: string; size: number; weight: number } {
  return { family: getComputedStyle(document.body).fontFamily, size: isTitle ? 13 : 12, weight: isTitle ? 600 : 400 };
}

export function size(item: Item, label: Line[]): { width: number; height: number } {
  const widths = label.map((line: Line) => textWidth(line) + (line.isTitle && item.children.length > 0 ? FOLD_WIDTH : 0));
  return { width: Math.ceil(2 * PADDING + Math.max(...widths)), height: 2 * PADDING + LINE_HEIGHT * label.length - 4 };
}

function textWidth(line: Line): number {
  if (!ruler) return 0;
  const { family, size, weight } = font(line);
  ruler.font = `${weight} ${size}px ${family}`;
  return ruler.measureText(line.text).width;
}

function clipped(text: string): string {
  // XML has no way to write most control characters, so they would spoil an exported image.
  const characters: string[] = Array.from(text.replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, "\uFFFD"));
  if (characters.length > LONGEST_LINE) characters.splice(LONGEST_LINE / 3, characters.length - LONGEST_LINE + 1, "…");
  return characters.join("");
}
