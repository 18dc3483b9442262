// What the extension must know about files that the server does not see as open documents.

import * as vscode from "vscode";

/** Where `uri` is after `event`, if it or a folder above it was moved. */
export function movedTo(uri: vscode.Uri, event: vscode.FileRenameEvent): vscode.Uri | undefined {
  for (const { oldUri, newUri } of event.files) {
    const isSameDisk = uri.scheme === oldUri.scheme && uri.authority === oldUri.authority;
    if (isSameDisk && `${uri.path}/`.startsWith(`${oldUri.path}/`)) {
      return newUri.with({ path: newUri.path + uri.path.slice(oldUri.path.length) });
    }
  }
  return undefined;
}

/** The server reads JSON files from the disk, so its edits would land in the wrong places of an unsaved one. */
export function requireSavedJson(edit: vscode.WorkspaceEdit | null | undefined): vscode.WorkspaceEdit | undefined {
  for (const { uri, isDirty } of vscode.workspace.textDocuments) {
    if (isDirty && /\.jsonc?$/i.test(uri.path) && edit?.has(uri)) {
      throw new Error(`Save ${vscode.workspace.asRelativePath(uri)} first, since it must be changed too.`);
    }
  }
  return edit ?? undefined;
}
