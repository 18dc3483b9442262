// The plan view: a tree of what the active file's environment deploys. The server words and orders it.

import * as vscode from "vscode";
import type { EnvironmentPicker } from "./environments";
import { LiveDocuments } from "./liveDocuments";
import type { Change, Plan, PlanNode } from "./protocol";
import { type Server, isOvertaken } from "./server";
import { plain, shortType } from "./words";

const BODY_SCHEME = "tricep-body";
const SHOWS_CHANGES = "tricep.showsChanges";

const ICONS: Record<PlanNode["kind"], string | undefined> = {
  section: undefined,
  scope: "layers",
  resource: "package",
  finding: "warning",
  output: "arrow-right",
  note: "info",
  change: "edit",
};
const CHANGE_ICONS: Record<Change, [icon: string, colour: string]> = {
  added: ["diff-added", "charts.green"],
  changed: ["diff-modified", "charts.purple"],
  replaced: ["replace", "charts.red"],
  removed: ["diff-removed", "charts.red"],
};

export class PlanView implements vscode.TreeDataProvider<PlanNode>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData: vscode.Event<void> = this.changed.event;
  private readonly view = vscode.window.createTreeView<PlanNode>("tricep.plan", { treeDataProvider: this, showCollapseAll: true });
  private plan: Plan | undefined;
  /** Counts requests, so that the answer to an earlier one is dropped. */
  private version = 0;
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly server: Server,
    private readonly environments: EnvironmentPicker,
    private readonly memory: vscode.Memento,
  ) {
    const body = async (uri: vscode.Uri): Promise<string> => {
      const [root, key] = JSON.parse(uri.query) as [string, string];
      return (await server.ask("tricep/planBody", vscode.Uri.parse(root), { key })).text;
    };
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      this.view,
      new LiveDocuments(BODY_SCHEME, server.onDidPlan, body),
      server.onDidChange(() => this.refresh({ isTyping: true })),
      server.onDidPlan(() => this.refresh()),
      environments.onDidSwitchDocument(() => this.refresh()),
      this.view.onDidChangeVisibility(() => this.refresh()),
    );
    void this.showChanges(memory.get(SHOWS_CHANGES, false));
  }

  getChildren(node?: PlanNode): PlanNode[] {
    if (!node) return this.plan?.nodes ?? [];
    // A child resource's name starts with its parent's, which would leave no room for its own.
    const prefix = `${node.label}/`;
    return node.children.map((child: PlanNode) => (child.label.startsWith(prefix) ? { ...child, label: child.label.slice(prefix.length) } : child));
  }

  getTreeItem(node: PlanNode): vscode.TreeItem {
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    const holdsOnlyNotes = node.children.every(({ kind }: PlanNode) => kind === "note");
    const item = new vscode.TreeItem(node.label, node.children.length === 0 ? None : holdsOnlyNotes ? Collapsed : Expanded);
    // VS Code would remember a node that had no children as collapsed.
    item.id = `${node.children.length > 0 ? "branch" : "leaf"} ${node.key}`;
    item.description = node.kind === "resource" ? [node.change, shortType(node.description ?? "")].filter(Boolean).join(" · ") : node.description;
    item.tooltip = node.tooltip ?? [node.label, node.description].filter(Boolean).join("\n");
    item.iconPath = icon(node);
    item.contextValue = [node.hasBody && "body", node.location && "source"].filter(Boolean).join(" ");
    // The icon alone would not reach a screen reader.
    const facts = [node.label, node.description, node.change, node.findings && "has findings", node.isUncertain && "uncertain"];
    item.accessibilityInformation = { label: facts.filter(Boolean).join(", ") };
    if (item.contextValue) item.command = { title: "Open", command: node.hasBody ? "tricep.showBody" : "tricep.showSource", arguments: [node] };
    return item;
  }

  async showChanges(showsChanges: boolean): Promise<void> {
    await this.memory.update(SHOWS_CHANGES, showsChanges);
    await vscode.commands.executeCommand("setContext", SHOWS_CHANGES, showsChanges);
    await this.refresh();
  }

  async showBody(node: PlanNode | undefined = this.view.selection[0]): Promise<void> {
    if (!node?.hasBody || !this.plan) return;
    // The extension of its name makes it Bicep, and its scheme keeps it from the server.
    const name = `${node.label} (${this.plan.environment?.name ?? "defaults"})`.replace(/[/\\]/g, "\u2215");
    const uri = vscode.Uri.from({ scheme: BODY_SCHEME, path: `/${name}.bicep`, query: JSON.stringify([this.plan.root, node.key]) });
    const last = vscode.window.visibleTextEditors.find(({ document }: vscode.TextEditor) => document.uri.scheme === BODY_SCHEME);
    await vscode.window.showTextDocument(uri, { viewColumn: last?.viewColumn ?? vscode.ViewColumn.Beside, preserveFocus: true });
  }

  async showSource(node: PlanNode | undefined = this.view.selection[0]): Promise<void> {
    if (node?.location) await this.server.reveal(node.location, false);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** Half-typed text is mostly wrong, so an error is told only once the user pauses. */
  private async refresh({ isTyping }: { isTyping: boolean } = { isTyping: false }): Promise<void> {
    const { document } = this.environments;
    if (!document || !this.view.visible) return;
    const version = ++this.version;
    const since = this.memory.get(SHOWS_CHANGES) ? "HEAD" : undefined;
    try {
      const plan = await this.server.ask("tricep/plan", document, { since });
      if (version === this.version && !(isTyping && plan.error !== undefined)) this.show(plan);
    } catch (error) {
      if (version === this.version && !isOvertaken(error)) this.complain((error as Error).message);
    }
  }

  private show(plan: Plan): void {
    if (plan.error === undefined || plan.root !== this.plan?.root) {
      const isSame = JSON.stringify(plan.nodes) === JSON.stringify(this.plan?.nodes);
      this.plan = plan;
      if (!isSame) this.changed.fire();
    }
    this.view.title = plan.environment ? `Plan of ${plan.environment.name}` : plan.title;
    if (plan.error === undefined) this.view.message = plain(plan.summary);
    else this.complain(plan.error);
  }

  /** The message stays above the tree, wherever that is scrolled to. */
  private complain(problem: string): void {
    this.view.message = `⚠ ${this.plan?.nodes.length ? "Out of date" : "No plan"}: ${plain(problem)}`;
  }
}

function icon({ kind, change, findings, isUncertain }: PlanNode): vscode.ThemeIcon | undefined {
  if (kind === "finding" || findings) return new vscode.ThemeIcon("warning", new vscode.ThemeColor("problemsWarningIcon.foreground"));
  if (change) {
    const [id, colour] = CHANGE_ICONS[change];
    return new vscode.ThemeIcon(id, new vscode.ThemeColor(colour));
  }
  const id = isUncertain ? "question" : ICONS[kind];
  return id === undefined ? undefined : new vscode.ThemeIcon(id);
}
