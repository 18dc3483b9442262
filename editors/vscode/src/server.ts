// The life of the language server, and the status item that shows it.

import * as vscode from "vscode";
import { ExecuteCommandRequest, LanguageClient, State } from "vscode-languageclient/node";
import type { ClientCapabilities, Middleware, StaticFeature } from "vscode-languageclient/node";
import { requireSavedJson } from "./files";

const LANGUAGES: string[] = ["bicep", "bicep-params"];
/** The server reads these only when it starts. */
const START_SETTINGS: string[] = ["server.path", "diagnostics.scope", "offline", "trustedRegistries"];

/** Asks the server to tell when a change in another file, or on the disk, may have changed a preview or a graph. */
const REFRESH_VIEWS: StaticFeature = {
  fillClientCapabilities(capabilities: ClientCapabilities): void {
    capabilities.experimental = { tricepRefreshViews: true };
  },
  initialize: () => undefined,
  getState: () => ({ kind: "static" }),
  clear: () => undefined,
};

const MIDDLEWARE: Middleware = {
  provideRenameEdits: async (document, position, name, token, next) => requireSavedJson(await next(document, position, name, token)),
  resolveCodeAction: async (action, token, next) => {
    const resolved = await next(action, token);
    try {
      requireSavedJson(resolved?.edit);
      return resolved;
    } catch (error) {
      // VS Code only logs what is thrown here.
      void vscode.window.showErrorMessage((error as Error).message);
      return action;
    }
  },
  workspace: {
    willRenameFiles: async (event, next) => requireSavedJson(await next(event)),
  },
};

export class Server {
  readonly output: vscode.OutputChannel = vscode.window.createOutputChannel("Tricep");
  private readonly status: vscode.LanguageStatusItem = vscode.languages.createLanguageStatusItem("tricep", LANGUAGES);
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when an answer about any file may have changed. */
  readonly onDidChange: vscode.Event<void> = this.changed.event;
  private client: LanguageClient | undefined;
  private starting: Promise<void> = Promise.resolve();

  constructor(private readonly context: vscode.ExtensionContext) {
    this.status.name = "Tricep";
    context.subscriptions.push(
      this.output,
      this.status,
      this.changed,
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.restart()),
      vscode.workspace.onDidChangeConfiguration(async (event: vscode.ConfigurationChangeEvent): Promise<void> => {
        if (START_SETTINGS.some((name: string) => event.affectsConfiguration(`tricep.${name}`))) await this.restart();
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }: vscode.TextDocumentChangeEvent): void => {
        if (LANGUAGES.includes(document.languageId)) this.changed.fire();
      }),
      // Nothing watches files outside the workspace. A request makes the server look at them, and tell of changes.
      vscode.window.onDidChangeWindowState(() => this.changed.fire()),
      vscode.workspace.onDidSaveTextDocument(() => this.changed.fire()),
    );
  }

  /** An untrusted workspace must not choose what runs. */
  get program(): string {
    const chosen = vscode.workspace.isTrusted && settings().get<string>("server.path");
    return chosen || this.context.asAbsolutePath(process.platform === "win32" ? "bin/tricep.exe" : "bin/tricep");
  }

  get isOffline(): boolean {
    return !vscode.workspace.isTrusted || settings().get("offline") === true || process.env.TRICEP_OFFLINE === "1";
  }

  restart(): Promise<void> {
    return (this.starting = this.starting.then(() => this.stop()).then(() => this.start()));
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // Disposing of a client that has failed rejects, though nothing is left to do.
    await client?.dispose().catch(() => undefined);
  }

  async ready(): Promise<LanguageClient> {
    await this.starting;
    if (!this.client?.isRunning()) throw new Error("The server is not running. Try “Tricep: Restart Server”.");
    return this.client;
  }

  /** One of the server's own requests about a whole document. */
  async ask<Answer>(method: string, uri: vscode.Uri): Promise<Answer> {
    const client = await this.ready();
    return client.sendRequest<Answer>(method, { textDocument: { uri: client.code2ProtocolConverter.asUri(uri) } });
  }

  async execute(command: string, uri?: vscode.Uri): Promise<unknown> {
    const client = await this.ready();
    const args: string[] = uri ? [client.code2ProtocolConverter.asUri(uri)] : [];
    return client.sendRequest(ExecuteCommandRequest.type, { command, arguments: args });
  }

  private async start(): Promise<void> {
    const env: NodeJS.ProcessEnv = this.isOffline ? { ...process.env, TRICEP_OFFLINE: "1" } : process.env;
    const selector = (language: string): { scheme: string; language: string }[] =>
      ["file", "untitled"].map((scheme: string) => ({ scheme, language }));
    const client = (this.client = new LanguageClient(
      "tricep",
      "Tricep",
      { command: this.program, args: ["lsp"], options: { env } },
      {
        documentSelector: LANGUAGES.flatMap(selector),
        outputChannel: this.output,
        initializationOptions: settings(),
        synchronize: { configurationSection: "tricep" },
        middleware: MIDDLEWARE,
      },
    ));
    client.registerFeature(REFRESH_VIEWS);
    client.onNotification("tricep/refreshViews", () => this.changed.fire());
    client.onDidChangeState(({ newState }: { newState: State }) => this.show(newState));
    // The client has told the user why.
    await client.start().catch(() => this.show(State.Stopped));
    this.changed.fire();
  }

  private show(state: State): void {
    const isStopped = state === State.Stopped;
    const version: string = this.client?.initializeResult?.serverInfo?.version ?? "";
    this.status.text = `Tricep ${version}`;
    this.status.busy = state === State.Starting;
    this.status.detail = isStopped ? "stopped" : this.isOffline ? "offline" : undefined;
    this.status.severity = isStopped ? vscode.LanguageStatusSeverity.Error : vscode.LanguageStatusSeverity.Information;
    this.status.command = isStopped
      ? { title: "Restart", command: "tricep.restart" }
      : { title: "Show Output", command: "tricep.showOutput" };
  }
}

function settings(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("tricep");
}
