// The server's own requests. docs/language-server.md describes them.

import type { Location, Position } from "vscode-languageclient";

/** For each method, what it takes besides the document, and what it answers. */
export interface Requests {
  "tricep/template": [object, { text?: string; error?: string }];
  "tricep/graph": [object, Graph];
  "tricep/environments": [object, Environments];
  "tricep/chooseEnvironment": [{ environment: string | null }, Environments & { choices: unknown }];
  "tricep/plan": [{ since?: string; instances?: boolean }, Plan];
  "tricep/planBody": [{ key: string }, { text: string }];
  "tricep/deployCommand": [{ action: DeployAction; shell: string; answers: Record<string, string> }, { questions: Question[] } | DeployCommand];
  "tricep/pasteAsBicep": [{ position: Position; text: string }, Pasted | null];
}

export interface Graph {
  /** A module comes before the nodes inside it. */
  nodes: GraphNode[];
  edges: { from: string; to: string }[];
  error?: string;
}

export interface GraphNode {
  id: string;
  name: string;
  kind: "resource" | "module";
  type: string;
  parent?: string;
  isExisting: boolean;
  isConditional: boolean;
  isLoop: boolean;
  isCutShort?: true;
  decorator?: string;
  location: Location;
}

export interface Environment {
  uri: string;
  name: string;
  path: string;
}

export interface Environments {
  environments: Environment[];
  active: Environment | null;
  isAutomatic: boolean;
}

export interface Plan {
  root: string;
  environment: Environment | null;
  title: string;
  summary: string;
  error?: string;
  template?: string;
  instances?: Instance[];
  nodes: PlanNode[];
}

export type Change = "added" | "changed" | "replaced" | "removed";

export interface PlanNode {
  key: string;
  kind: "section" | "scope" | "resource" | "finding" | "output" | "note" | "change";
  label: string;
  description?: string;
  tooltip?: string;
  location?: Location;
  hasBody?: true;
  isUncertain?: true;
  findings?: number;
  change?: Change;
  children: PlanNode[];
}

export interface Instance {
  key: string;
  /** Such as `["net[0]", "vnet::subnet[2]"]`. */
  path: string[];
  module?: string;
  kind: "resource" | "module";
  name: string;
  type: string;
  status: "deployed" | "skipped" | "unknown" | "existing";
  dependsOn: string[];
  location?: Location;
  findings: { code: string; message: string }[];
  change?: Change;
}

export type DeployAction = "whatIf" | "deploy";

export interface Question {
  key: string;
  prompt: string;
  choices?: { label: string; value: string }[];
}

export interface DeployCommand {
  command: string;
  cwd: string;
  title: string;
}

export interface Pasted {
  text: string;
  kind: "template" | "resources" | "value";
  warnings: string[];
}
