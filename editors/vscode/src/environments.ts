// The environment in the status bar, and the pick that changes it. The server knows which ones reach a file.

import * as vscode from "vscode";
import type { Environment, Environments } from "./protocol";
import { ENVIRONMENT_CHOICES, type Server, isBicep, isOvertaken } from "./server";
import { plain } from "./words";

type Choice = vscode.QuickPickItem & { uri: string | null };

export class EnvironmentPicker implements vscode.Disposable {
  /** The Bicep file that was active last. It stays so while a graph, a terminal or another file has the focus. */
  document: vscode.Uri | undefined;
  private readonly switched = new vscode.EventEmitter<void>();
  readonly onDidSwitchDocument: vscode.Event<void> = this.switched.event;
  private readonly item = vscode.window.createStatusBarItem("environment", vscode.StatusBarAlignment.Right, 101);
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly server: Server,
    private readonly memory: vscode.Memento,
  ) {
    this.item.name = "Tricep Environment";
    this.item.command = "tricep.selectEnvironment";
    this.subscriptions = vscode.Disposable.from(
      this.item,
      this.switched,
      vscode.window.onDidChangeActiveTextEditor(() => this.follow()),
      // This also tells of a document that has become Bicep.
      vscode.workspace.onDidOpenTextDocument(() => this.follow()),
      vscode.window.onDidChangeVisibleTextEditors(() => this.follow()),
      server.onDidPlan(() => this.refresh()),
    );
    this.follow();
  }

  async choose(document: vscode.Uri): Promise<void> {
    const { environments, active } = await this.server.ask("tricep/environments", document, {});
    if (environments.length === 0) {
      throw new Error("No parameter file reaches this file. “Tricep: Generate Parameter File” writes one for a template.");
    }
    const choice = (label: string, description: string, uri: string | null): Choice => {
      const isActive = uri === (active?.uri ?? null);
      return { label: plain(label), description: plain(description), uri, iconPath: new vscode.ThemeIcon(isActive ? "check" : "blank") };
    };
    const choices: Choice[] = environments.map(({ name, path, uri }: Environment) => choice(name, path, uri));
    // A parameter file is always its own environment.
    if (!/\.bicepparam$/i.test(document.path)) choices.push(choice("No environment", "", null));
    const picked = await vscode.window.showQuickPick(choices, { placeHolder: "The parameter file to plan with", matchOnDescription: true });
    if (!picked) return;
    const answer = await this.server.ask("tricep/chooseEnvironment", document, { environment: picked.uri });
    await this.memory.update(ENVIRONMENT_CHOICES, answer.choices);
    if (picked.uri !== null && answer.active?.uri !== picked.uri) await vscode.window.showTextDocument(vscode.Uri.parse(picked.uri));
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private follow(): void {
    const editors = [vscode.window.activeTextEditor, ...(this.document ? [] : vscode.window.visibleTextEditors)];
    const uri = editors.find((editor?: vscode.TextEditor) => editor && isBicep(editor.document))?.document.uri;
    if (uri && uri.toString() !== this.document?.toString()) {
      this.document = uri;
      void vscode.commands.executeCommand("setContext", "tricep.hasDocument", true);
      this.switched.fire();
    }
    void this.refresh();
  }

  private async refresh(): Promise<void> {
    const { document } = this;
    if (!document || !vscode.window.visibleTextEditors.some((editor: vscode.TextEditor) => isBicep(editor.document))) return this.item.hide();
    try {
      const answer = await this.server.ask("tricep/environments", document, {});
      if (document === this.document) this.show(answer);
    } catch (error) {
      if (!isOvertaken(error)) this.item.hide();
    }
  }

  private show({ environments, active }: Environments): void {
    this.item.text = `$(server-environment) ${plain(active?.name ?? "Select environment")}`;
    this.item.tooltip = active ? `Names, values and findings are those of ${plain(active.path)}` : "Choose the parameter file to plan with";
    if (environments.length > 0) this.item.show();
    else this.item.hide();
  }
}
