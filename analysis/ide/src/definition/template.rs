//! Where in the text of an ARM template something is declared. Failing that, the start of the file.

use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::common::Ranged;

use super::Target;
use crate::json::text_range;
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::DeclKind;
use tricep_analysis::resolve::Export;
use tricep_analysis::types::Object;

pub(super) fn export(db: &dyn Db, export: &Export<'_>) -> Target {
    let found = find(db, export.file, |root| match export.kind {
        DeclKind::Type => member(section(root, "definitions")?, &export.name),
        DeclKind::Var => member(section(root, "variables")?, &export.name),
        _ => {
            let (namespace, name) = export
                .name
                .rsplit_once('.')
                .unwrap_or((tricep_analysis::template::FUNCTION_NAMESPACE, &export.name));
            let is_in = |group: &&Value<'_>| {
                section(group, "namespace")
                    .and_then(Value::as_string_lit)
                    .is_some_and(|it| it.value == namespace)
            };
            let mut groups = section(root, "functions")?
                .as_array()?
                .elements
                .iter()
                .filter(is_in);
            groups.find_map(|group| member(section(group, "members")?, name))
        }
    });
    found.unwrap_or(Target::file(export.file))
}

/// The definition that types call `name`.
pub(super) fn definition(db: &dyn Db, file: File, name: &str) -> Option<Target> {
    find(db, file, |root| {
        members(section(root, "definitions")?)
            .iter()
            .find(|it| is_called(it, name))
    })
}

/// A parameter, an output or a property of a schema. Types don't record which, so it is recognised by its siblings.
pub(super) fn property(db: &dyn Db, file: File, owner: Option<&Object<'_>>, name: &str) -> Target {
    let found = find(db, file, |root| {
        let owner_name = owner.map_or(Some("params"), |owner| owner.name.as_deref());
        if let Some(whole @ ("params" | "outputs")) = owner_name {
            return member(
                section(
                    root,
                    if whole == "params" {
                        "parameters"
                    } else {
                        whole
                    },
                )?,
                name,
            );
        }
        let siblings = || {
            owner
                .iter()
                .flat_map(|owner| owner.properties())
                .map(|property| property.name.as_str())
        };
        let sections = ["outputs", "parameters", "definitions"]
            .into_iter()
            .filter_map(|name| section(root, name));
        let mut pending: Vec<&ObjectProp<'_>> = sections.flat_map(members).collect();
        // The last is looked at first.
        pending.sort_by_key(|schema| owner_name.is_some_and(|name| is_called(schema, name)));
        while let Some(schema) = pending.pop() {
            if let Some(properties) = section(&schema.value, "properties")
                && members(properties)
                    .iter()
                    .map(|it| it.name.as_str())
                    .eq(siblings())
            {
                return member(properties, name);
            }
            pending.extend(members(&schema.value));
        }
        None
    });
    found.unwrap_or(Target::file(file))
}

fn find(
    db: &dyn Db,
    file: File,
    pick: impl for<'a> FnOnce(&'a Value<'a>) -> Option<&'a ObjectProp<'a>>,
) -> Option<Target> {
    let root = jsonc_parser::parse_to_ast(file.text(db), &Default::default(), &Default::default())
        .ok()?
        .value?;
    let spec =
        section(&root, "properties").and_then(|properties| section(properties, "mainTemplate"));
    let found = pick(spec.unwrap_or(&root))?;
    Some(Target {
        file,
        whole: text_range(found.range()),
        name: text_range(found.name.range()),
    })
}

/// An imported definition is called `_1.name`.
fn is_called(definition: &ObjectProp<'_>, name: &str) -> bool {
    definition.name.as_str().rsplit('.').next() == Some(name)
}

fn members<'a>(object: &'a Value<'a>) -> &'a [ObjectProp<'a>] {
    object.as_object().map_or(&[], |object| &object.properties)
}

fn member<'a>(object: &'a Value<'a>, name: &str) -> Option<&'a ObjectProp<'a>> {
    members(object)
        .iter()
        .find(|member| member.name.as_str() == name)
}

/// Resource Manager ignores the letter case of its own keys.
fn section<'a>(object: &'a Value<'a>, name: &str) -> Option<&'a Value<'a>> {
    members(object)
        .iter()
        .find(|member| member.name.as_str().eq_ignore_ascii_case(name))
        .map(|member| &member.value)
}
