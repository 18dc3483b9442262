//! `uniqueString` and `guid`. Resource names depend on every bit of them.

use serde_json::Value;
use uuid::Uuid;

use super::{EvalError, Evaluated, each, limited, text_at};

pub(crate) fn guid(args: &[Value]) -> Evaluated {
    const NAMESPACE: Uuid = Uuid::from_u128(0x11fb06fb_712d_4ddd_98c7_e71bbd588830);
    let guid = Uuid::new_v5(&NAMESPACE, joined(args)?.as_bytes());
    Ok(guid.to_string().into())
}

pub(crate) fn unique_string(args: &[Value]) -> Evaluated {
    const BASE32: &[u8; 32] = b"abcdefghijklmnopqrstuvwxyz234567";
    let hash = murmur64(joined(args)?.as_bytes());
    let letter = |place: u32| char::from(BASE32[(hash << (5 * place) >> 59) as usize]);
    Ok((0..13).map(letter).collect::<String>().into())
}

/// The text that is hashed.
fn joined(args: &[Value]) -> Result<String, EvalError> {
    limited(each(args, text_at)?.join("-"))
}

/// MurmurHash3's 128-bit form for x86, cut down to two lanes, which no library offers.
fn murmur64(bytes: &[u8]) -> u64 {
    const C1: u32 = 0x239b_961b;
    const C2: u32 = 0xab0e_9789;
    let (mut low, mut high) = (0u32, 0u32);
    for chunk in bytes.chunks(8) {
        let mut block = [0; 8];
        block[..chunk.len()].copy_from_slice(chunk);
        let (block, is_whole) = (u64::from_le_bytes(block), chunk.len() == 8);
        low ^= (block as u32)
            .wrapping_mul(C1)
            .rotate_left(15)
            .wrapping_mul(C2);
        if is_whole {
            low = low
                .rotate_left(19)
                .wrapping_add(high)
                .wrapping_mul(5)
                .wrapping_add(0x561c_cd1b);
        }
        high ^= ((block >> 32) as u32)
            .wrapping_mul(C2)
            .rotate_left(17)
            .wrapping_mul(C1);
        if is_whole {
            high = high
                .rotate_left(13)
                .wrapping_add(low)
                .wrapping_mul(5)
                .wrapping_add(0x0bca_a747);
        }
    }
    let blend = |low: u32, high: u32| {
        (
            low.wrapping_add(high),
            high.wrapping_add(low).wrapping_add(high),
        )
    };
    let (low, high) = blend(low ^ bytes.len() as u32, high ^ bytes.len() as u32);
    let (low, high) = blend(avalanche(low), avalanche(high));
    u64::from(high) << 32 | u64::from(low)
}

fn avalanche(lane: u32) -> u32 {
    let lane = (lane ^ lane >> 16).wrapping_mul(0x85eb_ca6b);
    let lane = (lane ^ lane >> 13).wrapping_mul(0xc2b2_ae35);
    lane ^ lane >> 16
}
