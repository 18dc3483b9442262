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
    // Azure keeps the last address back in IPv6 too, though `parseCidr` calls it usable.
    let hosts = last_offset(range).saturating_sub(1);
    let index = u128::try_from(index).ok().filter(|index| *index < hosts);
    let index =
        index.ok_or_else(|| EvalError::new("The range has no usable address at that index."))?;
    Ok(address(range, index + 1).to_string().into())
}

fn range_at(args: &[Value]) -> Result<IpNet, EvalError> {
    let text = text_at(args, 0)?.trim();
    text.parse().map_err(|_| EvalError {
        message: "The range must be in CIDR notation, such as `10.0.0.0/16`.".to_owned(),
        // Azure guesses a prefix length for a bare address.
        is_unsupported: text.parse::<IpAddr>().is_ok(),
    })
}

fn last_offset(range: IpNet) -> u128 {
    match range.hostmask() {
        IpAddr::V4(mask) => mask.to_bits().into(),
        IpAddr::V6(mask) => mask.to_bits(),
    }
}

fn address(range: IpNet, offset: u128) -> IpAddr {
    match range.network() {
        IpAddr::V4(start) => Ipv4Addr::from_bits(start.to_bits() | offset as u32).into(),
        IpAddr::V6(start) => Ipv6Addr::from_bits(start.to_bits() | offset).into(),
    }
}
