// Read-only documents whose text comes from the server and follows edits. They are files of a file system of their own,
// because VS Code does not bring back the tab of a content provider's document after a reload.
//
// While the source has errors, a document keeps its last text, untouched, so that it keeps its place. That it is out
// of date is said around the text instead: it is dimmed, a note stays in the middle of the window, and its tab is marked.

import * as vscode from "vscode";
import { isOvertaken } from "./server";

const FADED: vscode.DecorationRenderOptions = { opacity: "0.5" };
const NOTE: vscode.DecorationRenderOptions = {
  before: {
    color: new vscode.ThemeColor("editor.foreground"),
    backgroundColor: new vscode.ThemeColor("inputValidation.warningBackground"),
    border: "1px solid",
    borderColor: new vscode.ThemeColor("inputValidation.warningBorder"),
    margin: "0 1em 0 0",
  },
};

interface Content {
  text: string;
  /** When the text last changed. VS Code reads a file again only if this has grown. */
  mtime: number;
  problem?: string;
}

export class LiveDocuments implements vscode.FileSystemProvider, vscode.FileDecorationProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile: vscode.Event<vscode.FileChangeEvent[]> = this.changed.event;
  private readonly marked = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChangeFileDecorations: vscode.Event<vscode.Uri> = this.marked.event;
  private readonly known = new Map<string, Content>();
  /** The last request for each document, so that the answer to an earlier one is dropped. */
  private readonly pending = new Map<string, Promise<string>>();
  private readonly faded = vscode.window.createTextEditorDecorationType(FADED);
  private readonly note = vscode.window.createTextEditorDecorationType(NOTE);
  private readonly subscriptions: vscode.Disposable;

  /** A document's address has in its query what `fetch` needs. That rejects with the reason why there is no text now. */
  constructor(
    private readonly scheme: string,
    onOutdated: vscode.Event<void>,
    private readonly fetch: (uri: vscode.Uri) => Promise<string>,
  ) {
    const refresh = ({ uri }: vscode.TextDocument): void => void (uri.scheme === scheme && this.load(uri));
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      this.marked,
      this.faded,
      this.note,
      vscode.workspace.registerFileSystemProvider(scheme, this, { isReadonly: true, isCaseSensitive: true }),
      vscode.window.registerFileDecorationProvider(this),
      vscode.workspace.onDidOpenTextDocument(refresh),
      vscode.workspace.onDidCloseTextDocument(({ uri }: vscode.TextDocument) => this.known.delete(uri.toString())),
      vscode.window.onDidChangeVisibleTextEditors(() => this.decorate()),
      vscode.window.onDidChangeTextEditorVisibleRanges(() => this.decorate()),
      onOutdated(() => vscode.workspace.textDocuments.forEach(refresh)),
    );
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    const { text, mtime } = await this.content(uri);
    return { type: vscode.FileType.File, ctime: 0, mtime, size: Buffer.byteLength(text) };
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    return Buffer.from((await this.content(uri)).text);
  }

  readDirectory(): [] {
    return [];
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  readonly createDirectory: () => never = refuse;
  readonly writeFile: () => never = refuse;
  readonly delete: () => never = refuse;
  readonly rename: () => never = refuse;

  provideFileDecoration(uri: vscode.Uri): vscode.FileDecoration | undefined {
    if (this.known.get(uri.toString())?.problem === undefined) return undefined;
    return new vscode.FileDecoration("!", "Out of date", new vscode.ThemeColor("list.warningForeground"));
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async content(uri: vscode.Uri): Promise<Content> {
    if (uri.query === "") throw vscode.FileSystemError.FileNotFound(uri);
    return this.known.get(uri.toString()) ?? this.load(uri);
  }

  private async load(uri: vscode.Uri): Promise<Content> {
    const key = uri.toString();
    const request = this.fetch(uri);
    this.pending.set(key, request);
    const answer: string | Error = await request.catch((error: Error) => error);
    const isLatest = this.pending.get(key) === request;
    if (isLatest) this.pending.delete(key);
    const last = this.known.get(key);
    if (last && (!isLatest || isOvertaken(answer))) return last;

    const [text, problem] = typeof answer === "string" ? [answer, undefined] : [last?.text ?? "", answer.message];
    const mtime = text === last?.text ? last.mtime : Math.max(Date.now(), (last?.mtime ?? 0) + 1);
    const content: Content = { text, mtime, problem };
    this.known.set(key, content);
    if (last && text !== last.text) this.changed.fire([{ type: vscode.FileChangeType.Changed, uri }]);
    this.marked.fire(uri);
    this.decorate();
    return content;
  }

  private decorate(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      if (editor.document.uri.scheme !== this.scheme) continue;
      const problem = this.known.get(editor.document.uri.toString())?.problem;
      const isStale = problem !== undefined;
      // The top of the window may be covered by sticky scroll.
      const { start, end } = editor.visibleRanges[0] ?? new vscode.Range(0, 0, 0, 0);
      const line = Math.floor((start.line + end.line) / 2);
      const text = `Out of date: ${problem?.replace(/\s+/g, " ")}`;
      const note: vscode.DecorationOptions = {
        range: new vscode.Range(line, 0, line, 0),
        renderOptions: { before: { contentText: `\u00A0${text}\u00A0` } },
        hoverMessage: new vscode.MarkdownString().appendCodeblock(text, "plaintext"),
      };
      const around = [new vscode.Range(0, 0, line, 0), new vscode.Range(line + 1, 0, editor.document.lineCount, 0)];
      editor.setDecorations(this.faded, isStale ? around : []);
      editor.setDecorations(this.note, isStale ? [note] : []);
    }
  }
}

function refuse(): never {
  throw vscode.FileSystemError.NoPermissions();
}
