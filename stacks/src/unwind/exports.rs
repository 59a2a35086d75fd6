//! Finds a symbol in an image's dynamic symbol table, as `dlsym` does under the loader's lock.

use super::elf::Elf;
use crate::memory::Memory;

const DT_HASH: u64 = 4;
const DT_STRTAB: u64 = 5;
const DT_SYMTAB: u64 = 6;
const DT_GNU_HASH: u64 = 0x6fff_fef5;
const SYMBOL_BYTES: u64 = 24;
const MAX_CHAIN: usize = 1000;

/// The address of `name`, if this image defines it.
pub fn find(elf: &Elf, name: &str, memory: &mut impl Memory) -> Option<u64> {
    let (symbols, strings) = (
        table(elf, DT_SYMTAB, memory)?,
        table(elf, DT_STRTAB, memory)?,
    );
    let candidates = match table(elf, DT_GNU_HASH, memory) {
        Some(table) => gnu_chain(table, name, memory)?,
        None => classic_chain(table(elf, DT_HASH, memory)?, name, memory)?,
    };
    candidates.into_iter().find_map(|index| {
        let symbol = symbols + u64::from(index) * SYMBOL_BYTES;
        let (head, value) = (memory.word(symbol)?, memory.word(symbol + 8)?);
        let (name_at, section) = (head as u32, head >> 48);
        let found = memory.bytes(strings + u64::from(name_at), name.len() as u64 + 1)?;
        (section != 0 && found.strip_suffix(b"\0")? == name.as_bytes())
            .then(|| value.wrapping_add(elf.bias))
    })
}

fn table(elf: &Elf, tag: u64, memory: &mut impl Memory) -> Option<u64> {
    let tags = elf.dynamic.clone()?.step_by(16).take(MAX_CHAIN);
    let (entry, _) = tags
        .map_while(|entry| Some((entry, memory.word(entry).filter(|&found| found != 0)?)))
        .find(|&(_, found)| found == tag)?;
    // The loader adds the bias in place, but may not have come to this image yet.
    let address = memory.word(entry + 8)?;
    let address = address.checked_add(if address < elf.bias { elf.bias } else { 0 })?;
    (address < 1 << 60).then_some(address)
}

/// The indices of the symbols that may have this name.
fn gnu_chain(table: u64, name: &str, memory: &mut impl Memory) -> Option<Vec<u32>> {
    let hash = (name.bytes()).fold(5381u32, |hash, byte| {
        hash.wrapping_mul(33).wrapping_add(byte.into())
    });
    let mut int = |index: u64| memory.int(table + index * 4);
    let (buckets, first_symbol, filter_words) = (int(0)?, int(1)?, int(2)?);
    let buckets_at = 4 + 2 * u64::from(filter_words);
    let first = int(buckets_at + u64::from(hash.checked_rem(buckets)?))?;
    let mut found = Vec::new();
    for index in (first..u32::MAX).take(MAX_CHAIN) {
        let link =
            int(buckets_at + u64::from(buckets) + u64::from(index.checked_sub(first_symbol)?))?;
        found.extend((link | 1 == hash | 1).then_some(index));
        if link & 1 == 1 {
            break;
        }
    }
    Some(found)
}

fn classic_chain(table: u64, name: &str, memory: &mut impl Memory) -> Option<Vec<u32>> {
    let hash = object::elf::hash(name.as_bytes());
    let mut int = |index: u64| memory.int(table + index * 4).filter(|&value| value != 0);
    let buckets = int(0)?;
    let first = int(2 + u64::from(hash % buckets));
    let chain = std::iter::successors(first, |&index| {
        int(2 + u64::from(buckets) + u64::from(index))
    });
    Some(chain.take(MAX_CHAIN).collect())
}
