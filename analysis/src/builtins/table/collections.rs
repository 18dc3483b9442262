//! Functions of `sys` on arrays and objects, with those that also take strings and those that take lambdas.

use super::shapes;
use crate::builtins::evaluate::{convert, numbers, sequences, sets};
use crate::builtins::signature::Spec::{
    Any, Array, ArrayOf, Bool, Int, NonNegativeInt, Null, Object, String, Union,
};
use crate::builtins::signature::{Function, Param, Spec, optional, repeated, required, takes};

const KEY_OF_ITEM: Param = required(
    "keyPredicate",
    lambda(&[Any], 1, &String),
    "Gives an item's key.",
);
const VALUE_OF_ITEM: Param = optional(
    "valuePredicate",
    lambda(&[Any], 1, &Any),
    "Gives the value to store; by default, the item.",
);

pub(crate) static FUNCTIONS: &[Function] = &[
    Function::sys(
        "array",
        "Wraps a value in an array. An array is returned unchanged.",
        &[takes(&[required("valueToConvert", Any, "Any value.")], Array)],
    )
    .unfolded(convert::array),
    Function::sys(
        "concat",
        "Joins arrays into one array, or strings into one string.",
        &[
            takes(&[repeated(1, "arrays", Array, "The arrays, in order.")], Array),
            takes(&[repeated(1, "values", Union(&[Bool, Int, String]), "The pieces of text, in order.")], String),
        ],
    )
    .pure(sequences::concat),
    Function::sys(
        "contains",
        "Whether an object has a key (ignoring letter case), an array an item, or a string a substring (minding \
         letter case).",
        &[
            takes(
                &[required("object", Object, "The object to search."), required("propertyName", String, "The key.")],
                Bool,
            ),
            takes(&[required("array", Array, "The array to search."), required("itemToFind", Any, "The item.")], Bool),
            takes(
                &[
                    required("string", String, "The string to search."),
                    required("itemToFind", String, "The substring."),
                ],
                Bool,
            ),
        ],
    )
    .pure(sequences::contains),
    Function::sys(
        "empty",
        "Whether a value is `null`, or has no characters, items or properties.",
        &[takes(&[required("itemToTest", Union(&[Array, Null, Object, String]), "The value to test.")], Bool)],
    )
    .pure(sequences::empty),
    Function::sys(
        "length",
        "How many characters a string has, items an array, or properties an object.",
        &[
            takes(&[required("arg", Union(&[Object, String]), "The value to measure.")], NonNegativeInt),
            takes(&[required("arg", Array, "The value to measure.")], NonNegativeInt),
        ],
    )
    .pure(sequences::length),
    Function::sys(
        "first",
        "The first item or character: `null` for an empty array, and `''` for an empty string.",
        &[
            takes(&[required("array", Array, "The items.")], Any),
            takes(&[required("string", String, "The characters.")], String),
        ],
    )
    .pure(sequences::first),
    Function::sys(
        "last",
        "The last item or character: `null` for an empty array, and `''` for an empty string.",
        &[
            takes(&[required("array", Array, "The items.")], Any),
            takes(&[required("string", String, "The characters.")], String),
        ],
    )
    .pure(sequences::last),
    Function::sys(
        "indexOf",
        "Where a substring (ignoring letter case) or an item occurs first, counting from 0; -1 if nowhere.",
        &[
            takes(
                &[
                    required("stringToSearch", String, "The string to search."),
                    required("stringToFind", String, "The substring."),
                ],
                Int,
            ),
            takes(&[required("array", Array, "The array to search."), required("itemToFind", Any, "The item.")], Int),
        ],
    )
    .pure(sequences::index_of),
    Function::sys(
        "lastIndexOf",
        "Where a substring (ignoring letter case) or an item occurs last, counting from 0; -1 if nowhere.",
        &[
            takes(
                &[
                    required("stringToSearch", String, "The string to search."),
                    required("stringToFind", String, "The substring."),
                ],
                Int,
            ),
            takes(&[required("array", Array, "The array to search."), required("itemToFind", Any, "The item.")], Int),
        ],
    )
    .pure(sequences::last_index_of),
    Function::sys(
        "skip",
        "An array or a string without its first items or characters.",
        &[
            takes(
                &[
                    required("originalValue", Array, "The items."),
                    required("numberToSkip", Int, "How many to drop; it may exceed the length."),
                ],
                Array,
            ),
            takes(
                &[
                    required("originalValue", String, "The characters."),
                    required("numberToSkip", Int, "How many to drop; it may exceed the length."),
                ],
                String,
            ),
        ],
    )
    .pure(sequences::skip),
    Function::sys(
        "take",
        "The first items of an array, or characters of a string.",
        &[
            takes(
                &[
                    required("originalValue", Array, "The items."),
                    required("numberToTake", Int, "How many to keep; it may exceed the length."),
                ],
                Array,
            ),
            takes(
                &[
                    required("originalValue", String, "The characters."),
                    required("numberToTake", Int, "How many to keep; it may exceed the length."),
                ],
                String,
            ),
        ],
    )
    .pure(sequences::take),
    Function::sys(
        "flatten",
        "Joins an array of arrays into one array. Deeper arrays stay as they are.",
        &[takes(&[required("array", ArrayOf(&Array), "The arrays, in order.")], Array)],
    )
    .pure(sequences::flatten),
    Function::sys(
        "range",
        "Consecutive integers: `range(1, 3)` is `[1, 2, 3]`.",
        &[takes(
            &[required("startIndex", Int, "The first integer."), required("count", Int, "How many, from 0 to 10,000.")],
            ArrayOf(&Int),
        )],
    )
    .unfolded(numbers::range),
    Function::sys(
        "min",
        "The least of some integers.",
        &[
            takes(&[repeated(1, "values", Int, "The integers.")], Int),
            takes(&[required("intArray", ArrayOf(&Int), "The integers; at least one.")], Int),
        ],
    )
    .pure(numbers::min),
    Function::sys(
        "max",
        "The greatest of some integers.",
        &[
            takes(&[repeated(1, "values", Int, "The integers.")], Int),
            takes(&[required("intArray", ArrayOf(&Int), "The integers; at least one.")], Int),
        ],
    )
    .pure(numbers::max),
    Function::sys(
        "distinct",
        "The array without repeated items, each where it first occurs.",
        &[takes(&[required("array", Array, "The items.")], Array)],
    )
    .pure(sets::distinct),
    Function::sys(
        "union",
        "Merges objects deeply, later values winning, or joins arrays without repeating an item. Arrays inside \
         objects are replaced, not merged.",
        &[
            takes(&[repeated(2, "objects", Object, "The objects to merge.")], Object),
            takes(&[repeated(2, "arrays", Array, "The arrays to join.")], Array),
        ],
    )
    .pure(sets::union),
    Function::sys(
        "intersection",
        "The properties, or the items, that all the arguments share.",
        &[
            takes(&[repeated(2, "objects", Object, "The objects to compare.")], Object),
            takes(&[repeated(2, "arrays", Array, "The arrays to compare.")], Array),
        ],
    )
    .pure(sets::intersection),
    Function::sys(
        "shallowMerge",
        "Merges objects at the top level only: a later property replaces an earlier one whole.",
        &[takes(&[required("entries", ArrayOf(&Object), "The objects to merge.")], Object)],
    )
    .pure(sets::shallow_merge),
    Function::sys(
        "items",
        "An object's properties as an array of `{ key, value }`, sorted by key.",
        &[takes(&[required("object", Object, "Any object.")], ArrayOf(&shapes::ENTRY))],
    )
    .unfolded(sets::items),
    Function::sys(
        "objectKeys",
        "An object's keys, sorted.",
        &[takes(&[required("object", Object, "Any object.")], ArrayOf(&String))],
    )
    .unfolded(sets::object_keys),
    Function::sys(
        "map",
        "The results of calling a lambda on each item.",
        &[takes(
            &[
                required("array", Array, "The items."),
                required("predicate", lambda(&[Any, Int], 1, &Any), "Gets an item, and optionally its index."),
            ],
            Array,
        )],
    ),
    Function::sys(
        "filter",
        "The items for which a lambda returns `true`.",
        &[takes(
            &[
                required("array", Array, "The items."),
                required("predicate", lambda(&[Any, Int], 1, &Bool), "Gets an item, and optionally its index."),
            ],
            Array,
        )],
    ),
    Function::sys(
        "sort",
        "The items in the order that a lambda decides. Equal items keep their order.",
        &[takes(
            &[
                required("array", Array, "The items."),
                required(
                    "predicate",
                    lambda(&[Any, Any], 2, &Bool),
                    "Whether its first argument belongs before its second.",
                ),
            ],
            Array,
        )],
    ),
    Function::sys(
        "reduce",
        "Folds an array into one value, item by item.",
        &[takes(
            &[
                required("array", Array, "The items."),
                required("initialValue", Any, "The value to start from."),
                required(
                    "predicate",
                    lambda(&[Any, Any, Int], 2, &Any),
                    "Gets the value so far, an item, and optionally its index.",
                ),
            ],
            Any,
        )],
    ),
    Function::sys(
        "toObject",
        "An object with one property for each item. No two keys may be the same.",
        &[takes(&[required("array", Array, "The items."), KEY_OF_ITEM, VALUE_OF_ITEM], Object)],
    ),
    Function::sys(
        "groupBy",
        "An object that holds, under each key, an array of the items with that key.",
        &[takes(&[required("array", Array, "The items."), KEY_OF_ITEM, VALUE_OF_ITEM], Object)],
    ),
    Function::sys(
        "mapValues",
        "An object with the same keys, whose values have passed through a lambda.",
        &[takes(
            &[
                required("object", Object, "Any object."),
                required("predicate", lambda(&[Any], 1, &Any), "Gets a value, and gives its replacement."),
            ],
            Object,
        )],
    ),
];

const fn lambda(params: &'static [Spec], required: u8, returns: &'static Spec) -> Spec {
    Spec::Lambda {
        params,
        required,
        returns,
    }
}
