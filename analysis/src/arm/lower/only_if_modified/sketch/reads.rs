//! The sketch of what is read from a resource.

use super::super::stand_ins::{symbol_in, type_in, type_of};
use super::{MAX_TYPE_LEVELS, Sketch, Values, joined};
use crate::arm::Expression;
use crate::catalog::{CatalogType, PropertyFlags, Shape};

impl Values<'_> {
    /// A read may give back what its type calls sensitive, and any secret that was written.
    pub(super) fn of_read(&mut self, function: &str, args: &[Expression]) -> Sketch {
        let function = function.to_ascii_lowercase();
        if !function.starts_with("reference") {
            return Sketch::secret();
        }
        let template = self.template;
        let (symbol, type_name) = (symbol_in(&args[0]), type_in(&args[0]));
        let version = args.get(1).and_then(Expression::as_str);
        let mut whole = self.of_type(type_name.as_deref(), version);
        for (position, resource) in template.resources.iter().enumerate() {
            let own_type = type_of(resource);
            let is_target =
                symbol == Some(&resource.symbol) || type_name.as_ref() == Some(&own_type);
            if is_target && !resource.is_deployment() {
                let version = resource.identity.get("apiVersion");
                whole = whole.joined(self.memoised("reference", &position.to_string(), |values| {
                    let typed = values.of_type(Some(&own_type), version.and_then(|it| it.as_str()));
                    typed.joined(values.of_object(&resource.body))
                }));
            }
        }
        match (function.as_str(), args.len()) {
            ("references", 1) => whole.member(Some("properties")).list(),
            ("references", _) => whole.list(),
            (_, 1 | 2) => whole.member(Some("properties")),
            _ => whole,
        }
    }

    fn of_type(&mut self, type_name: Option<&str>, version: Option<&str>) -> Sketch {
        let known = type_name.zip(version);
        match known.and_then(|(name, version)| self.catalog.resource(name, version)) {
            Some(known) => Sketch::unknown().joined(self.sensitive_parts(known.body(), 0)),
            None => Sketch::unknown(),
        }
    }

    fn sensitive_parts(&mut self, ty: CatalogType, level: usize) -> Sketch {
        let memo = self.sensitive.entry(ty);
        if !*memo.or_insert_with(|| ty.reaches_sensitive()) {
            return Sketch::default();
        }
        if ty.is_sensitive() || level > MAX_TYPE_LEVELS {
            return Sketch::secret();
        }
        let mut inner = |ty| self.sensitive_parts(ty, level + 1);
        let mut sketch = match *ty.shape() {
            Shape::Array { item, .. } => inner(item).list(),
            Shape::Union(members) => joined(members.iter().map(|&it| inner(it))),
            Shape::Discriminated { variants, .. } => joined(variants.iter().map(|it| inner(it.1))),
            _ => Sketch::default(),
        };
        if let Shape::Object { additional, .. } = *ty.shape() {
            sketch.others = additional.map(|it| Box::new(inner(it)));
        }
        for property in ty.properties() {
            if !property.flags.contains(PropertyFlags::WRITE_ONLY) {
                sketch.add(Some(property.name), inner(property.ty));
            }
        }
        sketch
    }
}
