//! Functions of `sys` on arrays and objects, with those that also take strings and those that take lambdas.

use super::shapes;
use crate::builtins::evaluate::{convert, lambdas, numbers, sequences, sets};
use crate::builtins::signature::Spec::{
    Any, Array, ArrayOf, Bool, Int, NonNegativeInt, Null, Object, String, Union,
};
use crate::builtins::signature::{Function, Param, Spec, optional, repeated, required, takes};
use crate::builtins::typing::LambdaInput::{Accumulator, Index, Item, PropertyValue};
use crate::builtins::typing::{Expectation, LambdaOutput, ResultRule};

const KEY_OF_ITEM: Param = required(
    "keyPredicate",
    lambda(&[Any], 1, &String),
    "Gives an item's key.",
)
.expects(Expectation::Lambda(&[Item], LambdaOutput::Any));
const VALUE_OF_ITEM: Param = optional(
    "valuePredicate",
    lambda(&[Any], 1, &Any),
    "Gives the value to store; by default, the item.",
)
.expects(Expectation::Lambda(&[Item], LambdaOutput::Any));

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
            takes(&[repeated(1, "arrays", Array, "The arrays, in order.").expects(Expectation::Result)], Array),
            takes(&[repeated(1, "values", Union(&[Bool, Int, String]), "The pieces of text, in order.").expects(Expectation::Result)], String),
        ],
    )
    .pure(sequences::concat)
    .returns(ResultRule::Concatenated),
    Function::sys(
        "contains",
        "Whether an object has a key (ignoring letter case), an array an item, or a string a substring (minding \
         letter case).",
        &[
            takes(
                &[required("object", Object, "The object to search."), required("propertyName", String, "The key.").expects(Expectation::ItemOfInput)],
                Bool,
            ),
            takes(&[required("array", Array, "The array to search."), required("itemToFind", Any, "The item.").expects(Expectation::ItemOfInput)], Bool),
            takes(
                &[
                    required("string", String, "The string to search."),
                    required("itemToFind", String, "The substring.").expects(Expectation::ItemOfInput),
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
    .pure(sequences::length)
    .returns(ResultRule::Length),
    Function::sys(
        "first",
        "The first item or character: `null` for an empty array, and `''` for an empty string.",
        &[
            takes(&[required("array", Array, "The items.").expects(Expectation::ArrayOfResult)], Any),
            takes(&[required("string", String, "The characters.")], String),
        ],
    )
    .pure(sequences::first)
    .returns(ResultRule::FirstItem),
    Function::sys(
        "last",
        "The last item or character: `null` for an empty array, and `''` for an empty string.",
        &[
            takes(&[required("array", Array, "The items.").expects(Expectation::ArrayOfResult)], Any),
            takes(&[required("string", String, "The characters.")], String),
        ],
    )
    .pure(sequences::last)
    .returns(ResultRule::LastItem),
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
                    required("originalValue", Array, "The items.").expects(Expectation::Result),
                    required("numberToSkip", Int, "How many to drop; it may exceed the length."),
                ],
                Array,
            ),
            takes(
                &[
                    required("originalValue", String, "The characters.").expects(Expectation::Result),
                    required("numberToSkip", Int, "How many to drop; it may exceed the length."),
                ],
                String,
            ),
        ],
    )
    .pure(sequences::skip)
    .returns(ResultRule::Suffix),
    Function::sys(
        "take",
        "The first items of an array, or characters of a string.",
        &[
            takes(
                &[
                    required("originalValue", Array, "The items.").expects(Expectation::Result),
                    required("numberToTake", Int, "How many to keep; it may exceed the length."),
                ],
                Array,
            ),
            takes(
                &[
                    required("originalValue", String, "The characters.").expects(Expectation::Result),
                    required("numberToTake", Int, "How many to keep; it may exceed the length."),
                ],
                String,
            ),
        ],
    )
    .pure(sequences::take)
    .returns(ResultRule::Prefix),
    Function::sys(
        "flatten",
        "Joins an array of arrays into one array. Deeper arrays stay as they are.",
        &[takes(&[required("array", ArrayOf(&Array), "The arrays, in order.").expects(Expectation::ArrayOfResult)], Array)],
    )
    .pure(sequences::flatten)
    .returns(ResultRule::Flattened),
    Function::sys(
        "range",
        "Consecutive integers: `range(1, 3)` is `[1, 2, 3]`.",
        &[takes(
            &[required("startIndex", Int, "The first integer."), required("count", Int, "How many, from 0 to 10,000.")],
            ArrayOf(&Int),
        )],
    )
    .unfolded(numbers::range)
    .returns(ResultRule::Range),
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
        &[takes(&[required("array", Array, "The items.").expects(Expectation::Result)], Array)],
    )
    .pure(sets::distinct)
    .returns(ResultRule::SameItems),
    Function::sys(
        "union",
        "Merges objects deeply, later values winning, or joins arrays without repeating an item. Arrays inside \
         objects are replaced, not merged.",
        &[
            takes(&[repeated(2, "objects", Object, "The objects to merge.").expects(Expectation::Result)], Object),
            takes(&[repeated(2, "arrays", Array, "The arrays to join.").expects(Expectation::Result)], Array),
        ],
    )
    .pure(sets::union)
    .returns(ResultRule::Merged),
    Function::sys(
        "intersection",
        "The properties, or the items, that all the arguments share.",
        &[
            takes(&[repeated(2, "objects", Object, "The objects to compare.").expects(Expectation::Result)], Object),
            takes(&[repeated(2, "arrays", Array, "The arrays to compare.").expects(Expectation::Result)], Array),
        ],
    )
    .pure(sets::intersection),
    Function::sys(
        "shallowMerge",
        "Merges objects at the top level only: a later property replaces an earlier one whole.",
        &[takes(&[required("entries", ArrayOf(&Object), "The objects to merge.").expects(Expectation::ArrayOfResult)], Object)],
    )
    .pure(sets::shallow_merge),
    Function::sys(
        "items",
        "An object's properties as an array of `{ key, value }`, sorted by key.",
        &[takes(&[required("object", Object, "Any object.")], ArrayOf(&shapes::ENTRY))],
    )
    .unfolded(sets::items)
    .returns(ResultRule::Entries),
    Function::sys(
        "objectKeys",
        "An object's keys, sorted.",
        &[takes(&[required("object", Object, "Any object.")], ArrayOf(&String))],
    )
    .unfolded(sets::object_keys)
    .returns(ResultRule::Keys),
    Function::sys(
        "map",
        "The results of calling a lambda on each item.",
        &[takes(
            &[
                required("array", Array, "The items."),
                required("predicate", lambda(&[Any, Int], 1, &Any), "Gets an item, and optionally its index.")
                .expects(Expectation::Lambda(&[Item, Index], LambdaOutput::ItemOfResult)),
            ],
            Array,
        )],
    )
    .returns(ResultRule::MappedItems)
    .with_lambdas(lambdas::map),
    Function::sys(
        "filter",
        "The items for which a lambda returns `true`.",
        &[takes(
            &[
                required("array", Array, "The items.").expects(Expectation::Result),
                required("predicate", lambda(&[Any, Int], 1, &Bool), "Gets an item, and optionally its index.")
                .expects(Expectation::Lambda(&[Item, Index], LambdaOutput::Bool)),
            ],
            Array,
        )],
    )
    .returns(ResultRule::SameItems)
    .with_lambdas(lambdas::filter),
    Function::sys(
        "sort",
        "The items in the order that a lambda decides. Equal items keep their order.",
        &[takes(
            &[
                required("array", Array, "The items.").expects(Expectation::Result),
                required(
                    "predicate",
                    lambda(&[Any, Any], 2, &Bool),
                    "Whether its first argument belongs before its second.",
                )
                .expects(Expectation::Lambda(&[Item, Item], LambdaOutput::Bool)),
            ],
            Array,
        )],
    )
    .returns(ResultRule::SameItems)
    .with_lambdas(lambdas::sort),
    Function::sys(
        "reduce",
        "Folds an array into one value, item by item.",
        &[takes(
            &[
                required("array", Array, "The items."),
                required("initialValue", Any, "The value to start from.").expects(Expectation::Result),
                required(
                    "predicate",
                    lambda(&[Any, Any, Int], 2, &Any),
                    "Gets the value so far, an item, and optionally its index.",
                )
                .expects(Expectation::Lambda(&[Accumulator, Item, Index], LambdaOutput::Result)),
            ],
            Any,
        )],
    )
    .returns(ResultRule::Accumulated)
    .with_lambdas(lambdas::reduce),
    Function::sys(
        "toObject",
        "An object with one property for each item. No two keys may be the same.",
        &[takes(
            &[
                required("array", Array, "The items."),
                KEY_OF_ITEM,
                VALUE_OF_ITEM.expects(Expectation::Lambda(&[Item], LambdaOutput::PropertyOfResult)),
            ],
            Object,
        )],
    )
    .returns(ResultRule::ItemsByKey)
    .with_lambdas(lambdas::to_object),
    Function::sys(
        "groupBy",
        "An object that holds, under each key, an array of the items with that key.",
        &[takes(&[required("array", Array, "The items."), KEY_OF_ITEM, VALUE_OF_ITEM], Object)],
    )
    .returns(ResultRule::GroupsByKey)
    .with_lambdas(lambdas::group_by),
    Function::sys(
        "mapValues",
        "An object with the same keys, whose values have passed through a lambda.",
        &[takes(
            &[
                required("object", Object, "Any object."),
                required("predicate", lambda(&[Any], 1, &Any), "Gets a value, and gives its replacement.")
                .expects(Expectation::Lambda(&[PropertyValue], LambdaOutput::PropertyOfResult)),
            ],
            Object,
        )],
    )
    .returns(ResultRule::MappedValues)
    .with_lambdas(lambdas::map_values),
];

const fn lambda(params: &'static [Spec], required: u8, returns: &'static Spec) -> Spec {
    Spec::Lambda {
        params,
        required,
        returns,
    }
}
