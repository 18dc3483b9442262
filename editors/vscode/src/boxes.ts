// Turns the server's answers into a drawing: of the declarations, or of the instances in an environment.

import type { Box, Drawing, Edge } from "./drawing";
import type { Graph, GraphNode, Instance, Plan, PlanNode } from "./protocol";

const INDEX = /\[(\d+|\*)\]$/;

export function drawDeclarations({ nodes, edges }: Graph): Drawing {
  const boxes = nodes.map((node: GraphNode): Box => {
    const { id, parent, kind, type, isExisting, location } = node;
    const marks = present(node.isConditional && "if", node.isLoop && "for", decorator(node), node.isCutShort && "contents left out");
    return { id, parent, kind, symbol: node.name, type, marks, isExisting, isSkipped: false, findings: [], location };
  });
  return { boxes, edges };
}

/**
 * The part of `plan` that the file of `graph` deploys: all of it for the outermost template, and for a module each of
 * its calls. `isThatFile` tells whether an address is that file's.
 */
export function drawInstances(plan: Plan, graph: Graph, isThatFile: (uri?: string) => boolean): Drawing {
  const instances: Instance[] = plan.instances ?? [];
  const isWhole = isThatFile(plan.template);
  const calls = isWhole ? new Set<string>() : callsOf(instances, isThatFile);
  const declarations = new Map<string, GraphNode>(graph.nodes.map((node: GraphNode) => [node.id, node]));
  /** For each module that is drawn, how the ids in `graph` of what it deploys start. */
  const prefixes = new Map<string | undefined, string>(isWhole ? [[undefined, ""]] : []);
  const boxes: Box[] = [];
  const edges: Edge[] = [];
  for (const instance of instances) {
    const prefix = prefixes.get(instance.module);
    if (calls.has(instance.key)) {
      prefixes.set(instance.key, "");
      boxes.push({ ...instanceBox(instance), symbol: instance.path.join(" › "), parent: undefined });
    } else if (prefix !== undefined) {
      const id = prefix + symbol(instance).replace(INDEX, "");
      prefixes.set(instance.key, `${id}/`);
      boxes.push(instanceBox(instance, declarations.get(id)));
      for (const to of instance.dependsOn) edges.push({ from: instance.key, to });
    }
  }
  return { boxes: [...withLoops(boxes), ...(isWhole ? plan.nodes.flatMap(removed) : [])], edges };
}

/** The keys of the module calls that deploy that file. */
function callsOf(instances: Instance[], isThatFile: (uri?: string) => boolean): Set<string | undefined> {
  const declared = new Set(instances.filter((it: Instance) => isThatFile(it.location?.uri)).map((it: Instance) => it.key));
  // What lies in a JSON module is located at its call, and so seems to be in the file too.
  const outermost = instances.filter((it: Instance) => declared.has(it.key) && !declared.has(it.module ?? ""));
  return new Set(outermost.map((it: Instance) => it.module));
}

function instanceBox(instance: Instance, declaration?: GraphNode): Box {
  const { key, kind, name, status, change, location } = instance;
  return {
    id: key,
    parent: instance.module,
    kind,
    symbol: symbol(instance),
    name,
    type: kind === "module" ? (declaration?.type ?? "") : instance.type,
    marks: present(status === "unknown" && "uncertain", declaration && decorator(declaration)),
    isExisting: status === "existing",
    isSkipped: status === "skipped",
    findings: instance.findings.map(({ code, message }: Instance["findings"][number]) => `${code}: ${message}`),
    change,
    location,
  };
}

/** Puts the instances of each loop that has several into a box that folds. */
function withLoops(boxes: Box[]): Box[] {
  const loopOf = (box: Box): string => `loop ${JSON.stringify([box.parent, box.symbol.replace(INDEX, "")])}`;
  const loops = new Map<string, Box[]>();
  for (const box of boxes.filter((it: Box) => INDEX.test(it.symbol))) {
    const members: Box[] = loops.get(loopOf(box)) ?? [];
    members.push(box);
    loops.set(loopOf(box), members);
  }
  return boxes.flatMap((box: Box): Box[] => {
    const id = loopOf(box);
    const members: Box[] = loops.get(id) ?? [];
    if (members.length < 2) return [box];
    const member: Box = { ...box, parent: id };
    if (box !== members[0]) return [member];
    const symbol = `${box.symbol.replace(INDEX, "")} × ${members.length}`;
    const isSkipped = members.every((it: Box) => it.isSkipped);
    return [{ ...box, id, kind: "loop", symbol, name: undefined, marks: [], findings: [], change: undefined, isSkipped }, member];
  });
}

/** What is no longer declared has no instance, and is only in the plan's tree. */
function removed({ key, kind, label, description = "", change, children }: PlanNode): Box[] {
  if (kind !== "resource" || change !== "removed") return children.flatMap(removed);
  return [{ id: key, kind, symbol: label, type: description, marks: [], isExisting: false, isSkipped: false, findings: [], change }];
}

function symbol({ path }: Instance): string {
  return path.at(-1) ?? "";
}

function decorator(node: GraphNode): string | undefined {
  return node.decorator && `@${node.decorator}`;
}

function present(...marks: (string | false | undefined)[]): string[] {
  return marks.filter((mark: string | false | undefined) => typeof mark === "string");
}
