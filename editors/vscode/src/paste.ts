// Pasting JSON as Bicep: on any paste, where the editor's paste widget can take it back, and as a command.

import * as vscode from "vscode";
import type { Pasted } from "./protocol";
import { DOCUMENTS, type Server } from "./server";
import { plain } from "./words";

const KIND = vscode.DocumentDropOrPasteEditKind.Text.append("bicep");
/** Saves the server a request, and the user a delay, for most that is pasted. */
const MAY_BE_JSON = /^\s*([[{"]|\/[/*])/;

export function registerPasting(server: Server): vscode.Disposable {
  const provider: vscode.DocumentPasteEditProvider = {
    async provideDocumentPasteEdits(
      document: vscode.TextDocument,
      [range, ...others]: readonly vscode.Range[],
      transfer: vscode.DataTransfer,
    ): Promise<vscode.DocumentPasteEdit[]> {
      const text = (await transfer.get("text/plain")?.asString()) ?? "";
      if (!range || others.length > 0 || !MAY_BE_JSON.test(text)) return [];
      // What cannot be converted is pasted as it is. The command says why.
      const pasted = await convert(server, document, range, text).catch(() => null);
      if (!pasted) return [];
      warn(pasted);
      // VS Code would indent `insertText` a second time, even inside a multi-line string.
      const edit = new vscode.DocumentPasteEdit("", "Paste JSON as Bicep", KIND);
      edit.additionalEdit = new vscode.WorkspaceEdit();
      edit.additionalEdit.replace(document.uri, range, pasted.text);
      return [edit];
    },
  };
  return vscode.languages.registerDocumentPasteEditProvider(DOCUMENTS, provider, { providedPasteEditKinds: [KIND], pasteMimeTypes: ["text/plain"] });
}

export async function pasteAsBicep(server: Server): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error("Open a Bicep file first.");
  const { document, selection } = editor;
  const { version } = document;
  const pasted = await convert(server, document, selection, await vscode.env.clipboard.readText());
  if (!pasted) throw new Error("The clipboard holds no JSON object or array, or the cursor is in a string or a comment.");
  if (document.version !== version) throw new Error("The file changed meanwhile. Paste again.");
  await editor.edit((edit: vscode.TextEditorEdit): void => {
    edit.delete(selection);
    edit.insert(selection.start, pasted.text);
  });
  warn(pasted);
}

function convert(server: Server, document: vscode.TextDocument, { start }: vscode.Range, text: string): Promise<Pasted | null> {
  return server.ask("tricep/pasteAsBicep", document.uri, { position: { line: start.line, character: start.character }, text });
}

function warn({ warnings }: Pasted): void {
  if (warnings.length > 0) void vscode.window.showWarningMessage(`Tricep: ${plain(warnings.join(" "))}`);
}
