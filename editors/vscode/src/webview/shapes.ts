// How a box and an arrow look. Colours are written out, so that an exported image needs no style sheet.

import type { EdgeMetadata, NodeMetadata } from "@antv/x6";
import { FOLD_WIDTH, LINE_HEIGHT, type Line, PADDING, type Tone, font } from "./label";
import type { Arrow, Placed } from "./layout";

type Markup = Extract<NodeMetadata["markup"], unknown[]>[number];
export type Palette = Record<Tone | "background" | "box" | "line", string>;

export function themePalette(): Palette {
  const style = getComputedStyle(document.body);
  const colour = (name: string): string => style.getPropertyValue(`--vscode-${name}`).trim();
  return {
    background: colour("editor-background"),
    box: colour("editorWidget-background"),
    line: colour("descriptionForeground"),
    text: colour("editor-foreground"),
    faint: colour("descriptionForeground"),
    mark: colour("textLink-foreground"),
    finding: colour("editorWarning-foreground"),
    added: colour("charts-green"),
    changed: colour("charts-purple"),
    replaced: colour("charts-red"),
    removed: colour("charts-red"),
  };
}

export function boxShape(placed: Placed, palette: Palette): NodeMetadata {
  const { x, y, width, height, item, label, isOpen } = placed;
  const { box } = item;
  const canFold = item.children.length > 0;
  const alert: Tone | undefined = label.find(({ tone }: Line) => !["text", "faint", "mark"].includes(tone))?.tone;
  const frame = {
    width,
    height,
    rx: 6,
    fill: isOpen ? palette.line : palette.box,
    "fill-opacity": isOpen ? 0.06 : 1,
    stroke: alert ? palette[alert] : box.kind === "module" ? palette.mark : palette.line,
    "stroke-opacity": alert ? 1 : 0.6,
    "stroke-width": alert ? 2 : 1,
    "stroke-dasharray": box.isExisting || box.isSkipped ? "4 3" : "none",
  };
  const text = label.map((line: Line, row: number): Markup => {
    const { family, size, weight } = font(line);
    const place = { x: PADDING + (line.isTitle && canFold ? FOLD_WIDTH : 0), y: PADDING + 11 + LINE_HEIGHT * row };
    const attrs = { ...place, fill: palette[line.tone], "font-family": family, "font-size": size, "font-weight": weight };
    return { tagName: "text", textContent: line.text, attrs };
  });
  const children: Markup[] = [{ tagName: "rect", className: "frame", attrs: frame }, ...text, ...(canFold ? foldSign(isOpen, palette) : [])];
  const className = `box ${box.kind} ${canFold ? (isOpen ? "open" : "folded") : ""}`.trim();
  const markup: Markup[] = [{ tagName: "g", className, attrs: { opacity: box.isSkipped ? 0.55 : 1 }, children }];
  return { x, y, width, height, markup, zIndex: 2 * item.depth + 1 };
}

export function arrowShape({ points }: Arrow, depth: number, palette: Palette): EdgeMetadata {
  return {
    source: points[0],
    target: points.at(-1),
    vertices: points.slice(1, -1),
    connector: { name: "rounded", args: { radius: 6 } },
    attrs: { line: { stroke: palette.line, strokeWidth: 1, targetMarker: { name: "block", width: 7, height: 7 } } },
    zIndex: 2 * depth,
  };
}

function foldSign(isOpen: boolean, palette: Palette): Markup[] {
  const d = isOpen ? "M10 13 l4.5 4.5 l4.5 -4.5" : "M12 11 l4.5 4.5 l-4.5 4.5";
  return [
    { tagName: "path", attrs: { d, fill: "none", stroke: palette.text, "stroke-width": 1.5 } },
    { tagName: "rect", className: "fold", attrs: { width: PADDING + FOLD_WIDTH, height: PADDING + LINE_HEIGHT, fill: "none", "pointer-events": "all" } },
  ];
}
