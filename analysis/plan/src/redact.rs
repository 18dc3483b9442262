//! Hides the values in a body that are secret because of where they go, such as a password that is written in place.
//!
//! The evaluator conceals only what a template declares as secure. That is all that Resource Manager hides, but it is
//! too little for text that ends up in a pipeline's log.

use tricep_analysis::arm::eval::{Kind, Members, Unknown, Value};
use tricep_analysis::db::Db;
use tricep_analysis::hir::Name;
use tricep_analysis::secrets::is_secret_property;
use tricep_analysis::types::{Ty, resource_of, resource_type_named};

use crate::{Plan, ResourceId};

impl Plan {
    /// The body to show. Each property that Azure marks as sensitive, or that is named like a secret, is a secret in it.
    pub fn redacted_body(&self, db: &dyn Db, id: ResourceId) -> Value {
        let redaction = Redaction {
            db,
            type_name: &self[id].type_name,
        };
        redaction.value(&self[id].body, self.body_type(db, id), "")
    }

    pub(crate) fn body_type<'db>(&self, db: &'db dyn Db, id: ResourceId) -> Option<Ty<'db>> {
        let resource = &self[id];
        if let Some(source) = resource.source {
            return Some(resource_of(db, source.decl(db)).as_ref().ok()?.body);
        }
        let name = format!("{}@{}", resource.type_name, resource.api_version.as_str()?);
        let found = resource_type_named(db, self[Plan::ROOT].file?, &name);
        Some(found.ok()?.body)
    }
}

/// `value` with a secret wherever its type or a name calls for one.
pub(crate) fn redacted<'db>(db: &'db dyn Db, value: &Value, ty: Ty<'db>) -> Value {
    Redaction { db, type_name: "" }.value(value, Some(ty), "")
}

/// For an object of which it is not known which members are secure.
pub(crate) fn concealed_members(value: &Value) -> Value {
    let Some(members) = value.as_object() else {
        return concealed(value);
    };
    let conceal = |(name, member): (&Name, &Value)| (name.clone(), concealed_unless_switch(member));
    members.iter().map(conceal).collect::<Members>().into()
}

struct Redaction<'a, 'db> {
    db: &'db dyn Db,
    type_name: &'a str,
}

impl<'db> Redaction<'_, 'db> {
    /// `holder` is the name of the nearest property around `value`.
    fn value(&self, value: &Value, ty: Option<Ty<'db>>, holder: &str) -> Value {
        if ty.is_some_and(|ty| ty.is_secure(self.db)) {
            return concealed_unless_switch(value);
        }
        if let Some(items) = value.as_array() {
            let item_type = ty.and_then(|ty| ty.item(self.db));
            let items = items.iter().map(|it| self.value(it, item_type, holder));
            return items.collect::<Vec<Value>>().into();
        }
        if let Some(members) = value.as_object() {
            let members = members
                .iter()
                .map(|(name, it)| (name.clone(), self.member(name, it, ty, holder)));
            return members.collect::<Members>().into();
        }
        // An expression such as `if(unknown, { password: 'a' }, {})` spells out the objects that it chooses from.
        if let Some((function, args)) = value.as_unknown().and_then(Unknown::as_call) {
            let redacted = self.arguments(function, args, ty, holder);
            if redacted != args {
                return Unknown::call(function, &redacted).into();
            }
        }
        // So does a lookup such as `table[unknown]`. The table has a type of its own, so only names tell.
        if let Some((base, key)) = value.as_unknown().and_then(Unknown::as_access) {
            let redacted = self.value(base, None, holder);
            if redacted != *base {
                return Unknown::access(&redacted, key).into();
            }
        }
        value.clone()
    }

    fn member(&self, name: &str, value: &Value, owner: Option<Ty<'db>>, holder: &str) -> Value {
        if is_secret_property(self.type_name, holder, name) {
            return concealed_unless_switch(value);
        }
        let property = owner.and_then(|ty| ty.property(self.db, name));
        self.value(value, property.map(|it| it.ty), name)
    }

    fn arguments(
        &self,
        function: &str,
        args: &[Value],
        ty: Option<Ty<'db>>,
        holder: &str,
    ) -> Vec<Value> {
        let mut redacted = Vec::new();
        for (position, arg) in args.iter().enumerate() {
            let is_member = function == "createObject" && position % 2 == 1;
            let name = is_member.then(|| args[position - 1].as_str()).flatten();
            redacted.push(match name {
                Some(name) => self.member(name, arg, ty, holder),
                None => self.value(arg, ty, holder),
            });
        }
        redacted
    }
}

/// A switch such as `requirePassword` is no secret.
fn concealed_unless_switch(value: &Value) -> Value {
    if matches!(value.kind(), Some(Kind::Bool | Kind::Int)) {
        return value.clone();
    }
    concealed(value)
}

/// `value` as a secret that has no expression of its own to be written as.
pub fn concealed(value: &Value) -> Value {
    Unknown::call("secret", &[]).concealing(value)
}
