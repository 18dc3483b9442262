// The life of the language server, and the status item that shows it.

import * as vscode from "vscode";
import { ExecuteCommandRequest, LSPErrorCodes, LanguageClient, ResponseError, State } from "vscode-languageclient/node";
import type { ClientCapabilities, Location, Middleware, StaticFeature } from "vscode-languageclient/node";
import { requireSavedJson } from "./files";
import type { Requests } from "./protocol";
import { plain } from "./words";

const LANGUAGES: string[] = ["bicep", "bicep-params"];
/** The documents that the server is told of. */
export const DOCUMENTS: { scheme: string; language: string }[] = LANGUAGES.flatMap((language: string) =>
  ["file", "untitled"].map((scheme: string) => ({ scheme, language })),
);
/** Where the workspace's state keeps the chosen environments. */
export const ENVIRONMENT_CHOICES = "environmentChoices";
/** The server reads these only when it starts. */
const START_SETTINGS: string[] = ["server.path", "diagnostics.scope", "offline", "trustedRegistries"];

/** Asks the server to tell when a change in another file, or on the disk, may have changed a view. */
const REFRESH_VIEWS: StaticFeature = {
  fillClientCapabilities(capabilities: ClientCapabilities): void {
    capabilities.experimental = { tricepRefreshViews: true, tricepPlan: true };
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
      void vscode.window.showErrorMessage(plain((error as Error).message));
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
  private readonly planned = new vscode.EventEmitter<void>();
  /** Fires when the user has paused after a change, or has chosen an environment, and the plans are ready. */
  readonly onDidPlan: vscode.Event<void> = this.planned.event;
  private client: LanguageClient | undefined;
  private starting: Promise<void> = Promise.resolve();

  constructor(private readonly context: vscode.ExtensionContext) {
    this.status.name = "Tricep";
    context.subscriptions.push(
      this.output,
      this.status,
      this.changed,
      this.planned,
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.restart()),
      vscode.workspace.onDidChangeConfiguration(async (event: vscode.ConfigurationChangeEvent): Promise<void> => {
        if (START_SETTINGS.some((name: string) => event.affectsConfiguration(`tricep.${name}`))) await this.restart();
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }: vscode.TextDocumentChangeEvent): void => {
        if (isBicep(document)) this.changed.fire();
      }),
      // Nothing watches files outside the workspace. A request makes the server look at them, and tell of changes.
      vscode.window.onDidChangeWindowState(() => this.refreshViews()),
      vscode.workspace.onDidSaveTextDocument(() => this.refreshViews()),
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

  /** One of the server's own requests about a document. */
  async ask<Method extends keyof Requests>(method: Method, uri: vscode.Uri, params: Requests[Method][0]): Promise<Requests[Method][1]> {
    const client = await this.ready();
    return client.sendRequest(method, { ...params, textDocument: { uri: client.code2ProtocolConverter.asUri(uri) } });
  }

  /** Shows a place in the column that has its file, or else in one that has Bicep, and so not over the view that asks. */
  async reveal(location: Location, preserveFocus: boolean): Promise<void> {
    const { uri, range } = (await this.ready()).protocol2CodeConverter.asLocation(location);
    const editors = vscode.window.visibleTextEditors.filter(({ document }: vscode.TextEditor) => isBicep(document));
    const editor = editors.find(({ document }: vscode.TextEditor) => document.uri.toString() === uri.toString()) ?? editors[0];
    await vscode.window.showTextDocument(uri, { selection: range, viewColumn: editor?.viewColumn ?? vscode.ViewColumn.One, preserveFocus });
  }

  async execute(command: string, uri?: vscode.Uri): Promise<unknown> {
    const client = await this.ready();
    const args: string[] = uri ? [client.code2ProtocolConverter.asUri(uri)] : [];
    return client.sendRequest(ExecuteCommandRequest.type, { command, arguments: args });
  }

  private async start(): Promise<void> {
    const env: NodeJS.ProcessEnv = this.isOffline ? { ...process.env, TRICEP_OFFLINE: "1" } : process.env;
    const client = (this.client = new LanguageClient(
      "tricep",
      "Tricep",
      { command: this.program, args: ["lsp"], options: { env } },
      {
        documentSelector: DOCUMENTS,
        outputChannel: this.output,
        initializationOptions: (): object => ({ ...settings(), environmentChoices: this.context.workspaceState.get<unknown>(ENVIRONMENT_CHOICES) }),
        synchronize: { configurationSection: "tricep" },
        middleware: MIDDLEWARE,
      },
    ));
    client.registerFeature(REFRESH_VIEWS);
    client.onNotification("tricep/refreshViews", () => this.changed.fire());
    client.onNotification("tricep/planChanged", () => this.planned.fire());
    client.onDidChangeState(({ newState }: { newState: State }): void => {
      this.show(newState);
      if (newState !== State.Starting) this.refreshViews();
    });
    // The client has told the user why.
    await client.start().catch(() => this.show(State.Stopped));
    this.refreshViews();
  }

  private refreshViews(): void {
    this.changed.fire();
    this.planned.fire();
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

export function isBicep(document: vscode.TextDocument): boolean {
  return vscode.languages.match(DOCUMENTS, document) > 0;
}

/** Whether a request failed only because an edit overtook it. That edit makes the views ask again. */
export function isOvertaken(error: unknown): boolean {
  return error instanceof ResponseError && error.code === LSPErrorCodes.ContentModified;
}

function settings(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("tricep");
}
