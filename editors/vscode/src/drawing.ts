// What the extension and the page that draws a graph say to each other.

import type { Location } from "vscode-languageclient";
import type { Change } from "./protocol";

export interface Drawing {
  /** A box comes before the boxes inside it. */
  boxes: Box[];
  edges: Edge[];
}

export interface Box {
  /** Unique, and the same after edits elsewhere. */
  id: string;
  parent?: string;
  /** A `loop` holds the instances of one declaration. */
  kind: "resource" | "module" | "loop";
  symbol: string;
  /** The name in Azure, if there is an environment. */
  name?: string;
  /** A resource's type, or a module's path. */
  type: string;
  /** Such as `if` or `@onlyIfModified`. */
  marks: string[];
  isExisting: boolean;
  /** Its condition is false. */
  isSkipped: boolean;
  findings: string[];
  change?: Change;
  location?: Location;
}

/** From the dependant to what it waits for. */
export interface Edge {
  from: string;
  to: string;
}

export interface Update {
  /** The address of the file, which the page stores so that its panel can be revived after a reload. */
  source: string;
  /** The name of the environment whose instances are drawn. */
  environment?: string;
  /** The last one that was right, if there is a `problem`. */
  drawing?: Drawing;
  /** Why the drawing is out of date. */
  problem?: string;
}

export type ImageFormat = "svg" | "png";

export type PageMessage =
  | { kind: "ready" }
  | { kind: "jump"; id: string; preserveFocus: boolean }
  | { kind: "chooseEnvironment" }
  /** `data` is the text of an SVG, or a PNG in base64. */
  | { kind: "export"; format: ImageFormat; data: string };
