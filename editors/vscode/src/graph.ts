// The panels that show a file's deployment graph. `webview/graph.ts` draws it.

import { posix } from "node:path";
import * as vscode from "vscode";
import { movedTo } from "./files";
import type { Graph, GraphNode, PageMessage } from "./graphData";
import type { Server } from "./server";

export class GraphPanels implements vscode.Disposable {
  private readonly panels = new Map<string, vscode.WebviewPanel>();

  constructor(
    private readonly server: Server,
    private readonly root: vscode.Uri,
  ) {}

  show(source: vscode.Uri): void {
    const key = source.toString();
    const panel = this.panels.get(key) ?? this.create(source);
    this.panels.set(key, panel);
    panel.reveal(undefined, true);
  }

  dispose(): void {
    for (const panel of this.panels.values()) panel.dispose();
  }

  private create(source: vscode.Uri): vscode.WebviewPanel {
    const column: vscode.ViewColumn | undefined = vscode.window.activeTextEditor?.viewColumn;
    const panel = vscode.window.createWebviewPanel(
      "tricep.graph",
      title(source),
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, localResourceRoots: [vscode.Uri.joinPath(this.root, "dist")] },
    );
    let graph: Graph | undefined;
    const refresh = async (): Promise<void> => {
      // A request that a newer edit overtakes fails, and that edit asks again.
      graph = await this.server.ask<Graph>("tricep/graph", source).catch(() => graph);
      if (graph) await panel.webview.postMessage(graph);
    };
    const onMessage = (message: PageMessage): Promise<void> =>
      message.kind === "ready" ? refresh() : this.jump(graph?.nodes.find(({ id }: GraphNode) => id === message.id), column);
    const follow = async (event: vscode.FileRenameEvent): Promise<void> => {
      const moved = movedTo(source, event);
      if (!moved) return;
      this.panels.delete(source.toString());
      source = moved;
      this.panels.set(source.toString(), panel);
      panel.title = title(source);
      await refresh();
    };
    const subscriptions = vscode.Disposable.from(
      vscode.workspace.onDidRenameFiles(follow),
      panel.webview.onDidReceiveMessage(onMessage),
      this.server.onDidChange(() => panel.visible && refresh()),
    );
    panel.onDidDispose((): void => {
      subscriptions.dispose();
      this.panels.delete(source.toString());
    });
    panel.webview.html = this.page(panel.webview);
    return panel;
  }

  private async jump(node: GraphNode | undefined, viewColumn: vscode.ViewColumn | undefined): Promise<void> {
    if (!node) return;
    const { uri, range } = (await this.server.ready()).protocol2CodeConverter.asLocation(node.location);
    await vscode.window.showTextDocument(uri, { selection: range, viewColumn });
  }

  private page(webview: vscode.Webview): string {
    const asset = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(this.root, "dist", name)).toString();
    const policy = `default-src 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource}`;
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
}

function title(source: vscode.Uri): string {
  return `Graph of ${posix.basename(source.path)}`;
}
