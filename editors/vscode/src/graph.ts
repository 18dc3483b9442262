// The panels that show a file's deployment graph. `webview/graph.ts` is their page.

import { posix } from "node:path";
import * as vscode from "vscode";
import { drawDeclarations, drawInstances } from "./boxes";
import type { Box, ImageFormat, PageMessage, Update } from "./drawing";
import { movedTo } from "./files";
import { type Server, isOvertaken } from "./server";
import { plain } from "./words";

const VIEW_TYPE = "tricep.graph";

type Content = Omit<Update, "source">;

export class GraphPanels implements vscode.WebviewPanelSerializer, vscode.Disposable {
  private readonly panels = new Set<GraphPanel>();
  private readonly registration: vscode.Disposable = vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, this);

  constructor(
    private readonly server: Server,
    private readonly root: vscode.Uri,
  ) {}

  show(source: vscode.Uri): void {
    const open = [...this.panels].find((it: GraphPanel) => it.source.toString() === source.toString());
    if (open) return open.panel.reveal();
    this.adopt(vscode.window.createWebviewPanel(VIEW_TYPE, "Graph", { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true }), source);
  }

  deserializeWebviewPanel(panel: vscode.WebviewPanel, state?: { source?: string }): Promise<void> {
    if (state?.source) this.adopt(panel, vscode.Uri.parse(state.source));
    else panel.dispose();
    return Promise.resolve();
  }

  /** The panels stay, since VS Code brings them back after a reload only if they are still open. */
  dispose(): void {
    this.registration.dispose();
  }

  private adopt(panel: vscode.WebviewPanel, source: vscode.Uri): void {
    const adopted = new GraphPanel(this.server, panel, source);
    this.panels.add(adopted);
    panel.onDidDispose(() => this.panels.delete(adopted));
    const assets = vscode.Uri.joinPath(this.root, "dist");
    panel.webview.options = { enableScripts: true, localResourceRoots: [assets] };
    panel.webview.html = page(panel.webview, assets);
  }
}

class GraphPanel {
  private content: Content = {};
  /** Counts requests, so that the answer to an earlier one is dropped. */
  private version = 0;
  private isClosed = false;

  constructor(
    private readonly server: Server,
    readonly panel: vscode.WebviewPanel,
    public source: vscode.Uri,
  ) {
    this.moveTo(source);
    const subscriptions = vscode.Disposable.from(
      vscode.workspace.onDidRenameFiles(async (event: vscode.FileRenameEvent): Promise<void> => {
        this.moveTo(movedTo(this.source, event) ?? this.source);
        await this.refresh();
      }),
      panel.webview.onDidReceiveMessage((message: PageMessage) =>
        this.receive(message).catch((error: Error) => vscode.window.showErrorMessage(`Tricep: ${plain(error.message)}`)),
      ),
      // A graph that was laid out anew at each key would never hold still.
      server.onDidPlan(() => this.refresh()),
    );
    panel.onDidDispose((): void => {
      this.isClosed = true;
      subscriptions.dispose();
    });
  }

  private moveTo(source: vscode.Uri): void {
    this.source = source;
    this.panel.title = `Graph of ${posix.basename(source.path)}`;
  }

  private async receive(message: PageMessage): Promise<void> {
    switch (message.kind) {
      case "ready":
        return this.refresh();
      case "jump": {
        const location = this.content.drawing?.boxes.find(({ id }: Box) => id === message.id)?.location;
        return location && this.server.reveal(location, message.preserveFocus);
      }
      case "chooseEnvironment":
        return vscode.commands.executeCommand("tricep.selectEnvironment", this.source);
      case "export":
        return this.save(message.format, message.data);
    }
  }

  /** A hidden panel has no page. The one that it gets when it is shown says that it is ready. */
  private async refresh(): Promise<void> {
    if (!this.panel.visible) return;
    const version = ++this.version;
    const fresh = await this.fetch().catch((error: Error): Content => (isOvertaken(error) ? this.content : { problem: error.message }));
    if (version !== this.version || this.isClosed) return;
    const keepsLast = fresh.problem !== undefined && this.content.drawing !== undefined;
    this.content = keepsLast ? { ...this.content, problem: fresh.problem } : fresh;
    await this.panel.webview.postMessage({ ...this.content, source: this.source.toString() } satisfies Update);
  }

  private async fetch(): Promise<Content> {
    const { server, source } = this;
    const [graph, { active }] = await Promise.all([server.ask("tricep/graph", source, {}), server.ask("tricep/environments", source, {})]);
    const declared: Content = { drawing: drawDeclarations(graph), environment: active?.name, problem: graph.error };
    if (!active || graph.error !== undefined) return declared;
    const plan = await server.ask("tricep/plan", source, { since: "HEAD", instances: true });
    if (plan.error !== undefined) return { ...declared, problem: plan.error };
    const drawing = drawInstances(plan, graph, (uri?: string) => uri !== undefined && vscode.Uri.parse(uri).toString() === source.toString());
    if (drawing.boxes.length === 0 && graph.nodes.length > 0) return { ...declared, environment: `Not deployed in ${active.name}` };
    return { drawing, environment: active.name };
  }

  private async save(format: ImageFormat, data: string): Promise<void> {
    const beside = this.source.with({ path: `${this.source.path.replace(/\.bicep$/i, "")}.${format}` });
    const defaultUri = this.source.scheme === "untitled" ? undefined : beside;
    const target = await vscode.window.showSaveDialog({ title: "Export the Graph", defaultUri, filters: { [format.toUpperCase()]: [format] } });
    if (target) await vscode.workspace.fs.writeFile(target, Buffer.from(data, format === "png" ? "base64" : "utf8"));
  }
}

function page(webview: vscode.Webview, assets: vscode.Uri): string {
  const asset = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const own = webview.cspSource;
  const policy = `default-src 'none'; script-src ${own}; style-src ${own}; font-src ${own}; img-src data:`;
  return `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <link rel="stylesheet" href="${asset("graph.css")}">
  </head>
  <body><script src="${asset("graph.js")}"></script></body>
</html>`;
}
