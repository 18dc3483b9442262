//! The deployment graph: resources, modules with what they deploy, and what waits for what.
//!
//! A `Graph` is a flat list of nodes, in which a module comes before what it deploys, and edges
//! between positions in that list. A node's id is a path of symbolic names, so it survives edits
//! elsewhere.
//!
//! The number of nodes can double with each level of modules. So modules are opened level by level,
//! only while the graph stays within a limit.

use std::collections::VecDeque;
use std::fmt::Write;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use tricep_analysis::db::Db;
use tricep_analysis::deployment::{
    self, Naming, ONLY_IF_MODIFIED, ONLY_IF_NOT_EXISTS, dependencies,
};
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::{Decl, DeclKind, declarations};
use tricep_analysis::resolve::{bindings, link};
use tricep_analysis::types::resource_of;

/// The limit for a picture that shows all of its nodes at once.
const MAX_NODES: usize = 300;
/// The limit for an editor, which folds modules.
const MAX_FOLDING_NODES: usize = 3000;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Graph<'db> {
    /// A module comes before what it deploys.
    pub nodes: Vec<Node<'db>>,
    /// Positions in `nodes`, from the one that waits to the one that it waits for or refers to.
    pub edges: Vec<(usize, usize)>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Node<'db> {
    /// Unique, and the same after edits elsewhere: `module/resource::child`.
    pub id: String,
    pub decl: Decl<'db>,
    /// The resource's type without a version, or the module's path.
    pub ty: &'db str,
    /// The position of the module that deploys it.
    pub module: Option<usize>,
    pub decorator: Option<&'static str>,
    /// It is a module whose contents would take the graph over its limit.
    pub is_cut_short: bool,
}

pub fn graph(db: &dyn Db, file: File) -> Graph<'_> {
    within(db, file, MAX_NODES)
}

/// The graph for a view that can fold modules, and so has room for more of them.
pub fn folding_graph(db: &dyn Db, file: File) -> Graph<'_> {
    within(db, file, MAX_FOLDING_NODES)
}

fn within(db: &dyn Db, file: File, max_nodes: usize) -> Graph<'_> {
    let mut graph = Graph::default();
    let mut pending = VecDeque::from([(file, None::<usize>)]);
    while let Some((file, module)) = pending.pop_front() {
        let is_deployed =
            |decl: &Decl<'_>| matches!(decl.kind(db), DeclKind::Resource | DeclKind::Module);
        let decls: Vec<Decl<'_>> = declarations(db, file)
            .iter()
            .copied()
            .filter(is_deployed)
            .collect();
        let first = graph.nodes.len();
        if let Some(module) = module
            && first + decls.len() > max_nodes
        {
            graph.nodes[module].is_cut_short = !decls.is_empty();
            continue;
        }
        graph.add(db, &decls, module);
        for (position, node) in graph.nodes.iter().enumerate().skip(first) {
            let source = link(db, node.decl)
                .file()
                .filter(|file| file.kind(db) == FileKind::Bicep);
            pending.extend(source.map(|source| (source, Some(position))));
        }
    }
    graph
}

impl<'db> Graph<'db> {
    /// A flowchart, in which users' text cannot become markup.
    pub fn mermaid(&self, db: &'db dyn Db) -> String {
        let mut members: FxHashMap<Option<usize>, Vec<usize>> = FxHashMap::default();
        self.nodes
            .iter()
            .enumerate()
            .for_each(|(at, node)| members.entry(node.module).or_default().push(at));
        let mut text = "flowchart BT\n".to_owned();
        self.write_members(db, &members, None, 1, &mut text);
        self.edges
            .iter()
            .for_each(|(from, to)| _ = writeln!(text, "  n{from} --> n{to}"));
        text
    }

    fn add(&mut self, db: &'db dyn Db, decls: &[Decl<'db>], module: Option<usize>) {
        let mut positions: FxHashMap<Decl<'db>, usize> = FxHashMap::default();
        let mut uses: FxHashMap<String, usize> = FxHashMap::default();
        for &decl in decls {
            let mut id = match (
                decl.parent(db).and_then(|parent| positions.get(&parent)),
                module,
            ) {
                (Some(&parent), _) => format!("{}::{}", self.nodes[parent].id, decl.name(db)),
                (None, Some(module)) => format!("{}/{}", self.nodes[module].id, decl.name(db)),
                (None, None) => decl.name(db).to_string(),
            };
            // While typing, a name can be missing or be there twice.
            let count = *uses
                .entry(id.clone())
                .and_modify(|count| *count += 1)
                .or_insert(1);
            if count > 1 || id.is_empty() {
                _ = write!(id, "#{count}");
            }
            let resource = (decl.kind(db) == DeclKind::Resource)
                .then(|| resource_of(db, decl).as_ref().ok())
                .flatten();
            let ty = resource
                .map(|it| &it.name)
                .or(decl.header(db).target.as_ref())
                .map_or("", |ty| ty);
            let is_used = |name: &&str| decl.body(db).decorator(name).is_some();
            let decorator = [ONLY_IF_NOT_EXISTS, ONLY_IF_MODIFIED]
                .into_iter()
                .find(is_used);
            positions.insert(decl, self.nodes.len());
            self.nodes.push(Node {
                id,
                decl,
                ty,
                module,
                decorator,
                is_cut_short: false,
            });
        }
        for decl in decls {
            let targets = needs(db, *decl).into_iter().filter(|target| target != decl);
            self.edges.extend(
                targets.filter_map(|target| Some((positions[decl], *positions.get(&target)?))),
            );
        }
    }

    fn write_members(
        &self,
        db: &'db dyn Db,
        members: &FxHashMap<Option<usize>, Vec<usize>>,
        module: Option<usize>,
        depth: usize,
        text: &mut String,
    ) {
        let indent = "  ".repeat(depth);
        for &position in members.get(&module).into_iter().flatten() {
            let node = &self.nodes[position];
            if members.contains_key(&Some(position)) {
                _ = writeln!(
                    text,
                    "{indent}subgraph n{position} [\"{}\"]",
                    node.label(db, " ")
                );
                self.write_members(db, members, Some(position), depth + 1, text);
                _ = writeln!(text, "{indent}end");
            } else {
                let (open, close) = if node.decl.kind(db) == DeclKind::Module {
                    ("[[", "]]")
                } else {
                    ("[", "]")
                };
                _ = writeln!(
                    text,
                    "{indent}n{position}{open}\"{}\"{close}",
                    node.label(db, "<br>")
                );
            }
        }
    }
}

impl<'db> Node<'db> {
    fn label(&self, db: &'db dyn Db, separator: &str) -> String {
        let header = self.decl.header(db);
        let marks = [
            (header.is_existing, "existing"),
            (header.is_loop, "loop"),
            (header.is_conditional, "conditional"),
        ];
        let marks: Vec<&str> = marks
            .into_iter()
            .filter(|it| it.0)
            .map(|it| it.1)
            .chain(self.decorator)
            .collect();
        let marks = if marks.is_empty() {
            String::new()
        } else {
            format!("{separator}({})", marks.join(", "))
        };
        format!(
            "{}{separator}{}{marks}",
            escaped(self.decl.name(db)),
            escaped(self.ty)
        )
    }
}

/// What `decl` waits for, and the `existing` resources that it only takes an id or a scope from.
fn needs<'db>(db: &'db dyn Db, decl: Decl<'db>) -> IndexSet<Decl<'db>> {
    let awaited = dependencies(db, decl, Naming::Symbolic)
        .iter()
        .map(|it| it.target);
    let existing = bindings(db, decl)
        .values()
        .map(|(_, target)| target)
        .filter(|it| it.header(db).is_existing);
    let parent = (decl.kind(db) == DeclKind::Resource)
        .then(|| deployment::parent(db, decl))
        .flatten();
    awaited
        .chain(existing)
        .chain(parent.map(|parent| parent.target))
        .collect()
}

/// Mermaid reads `#35;` as the character with that number.
fn escaped(text: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "./-_".contains(character);
    text.chars()
        .map(|it| {
            if is_plain(it) {
                it.to_string()
            } else {
                format!("#{};", u32::from(it))
            }
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use tricep_analysis::testing::Fixture;

    #[test]
    fn dependencies_marks_and_the_contents_of_modules() {
        let fixture = Fixture::new(
            r#"param wanted bool
resource net 'Microsoft.Network/virtualNetworks@2024-05-01' existing = {
  name: 'net'
  resource subnet 'subnets' = if (wanted) { name: 'a' }
}
var subnetId = net::subnet.id
module apps 'app.bicep' = [for i in range(0, 2): { params: { subnet: subnetId } }]
module odd '"] <b>\n`x`.bicep' = { dependsOn: [apps] }
module odd 'br/public:a/b:1' = {}
//- app.bicep
param subnet string
@onlyIfNotExists()
resource vault 'Microsoft.KeyVault/vaults@2024-11-01' = { name: 'v' }
resource secret 'Microsoft.KeyVault/vaults/secrets@2024-11-01' = { parent: vault, name: 's' }
"#,
        );
        let graph = graph(&fixture.db, fixture.file);
        let ids: Vec<&str> = graph.nodes.iter().map(|node| &*node.id).collect();
        assert_eq!(
            ids,
            [
                "net",
                "net::subnet",
                "apps",
                "odd",
                "odd#2",
                "apps/vault",
                "apps/secret"
            ]
        );
        expect![[r#"
            flowchart BT
              n0["net<br>Microsoft.Network/virtualNetworks<br>(existing)"]
              n1["subnet<br>Microsoft.Network/virtualNetworks/subnets<br>(conditional)"]
              subgraph n2 ["apps app.bicep (loop)"]
                n5["vault<br>Microsoft.KeyVault/vaults<br>(onlyIfNotExists)"]
                n6["secret<br>Microsoft.KeyVault/vaults/secrets"]
              end
              n3[["odd<br>#34;#93;#32;#60;b#62;#10;#96;x#96;.bicep"]]
              n4[["odd<br>br/public#58;a/b#58;1"]]
              n1 --> n0
              n2 --> n1
              n3 --> n2
              n6 --> n5
        "#]]
        .assert_eq(&graph.mermaid(&fixture.db));
    }

    #[test]
    fn modules_that_multiply_are_left_closed() {
        let level = |n: usize| {
            format!(
                "//- {n}.bicep\nmodule a '{0}.bicep' = {{}}\nmodule b '{0}.bicep' = {{}}\n",
                n + 1
            )
        };
        let fixture = Fixture::new(&(0..30).map(level).collect::<String>());
        assert_eq!(graph(&fixture.db, fixture.file).nodes.len(), MAX_NODES);
    }
}
