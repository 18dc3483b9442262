//! Puts linked templates that lie on the disk in place of their links, so that they become modules like nested ones.
//!
//! Only a link that is relative to the template itself is followed. A fixed URL may hold anything, so it stays.

use std::path::{Path, PathBuf};

use serde_json::json;
use tricep_analysis::arm::{Expression, parse_expression};
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, normalise};

use super::Json;
use super::resources::is_deployment;
use super::values::between_brackets;
use crate::Problem;
use crate::identity::Depth;

/// Each use of a file is a copy of it, so links to links could multiply without end.
const MAX_LINKED_BYTES: usize = 16 << 20;
const MAX_ALIASES: usize = 8;

pub(crate) fn inline_links(db: &dyn Db, root: &mut Json) -> Result<(), Problem> {
    let mut linker = Linker {
        db,
        trail: vec![root.line.path.to_path_buf()],
        bytes: 0,
    };
    linker.template(root)
}

struct Linker<'a> {
    db: &'a dyn Db,
    /// The files that lead to the current one.
    trail: Vec<PathBuf>,
    bytes: usize,
}

impl Linker<'_> {
    fn template(&mut self, template: &mut Json) -> Result<(), Problem> {
        let mut sections = template.derived_from(json!({}));
        for key in ["parameters", "variables"] {
            if let Some(section) = template.get(key) {
                sections.set(key, section.clone());
            }
        }
        self.resources(template, &sections)
    }

    fn resources(&mut self, owner: &mut Json, sections: &Json) -> Result<(), Problem> {
        let resources = owner.get_mut("resources").map(Json::children_mut);
        for resource in resources.unwrap_or_default() {
            self.resources(resource, sections)?;
            if is_deployment(resource)
                && let Some(properties) = resource.get_mut("properties")
            {
                self.deployment(properties, sections)?;
            }
        }
        Ok(())
    }

    fn deployment(&mut self, properties: &mut Json, sections: &Json) -> Result<(), Problem> {
        let Some(link) = properties.get("templateLink") else {
            let nested = properties.get_mut("template");
            return nested.map_or(Ok(()), |nested| self.template(nested));
        };
        let Some(path) = linked_path(link, sections) else {
            return Ok(());
        };
        let file = File::at(self.db, &path);
        if !file.exists(self.db) || self.trail.contains(&path) {
            return Ok(());
        }
        self.bytes += file.text(self.db).len();
        if self.bytes > MAX_LINKED_BYTES {
            let limit = MAX_LINKED_BYTES >> 20;
            let message = format!("The linked templates add up to more than {limit} MiB.");
            return Err(link.line.problem(message));
        }
        let mut linked = Json::parse(&path, file.text(self.db))?;
        self.trail.push(path);
        self.template(&mut linked)?;
        self.trail.pop();
        let options = properties.derived_from(json!({ "scope": "inner" }));
        properties.remove("templateLink");
        properties.set("expressionEvaluationOptions", options);
        properties.set("template", linked);
        Ok(())
    }
}

fn linked_path(link: &Json, sections: &Json) -> Option<PathBuf> {
    let relative = match link.get("relativePath") {
        Some(path) => leading_text(&parsed(path.as_str()?)?, sections, 0)?,
        None => {
            let Expression::Call(name, args) =
                follow(parsed(link.text("uri")?)?, sections, Depth::Variables)?
            else {
                return None;
            };
            let [base, relative] = args.as_slice() else {
                return None;
            };
            let base = follow(base.clone(), sections, Depth::Defaults)?.to_string();
            let is_own = base.eq_ignore_ascii_case("deployment().properties.templateLink.uri");
            if !name.eq_ignore_ascii_case("uri") || !is_own {
                return None;
            }
            leading_text(relative, sections, 0)?
        }
    };
    let is_local = Path::new(&relative).is_relative() && !relative.contains(':');
    let path = normalise(&link.line.path.parent()?.join(&relative));
    (is_local && relative.to_ascii_lowercase().ends_with(".json")).then_some(path)
}

fn parsed(text: &str) -> Option<Expression> {
    between_brackets(text).map_or(Some(text.into()), |it| parse_expression(it).ok())
}

fn follow(mut value: Expression, sections: &Json, depth: Depth) -> Option<Expression> {
    for _ in 0..MAX_ALIASES {
        let Some((function, name)) = value.as_lookup() else {
            break;
        };
        value = parsed(match function.to_ascii_lowercase().as_str() {
            "variables" => sections.get("variables")?.text(name)?,
            "parameters" if depth == Depth::Defaults => sections
                .get("parameters")?
                .get(name)?
                .text("defaultValue")?,
            _ => break,
        })?;
    }
    Some(value)
}

/// The path in a value such as `concat(variables('folder'), '/a.json', parameters('sasToken'))`.
fn leading_text(value: &Expression, sections: &Json, depth: usize) -> Option<String> {
    if depth > MAX_ALIASES {
        return None;
    }
    match follow(value.clone(), sections, Depth::Variables)? {
        Expression::String(text) => Some(text.to_string()),
        Expression::Call(name, args) if name.eq_ignore_ascii_case("concat") => {
            let parts = args.iter().take(MAX_ALIASES);
            Some(
                parts
                    .map_while(|it| leading_text(it, sections, depth + 4))
                    .collect(),
            )
        }
        Expression::Call(name, args) if name.eq_ignore_ascii_case("format") => {
            Some(args.first()?.as_str()?.split('{').next()?.to_owned())
        }
        _ => None,
    }
}
