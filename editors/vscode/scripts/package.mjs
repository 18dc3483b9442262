// The VSIX step of the repository's scripts/package: `node scripts/package.mjs RELEASE_FOLDER VSIX`.

import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import process from "node:process";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import { licences } from "../../../scripts/licences.mjs";

const [release, packagePath] = process.argv.slice(2);
const program = process.platform === "win32" ? "tricep.exe" : "tricep";

for (const folder of ["bin", "dist"]) rmSync(folder, { recursive: true, force: true });
mkdirSync("bin");
copyFileSync(`${release}/${program}`, `bin/${program}`);
// The program reads the descriptions of resource types from beside itself.
if (existsSync(`${release}/azure.catalog`)) copyFileSync(`${release}/azure.catalog`, "bin/azure.catalog");
for (const name of ["LICENSE", "NOTICE"]) copyFileSync(`${release}/${name}`, name);

const common = { bundle: true, minify: true, metafile: true, outdir: "dist" };
const bundles = await Promise.all([
  build({ ...common, entryPoints: ["src/extension.ts"], platform: "node", external: ["vscode"] }),
  build({ ...common, entryPoints: ["src/webview/graph.ts"], loader: { ".ttf": "file" } }),
]);

const inputs = bundles.flatMap((bundle) => Object.keys(bundle.metafile.inputs));
const folders = new Set(inputs.flatMap((input) => input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
const bundled = licences([...folders].map((folder) => ({ name: folder.split("node_modules/").at(-1), folder })));
writeFileSync("dist/licences.txt", `${bundled}\n${readFileSync(`${release}/licences.txt`, "utf8")}`);

await createVSIX({
  packagePath,
  target: `${process.platform}-${process.arch}`,
  dependencies: false,
  allowMissingRepository: true,
});
