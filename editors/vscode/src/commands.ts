// The commands of the palette and the menus. The server does the work.

import * as vscode from "vscode";
import type { Location, Position } from "vscode-languageclient";
import { deploy } from "./deploy";
import type { EnvironmentPicker } from "./environments";
import type { GraphPanels } from "./graph";
import { pasteAsBicep } from "./paste";
import type { PlanView } from "./plan";
import type { TemplatePreview } from "./preview";
import type { PlanNode } from "./protocol";
import type { Server } from "./server";
import { plain } from "./words";

interface Views {
  preview: TemplatePreview;
  graphs: GraphPanels;
  environments: EnvironmentPicker;
  plan: PlanView;
}

export function registerCommands(server: Server, { preview, graphs, environments, plan }: Views): vscode.Disposable[] {
  /** A menu passes the file; the palette means the active one. */
  const onFile = (command: string, run: (uri: vscode.Uri) => unknown): vscode.Disposable =>
    registerCommand(command, (clicked?: unknown): unknown => {
      const uri = clicked instanceof vscode.Uri ? clicked : environments.document;
      if (!uri) throw new Error("Open a Bicep file first.");
      return run(uri);
    });
  const build = (uri: vscode.Uri): Promise<void> =>
    write(server, /\.bicepparam$/i.test(uri.path) ? "tricep.buildParams" : "tricep.build", uri);
  return [
    onFile("tricep.buildFile", build),
    onFile("tricep.generateParameterFile", (uri: vscode.Uri) => write(server, "tricep.generateParams", uri)),
    onFile("tricep.previewTemplate", (uri: vscode.Uri) => preview.show(uri)),
    onFile("tricep.showGraph", (uri: vscode.Uri) => graphs.show(uri)),
    onFile("tricep.selectEnvironment", (uri: vscode.Uri) => environments.choose(uri)),
    onFile("tricep.whatIf", (uri: vscode.Uri) => deploy(server, uri, "whatIf")),
    onFile("tricep.deployFile", (uri: vscode.Uri) => deploy(server, uri, "deploy")),
    registerCommand("tricep.showPlan", () => vscode.commands.executeCommand("tricep.plan.focus")),
    registerCommand("tricep.showChanges", () => plan.showChanges(true)),
    registerCommand("tricep.hideChanges", () => plan.showChanges(false)),
    registerCommand("tricep.showBody", (node?: PlanNode) => plan.showBody(node)),
    registerCommand("tricep.showSource", (node?: PlanNode) => plan.showSource(node)),
    registerCommand("tricep.pasteAsBicep", () => pasteAsBicep(server)),
    registerCommand("tricep.restoreModules", () => server.execute("tricep.restore")),
    registerCommand("tricep.updateResourceTypes", () => server.execute("tricep.updateTypes")),
    registerCommand("tricep.restart", () => server.restart()),
    registerCommand("tricep.showOutput", () => server.output.show()),
    registerCommand("tricep.showReferences", (uri: string, position: Position, locations: Location[]) =>
      showReferences(server, uri, position, locations),
    ),
  ];
}

/** A refusal becomes a notification. VS Code would show it in a modal dialog, as an error of the command. */
function registerCommand<Args extends unknown[]>(command: string, run: (...args: Args) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(command, async (...args: Args): Promise<void> => {
    try {
      await run(...args);
    } catch (error) {
      void vscode.window.showErrorMessage(`Tricep: ${plain((error as Error).message)}`);
    }
  });
}

async function write(server: Server, command: string, uri: vscode.Uri): Promise<void> {
  const written = vscode.Uri.file(String(await server.execute(command, uri)));
  await vscode.window.showTextDocument(written, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true });
}

async function showReferences(server: Server, uri: string, position: Position, locations: Location[]): Promise<void> {
  const convert = (await server.ready()).protocol2CodeConverter;
  const found = await convert.asReferences(locations);
  await vscode.commands.executeCommand("editor.action.showReferences", convert.asUri(uri), convert.asPosition(position), found);
}
