// Calls each method of `@azure/bicep-rpc-client`, in the project that `tests/it/clients.rs` has made.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { Bicep } from "@azure/bicep-rpc-client";

const template: string = resolve("main.bicep");
const parameters: string = resolve("main.bicepparam");
const bicep: Bicep = await Bicep.initialize(process.argv[2]);
try {
  assert.match(await bicep.version(), /^0\.\d+\.\d+$/);

  const compiled = await bicep.compile({ path: template });
  assert.equal(JSON.parse(compiled.contents!).parameters.name.type, "string");
  const both = await bicep.compileParams({ path: parameters, parameterOverrides: { name: "other" } });
  assert.deepEqual(JSON.parse(both.parameters!).parameters, { name: { value: "other" } });
  assert.equal(both.template, compiled.contents);

  assert.match((await bicep.format({ path: template })).contents, /^param name string\n/);
  assert.equal((await bicep.getMetadata({ path: template })).parameters[0].type?.name, "string");
  assert.equal((await bicep.getDeploymentGraph({ path: template })).nodes[0].name, "identity");
  assert.deepEqual((await bicep.getFileReferences({ path: parameters })).filePaths, [template, parameters]);
  const { snapshot } = await bicep.getSnapshot({ path: parameters, metadata: { location: "westus" } });
  assert.equal(JSON.parse(snapshot).predictedResources[0].location, "westus");

  writeFileSync(template, "output o int = missing");
  const broken = await bicep.compile({ path: template });
  assert.deepEqual([broken.success, broken.diagnostics[0].code], [false, "BCP057"]);
  await assert.rejects(bicep.compile({ path: resolve("gone.bicep") }), /does not exist/);
} finally {
  bicep.dispose();
}
