//! Floating-point numbers. Bicep has no literal for them, but loaded files and `json()` give them.

use serde_json::Value;

/// A `Value` cannot hold a number that is not finite, yet a loaded file can, and the template must name
/// it. Each is stored as an arbitrary number near the largest, which no real file will spell out.
const STAND_INS: [(f64, f64); 3] = [
    (f64::INFINITY, f64::from_bits(0x7FEF_5EED_C0DE_0001)),
    (f64::NEG_INFINITY, -f64::from_bits(0x7FEF_5EED_C0DE_0001)),
    (f64::NAN, f64::from_bits(0x7FEF_5EED_C0DE_0002)),
];

/// Any number as a value that `float_text` gives back by name.
pub(crate) fn float_value(number: f64) -> Value {
    for (real, stand_in) in STAND_INS {
        if real == number || (real.is_nan() && number.is_nan()) {
            return stand_in.into();
        }
    }
    number.into()
}

/// The number as .NET writes it: `0.5`, `1E-07`, `1E+20`, `-Infinity`.
pub(crate) fn float_text(number: f64) -> String {
    let real = STAND_INS.iter().find(|(_, stand_in)| *stand_in == number);
    let number = real.map_or(number, |&(real, _)| real);
    if number.is_infinite() {
        let sign = if number < 0.0 { "-" } else { "" };
        return format!("{sign}Infinity");
    }
    if let Some((digits, power)) = format!("{number:e}").split_once('e')
        && let Ok(power) = power.parse::<i32>()
        && !(-4..15).contains(&power)
    {
        return format!("{digits}E{power:+03}");
    }
    number.to_string()
}
