// A read-only document beside the source that shows its template and follows edits.

import * as vscode from "vscode";
import { movedTo } from "./files";
import { LiveDocuments } from "./liveDocuments";
import type { Server } from "./server";

const SCHEME = "tricep-template";

export class TemplatePreview implements vscode.Disposable {
  private readonly subscriptions: vscode.Disposable;

  constructor(server: Server) {
    const template = async (uri: vscode.Uri): Promise<string> => {
      const { text, error } = await server.ask("tricep/template", vscode.Uri.parse(uri.query), {});
      if (text === undefined) throw new Error(error);
      return text;
    };
    this.subscriptions = vscode.Disposable.from(
      new LiveDocuments(SCHEME, server.onDidChange, template),
      vscode.workspace.onDidRenameFiles((event: vscode.FileRenameEvent) => this.follow(event)),
    );
  }

  async show(source: vscode.Uri, viewColumn: vscode.ViewColumn = vscode.ViewColumn.Beside): Promise<void> {
    // The name selects a language of our own. As JSON, the template would get problems from its `$schema`.
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `${source.path}.preview`, query: source.toString() });
    await vscode.window.showTextDocument(uri, { viewColumn, preserveFocus: true, preview: false });
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** A document's address cannot change, so the preview of a moved file is replaced by a new one. */
  private async follow(event: vscode.FileRenameEvent): Promise<void> {
    for (const tab of vscode.window.tabGroups.all.flatMap((group: vscode.TabGroup) => group.tabs)) {
      if (!(tab.input instanceof vscode.TabInputText) || tab.input.uri.scheme !== SCHEME) continue;
      const source = movedTo(vscode.Uri.parse(tab.input.uri.query), event);
      if (!source) continue;
      await this.show(source, tab.group.viewColumn);
      await vscode.window.tabGroups.close(tab, true);
    }
  }
}
