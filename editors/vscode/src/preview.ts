// A read-only document beside the source that shows its template and follows edits.

import * as vscode from "vscode";
import { movedTo } from "./files";
import type { Server } from "./server";

const SCHEME = "tricep-template";

interface Template {
  text?: string;
  error?: string;
}

export class TemplatePreview implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange: vscode.Event<vscode.Uri> = this.changed.event;
  /** Kept while the source has errors, so that the preview does not jump at each keystroke. */
  private readonly lastGood = new Map<string, string>();
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      vscode.workspace.onDidCloseTextDocument(({ uri }: vscode.TextDocument) => this.lastGood.delete(uri.toString())),
      vscode.workspace.onDidRenameFiles((event: vscode.FileRenameEvent) => this.follow(event)),
      server.onDidChange((): void => {
        for (const { uri } of vscode.workspace.textDocuments) if (uri.scheme === SCHEME) this.changed.fire(uri);
      }),
    );
  }

  async show(source: vscode.Uri, viewColumn: vscode.ViewColumn = vscode.ViewColumn.Beside): Promise<void> {
    // The name selects a language of our own. As JSON, the template would get problems from its `$schema`.
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `${source.path}.preview`, query: source.toString() });
    await vscode.window.showTextDocument(uri, { viewColumn, preserveFocus: true, preview: false });
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const key = uri.toString();
    // A request that a newer edit overtakes fails, and that edit asks again.
    const failed = (error: Error): Template => ({ error: error.message });
    const { text, error } = await this.server.ask<Template>("tricep/template", vscode.Uri.parse(uri.query)).catch(failed);
    if (text !== undefined) this.lastGood.set(key, text);
    const note = error === undefined ? "" : `// Not up to date: ${error.replace(/\s+/g, " ")}\n`;
    return note + (this.lastGood.get(key) ?? "");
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
