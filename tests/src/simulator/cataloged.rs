//! Providers of any type, which do what the catalog says: a GET adds each read-only property, and
//! leaves out what the catalog knows it to leave out. Real modules read all sorts of properties.

use serde_json::{Map, Value, json};
use tricep_analysis::catalog::{self, CatalogType, PropertyFlags, Shape};
use tricep_plan::Resource;

use super::providers::Realistic;
use super::{Providers, Stored, View};

/// How deeply made-up values are nested.
const LEVELS: usize = 3;

pub struct Cataloged;

impl Providers for Cataloged {
    /// Azure makes some parents by itself, such as an account's `blobServices`.
    fn required_parent<'a>(&self, mut id: &'a str) -> Option<&'a str> {
        let mut topmost = None;
        while let Some(parent) = Realistic.required_parent(id) {
            (topmost, id) = (Some(parent), parent);
        }
        topmost
    }

    fn store(&self, resource: &Resource) -> Value {
        let mut body = Realistic.store(resource);
        body["apiVersion"] = resource.api_version.to_json();
        body
    }

    fn answer_put(&self, id: &str, resources: &View<'_, Stored>, clock: u64) -> Value {
        self.get(id, resources, clock).unwrap_or_default()
    }

    fn get(&self, id: &str, resources: &View<'_, Stored>, _: u64) -> Option<Value> {
        let stored = resources.get(&id.to_lowercase())?;
        let mut whole = stored.written.clone();
        if whole["properties"].is_null() {
            whole["properties"] = json!({});
        }
        let version = whole["apiVersion"].as_str().unwrap_or_default();
        if let Some(known) = catalog::embedded().resource(&stored.type_name, version) {
            answer(&mut whole, known.body());
        }
        whole["id"] = id.into();
        whole["name"] = id.rsplit('/').next().into();
        whole["properties"]["provisioningState"] = "Succeeded".into();
        Some(whole)
    }

    fn list(&self, _: &Value) -> Value {
        let mut keys = json!({
            "keys": [{ "value": "listed" }, { "value": "listed" }],
            "passwords": [{ "value": "listed" }, { "value": "listed" }],
        });
        for order in ["primary", "secondary"] {
            for kind in ["Key", "SharedKey", "MasterKey", "ConnectionString"] {
                keys[format!("{order}{kind}")] = "listed".into();
            }
        }
        keys
    }
}

fn answer(value: &mut Value, ty: CatalogType) {
    match (value, *ty.shape()) {
        (Value::Array(items), Shape::Array { item, .. }) => {
            items.iter_mut().for_each(|it| answer(it, item))
        }
        (Value::Object(members), shape) => {
            let mut properties = Vec::from_iter(ty.properties());
            if let Shape::Discriminated {
                discriminator,
                variants,
                ..
            } = shape
            {
                let tag = members.get(discriminator).and_then(Value::as_str);
                let variant = variants.iter().find(|it| Some(it.0) == tag);
                properties.extend(variant.into_iter().flat_map(|it| it.1.properties()));
            }
            for property in properties {
                let absent = PropertyFlags::WRITE_ONLY | PropertyFlags::NOT_RETURNED;
                if property.flags.intersects(absent) {
                    members.shift_remove(property.name);
                } else if let Some(member) = members.get_mut(property.name) {
                    answer(member, property.ty);
                } else if property.flags.contains(PropertyFlags::READ_ONLY) {
                    members.insert(property.name.into(), made_up(property.ty, LEVELS));
                }
            }
        }
        _ => {}
    }
}

fn made_up(ty: CatalogType, levels: usize) -> Value {
    match *ty.shape() {
        Shape::Bool => false.into(),
        Shape::Int { .. } => 1.into(),
        Shape::Array { item, .. } if levels > 0 => json!([made_up(item, levels - 1)]),
        Shape::Array { .. } => json!([]),
        Shape::Object { .. } | Shape::Discriminated { .. } => {
            let properties = ty.properties().iter().filter(|_| levels > 0);
            let members = properties.map(|it| (it.name.into(), made_up(it.ty, levels - 1)));
            Map::from_iter(members).into()
        }
        _ => "https://made-up.example/".into(),
    }
}
