// The entry point: starts the server and connects the commands to it.

import * as vscode from "vscode";
import { registerCommands } from "./commands";
import { EnvironmentPicker } from "./environments";
import { GraphPanels } from "./graph";
import { noticeOfficialExtension, offerTypesUpdate } from "./notices";
import { registerPasting } from "./paste";
import { PlanView } from "./plan";
import { TemplatePreview } from "./preview";
import { Server } from "./server";

let running: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const server = (running = new Server(context));
  // Views that come back after a reload ask at once, and must find the server starting.
  const started = server.restart();
  const environments = new EnvironmentPicker(server, context.workspaceState);
  const views = {
    environments,
    preview: new TemplatePreview(server),
    graphs: new GraphPanels(server, context.extensionUri),
    plan: new PlanView(server, environments, context.workspaceState),
  };
  context.subscriptions.push(...Object.values(views), ...registerCommands(server, views), registerPasting(server));
  await started;
  void noticeOfficialExtension(context);
  void offerTypesUpdate(context, server);
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
