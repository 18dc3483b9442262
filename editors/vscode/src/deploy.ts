// What-if and deploy. The server builds the template and words the command; it is only typed here, and the user runs it.

import * as vscode from "vscode";
import type { DeployAction, Question } from "./protocol";
import { type Server, isBicep } from "./server";
import { plain } from "./words";

export async function deploy(server: Server, document: vscode.Uri, action: DeployAction): Promise<void> {
  if (!(await offerToSave())) return;
  const answers: Record<string, string> = {};
  for (;;) {
    const reply = await server.ask("tricep/deployCommand", document, { action, shell: vscode.env.shell, answers });
    if ("command" in reply) {
      // A terminal takes a line break as Enter, and other control characters as other keys.
      if (/\p{Cc}/u.test(reply.command)) throw new Error("The command was not typed, since a name or a path in it has a control character.");
      const terminal = vscode.window.createTerminal({ name: reply.title, cwd: reply.cwd, isTransient: true });
      terminal.show();
      return terminal.sendText(reply.command, false);
    }
    for (const question of reply.questions) {
      const answer = await ask(question);
      if (answer === undefined) return;
      answers[question.key] = answer;
    }
  }
}

/** Whether to go on. The server refuses if a file that stays unsaved belongs to the deployment. */
async function offerToSave(): Promise<boolean> {
  const unsaved = vscode.workspace.textDocuments.filter((it: vscode.TextDocument) => it.isDirty && !it.isUntitled && isBicep(it));
  if (unsaved.length === 0) return true;
  const description = plain(unsaved.map(({ uri }: vscode.TextDocument) => vscode.workspace.asRelativePath(uri)).join(", "));
  const save: vscode.QuickPickItem = { label: "Save and continue", description };
  const picked = await vscode.window.showQuickPick([save, { label: "Continue without saving" }], { placeHolder: "Only saved files are deployed" });
  if (picked === save) for (const document of unsaved) await document.save();
  return picked !== undefined;
}

async function ask({ prompt, choices }: Question): Promise<string | undefined> {
  if (!choices) {
    const validateInput = (text: string): string | undefined => (text.trim() ? undefined : "Type a value, or press Escape to cancel.");
    return (await vscode.window.showInputBox({ prompt: plain(prompt), ignoreFocusOut: true, validateInput }))?.trim();
  }
  const items = choices.map(({ label, value }: { label: string; value: string }) => ({ label: plain(label), value }));
  return (await vscode.window.showQuickPick(items, { placeHolder: prompt, ignoreFocusOut: true }))?.value;
}
