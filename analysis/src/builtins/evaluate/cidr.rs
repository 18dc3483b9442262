//! Ranges of IPv4 and IPv6 addresses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use serde_json::Value;

use super::{EvalError, Evaluated, Object, int_at, text_at};

pub(crate) fn parse(args: &[Value]) -> Evaluated {
    let range = range_at(args)?;
    let (first, last) = match range {
        IpNet::V6(_) => (0, last_offset(range)),
        IpNet::V4(_) if last_offset(range) < 3 => (0, 0),
        IpNet::V4(_) => (1, last_offset(range) - 1),
    };
    let addresses = [
        Some(("network", range.network())),
        Some(("netmask", range.netmask())),
        range
            .addr()
            .is_ipv4()
            .then(|| ("broadcast", range.broadcast())),
        Some(("firstUsable", address(range, first))),
        Some(("lastUsable", address(range, last))),
    ];
    let mut parts: Object = addresses
        .into_iter()
        .flatten()
        .map(|(key, it)| (key.into(), it.to_string().into()))
        .collect();
    parts.insert("cidr".into(), range.prefix_len().into());
    Ok(parts.into())
}

pub(crate) fn subnet(args: &[Value]) -> Evaluated {
    let (range, prefix, index) = (range_at(args)?, int_at(args, 1)?, int_at(args, 2)?);
    let widest = i64::from(range.max_prefix_len());
    if !(range.prefix_len().into()..=widest).contains(&prefix) {
        return Err(EvalError::new(format!(
            "The new prefix length must be from the range's own up to {widest}."
        )));
    }
    let host_bits = (widest - prefix) as u32;
    let index = u128::try_from(index)
        .ok()
        .filter(|index| *index <= last_offset(range).unbounded_shr(host_bits));
    let index = index
        .ok_or_else(|| EvalError::new("The range has no subnet of that size at that index."))?;
    Ok(format!(
        "{}/{prefix}",
        address(range, index.unbounded_shl(host_bits))
    )
    .into())
}

pub(crate) fn host(args: &[Value]) -> Evaluated {
    let (range, index) = (range_at(args)?, int_at(args, 1)?);
    let Ok(index) = i32::try_from(index) else {
        return Err(EvalError::new("The index must fit in 32 bits."));
    };
    // Azure keeps the last address back in IPv6 too, though `parseCidr` calls it usable.
    let hosts = last_offset(range).saturating_sub(1);
    // Official quirk: a negative index is accepted, and counts back from the network's address.
    if u128::try_from(index).is_ok_and(|index| index >= hosts) {
        return Err(EvalError::new(
            "The range has no usable address at that index.",
        ));
    }
    let offset = (i128::from(index) + 1).cast_unsigned();
    Ok(address(range, offset).to_string().into())
}

fn range_at(args: &[Value]) -> Result<IpNet, EvalError> {
    parse_range(text_at(args, 0)?.trim())
        .ok_or_else(|| EvalError::new("The range must be in CIDR notation, such as `10.0.0.0/16`."))
}

/// The prefix length may also be written as a mask, or left out.
fn parse_range(text: &str) -> Option<IpNet> {
    let Some((address, prefix)) = text.split_once(['/', ' ']) else {
        let address = parse_address(text)?;
        return IpNet::new(address, default_prefix_length(address)).ok();
    };
    let address = parse_address(address)?;
    match prefix.parse() {
        Ok(length) => IpNet::new(address, length).ok(),
        Err(_) => IpNet::with_netmask(address, prefix.parse().ok()?).ok(),
    }
}

/// IPv4 is read as in a URL: `10.1` is `10.0.0.1`, and a leading zero makes a part octal.
fn parse_address(text: &str) -> Option<IpAddr> {
    if !text.bytes().all(|it| it.is_ascii_digit() || it == b'.') || text.ends_with('.') {
        return text.parse().ok();
    }
    match url::Host::parse(text) {
        Ok(url::Host::Ipv4(address)) => Some(address.into()),
        _ => None,
    }
}

/// That of the address's class, from before CIDR.
fn default_prefix_length(address: IpAddr) -> u8 {
    match address {
        IpAddr::V4(address) => match address.octets()[0] {
            ..128 => 8,
            128..192 => 16,
            192.. => 24,
        },
        IpAddr::V6(_) => 64,
    }
}

fn last_offset(range: IpNet) -> u128 {
    match range.hostmask() {
        IpAddr::V4(mask) => mask.to_bits().into(),
        IpAddr::V6(mask) => mask.to_bits(),
    }
}

fn address(range: IpNet, offset: u128) -> IpAddr {
    match range.network() {
        IpAddr::V4(start) => {
            Ipv4Addr::from_bits(start.to_bits().wrapping_add(offset as u32)).into()
        }
        IpAddr::V6(start) => Ipv6Addr::from_bits(start.to_bits().wrapping_add(offset)).into(),
    }
}
