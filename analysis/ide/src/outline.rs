//! A file's declarations as a tree. Nothing is inferred, so it is ready as soon as the file is parsed.

use rowan::TextRange;

use super::markdown::shortened;
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{Decl, DeclKind, TypeExpr, TypeId, declarations};
use tricep_analysis::limits::ANSWER_DEPTH;

const DETAIL_LENGTH: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item<'db> {
    pub name: &'db str,
    /// `None` for a property of a type.
    pub kind: Option<DeclKind>,
    /// The type or path, as written.
    pub detail: String,
    pub whole: TextRange,
    pub name_range: TextRange,
    pub children: Vec<Item<'db>>,
}

pub fn outline(db: &dyn Db, file: File) -> Vec<Item<'_>> {
    let mut items: Vec<Item<'_>> = Vec::new();
    for item in declarations(db, file)
        .iter()
        .filter_map(|&decl| declaration(db, decl))
    {
        let mut siblings = &mut items;
        while siblings
            .last()
            .is_some_and(|last| last.whole.contains_range(item.whole))
        {
            let last = siblings.len() - 1;
            siblings = &mut siblings[last].children;
        }
        siblings.push(item);
    }
    prune(&mut items, ANSWER_DEPTH);
    items
}

fn prune(items: &mut Vec<Item<'_>>, levels: usize) {
    match levels {
        0 => items.clear(),
        _ => items
            .iter_mut()
            .for_each(|item| prune(&mut item.children, levels - 1)),
    }
}

fn declaration<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Item<'db>> {
    let (source, target) = (decl.source(db), decl.header(db).target.as_deref());
    let (name, detail) = match (decl.name(db).as_str(), target) {
        ("", Some(target)) if !target.trim().is_empty() => (target, String::new()),
        ("", _) => return None,
        (name, target) => (
            name,
            target
                .filter(|target| *target != name)
                .unwrap_or_default()
                .to_owned(),
        ),
    };
    let kind = Some(decl.kind(db));
    let item = Item {
        name,
        kind,
        detail,
        whole: source.full,
        name_range: source.name,
        children: Vec::new(),
    };
    Some(match decl.body(db).annotation {
        Some(annotation) => typed(db, decl, annotation, item),
        None => item,
    })
}

/// Gives `item` the text of its type, or else the properties of that as children.
fn typed<'db>(db: &'db dyn Db, decl: Decl<'db>, ty: TypeId, item: Item<'db>) -> Item<'db> {
    let (body, source) = (decl.body(db), decl.source(db));
    let mut inner = ty;
    while let TypeExpr::Nullable(base) | TypeExpr::Array(base) = body[inner] {
        inner = base;
    }
    let TypeExpr::Object(members) = &body[inner] else {
        let text = &decl.file(db).text(db)[source.range(ty)];
        return Item {
            detail: shortened(
                text.split(['\n', '\r']).next().unwrap_or_default(),
                DETAIL_LENGTH,
            ),
            ..item
        };
    };
    let children = members.iter().filter_map(|member| {
        let name = member
            .name
            .as_ref()
            .filter(|name| !name.text.trim().is_empty())?;
        let name_range = source.range(name.span);
        let whole = name_range.cover(source.range(member.ty));
        let item = Item {
            name: &name.text,
            kind: None,
            detail: String::new(),
            whole,
            name_range,
            children: Vec::new(),
        };
        Some(typed(db, decl, member.ty, item))
    });
    Item {
        children: children.collect(),
        ..item
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use tricep_analysis::testing::Fixture;

    fn show(items: &[Item<'_>], depth: usize) -> String {
        let line = |it: &Item<'_>| {
            let line = format!(
                "{}{:?} {} {}",
                "  ".repeat(depth),
                it.kind,
                it.name,
                it.detail
            );
            format!("{}\n{}", line.trim_end(), show(&it.children, depth + 1))
        };
        items.iter().map(line).collect()
    }

    #[test]
    fn resources_imports_and_types_nest() {
        let fixture = Fixture::new(
            "targetScope = 'subscription'
import { a, b as c } from 'lib.bicep'
param size int?
param
type rule = { port: int, from: { host: string }[] }
resource net 'Microsoft.Network/virtualNetworks@2024-05-01' = {
  resource subnet 'subnets' = {}
}
output id string = net.id
",
        );
        expect![[r#"
            Some(Import) lib.bicep
              Some(ImportedName) a
              Some(ImportedName) c b
            Some(Param) size int?
            Some(Type) rule
              None port int
              None from
                None host string
            Some(Resource) net Microsoft.Network/virtualNetworks@2024-05-01
              Some(Resource) subnet subnets
            Some(Output) id string
        "#]]
        .assert_eq(&show(&outline(&fixture.db, fixture.file), 0));
    }
}
