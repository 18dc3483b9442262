//! A schema as text for people and agents, and as JSON for programs.

use std::fmt::{self, Display, Formatter};

use serde_json::{Value, json};
use tricep_syntax::property_key;

use super::{DefaultValue, Field, Schema};

impl Schema {
    pub fn to_json(&self) -> Value {
        let mut json = json!({"name": self.name, "description": self.description});
        for (label, fact) in &self.facts {
            json[label] = fact.as_str().into();
        }
        for (heading, fields) in &self.sections {
            json[heading] = fields.iter().map(Field::to_json).collect();
        }
        json
    }
}

impl Display for Schema {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write_comment(out, "", &self.name)?;
        write_comment(out, "", self.description.as_deref().unwrap_or_default())?;
        for (label, fact) in &self.facts {
            write_comment(out, "", &format!("{label}: {fact}"))?;
        }
        for (heading, fields) in &self.sections {
            if fields.is_empty() {
                continue;
            }
            writeln!(out, "\n{heading} {{")?;
            for field in fields {
                field.write(out, "  ")?;
            }
            writeln!(out, "}}")?;
        }
        Ok(())
    }
}

impl Field {
    fn to_json(&self) -> Value {
        let fields: Value = self.fields.iter().map(Field::to_json).collect();
        if self.is_variant {
            return json!({"when": self.name, "fields": fields, "hasMore": self.has_more});
        }
        let default = match &self.default {
            Some(DefaultValue::Shown(text)) => Some(text.as_str()),
            Some(DefaultValue::Secret) => Some("<secret>"),
            None => None,
        };
        json!({
            "name": self.name,
            "type": self.ty,
            "required": self.is_required,
            "readOnly": self.is_read_only,
            "writeOnly": self.is_write_only,
            "secure": self.is_secure,
            "description": self.description,
            "default": default,
            "constraints": self.constraints,
            "fields": fields,
            "hasMore": self.has_more,
        })
    }

    fn write(&self, out: &mut Formatter<'_>, indent: &str) -> fmt::Result {
        write_comment(out, indent, self.description.as_deref().unwrap_or_default())?;
        match self.name.as_str() {
            name if self.is_variant => write!(out, "{indent}when {name}")?,
            "*" => write!(out, "{indent}*: {}", self.ty)?,
            name => write!(out, "{indent}{}: {}", property_key(name), self.ty)?,
        }
        match &self.default {
            Some(DefaultValue::Shown(text)) => {
                write!(out, " = {}", text.replace('\n', &format!("\n{indent}")))?
            }
            Some(DefaultValue::Secret) => write!(out, " = <secret>")?,
            None => {}
        }
        if self.has_more {
            write!(out, " {{ ... }}")?;
        } else if !self.fields.is_empty() {
            write!(out, " {{")?;
        }
        let notes = self.notes();
        if !notes.is_empty() {
            write!(out, "  // {}", notes.join(", "))?;
        }
        writeln!(out)?;
        for field in &self.fields {
            field.write(out, &format!("{indent}  "))?;
        }
        if !self.fields.is_empty() {
            writeln!(out, "{indent}}}")?;
        }
        Ok(())
    }

    fn notes(&self) -> Vec<&str> {
        let marks = [
            (self.is_required, "required"),
            (self.is_read_only, "read-only"),
            (self.is_write_only, "write-only"),
            (self.is_secure, "secure"),
        ];
        let marks = marks.into_iter().filter(|it| it.0).map(|it| it.1);
        marks
            .chain(self.constraints.iter().map(String::as_str))
            .collect()
    }
}

fn write_comment(out: &mut Formatter<'_>, indent: &str, text: &str) -> fmt::Result {
    for line in text.lines().map(str::trim).filter(|it| !it.is_empty()) {
        writeln!(out, "{indent}// {line}")?;
    }
    Ok(())
}
