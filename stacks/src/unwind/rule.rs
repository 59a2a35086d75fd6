//! How to get from a frame to its caller, as plain data.
//!
//! framehop is run once for an address, on made-up registers that lie far apart, and its answers show
//! which register and offset each came from. The rule then needs neither framehop nor the library.

use framehop::{
    CacheNative, ExplicitModuleSectionInfo, FrameAddress, MayAllocateDuringUnwind, Module,
    UnwindRegsNative, Unwinder, UnwinderNative,
};

use super::eh_frame::Entry;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// From the frame pointer, or else from the stack pointer.
    pub from_fp: bool,
    pub offset: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    pub caller_sp: Place,
    /// `None`: it is still in the link register.
    pub return_address: Option<Place>,
    /// `None`: this frame leaves it alone.
    pub caller_fp: Option<Place>,
}

impl Rule {
    /// For code that has no unwind information.
    pub const FRAME_POINTER: Self = Self {
        caller_sp: Place {
            from_fp: true,
            offset: 16,
        },
        return_address: Some(Place {
            from_fp: true,
            offset: 8,
        }),
        caller_fp: Some(Place {
            from_fp: true,
            offset: 0,
        }),
    };
}

const SP: u64 = 1 << 36;
const FP: u64 = 2 << 36;
/// Added to an address to make up the value that is stored there.
const STORED: u64 = 4 << 36;

/// `None` for the outermost frame of a thread.
pub fn rule_at(entry: Option<Entry>, address: FrameAddress) -> Option<Rule> {
    let Some(entry) = entry else {
        return Some(Rule::FRAME_POINTER);
    };
    let mut unwinder = UnwinderNative::<&[u8], MayAllocateDuringUnwind>::new();
    unwinder.add_module(module(&entry, address.address_for_lookup()));
    #[cfg(target_arch = "x86_64")]
    let mut registers = UnwindRegsNative::new(address.address(), SP, FP);
    #[cfg(target_arch = "aarch64")]
    let mut registers = UnwindRegsNative::new(3 << 36, SP, FP);
    let mut read = |address: u64| Ok(address.wrapping_add(STORED));
    let Ok(caller) =
        unwinder.unwind_frame(address, &mut registers, &mut CacheNative::new(), &mut read)
    else {
        return Some(Rule::FRAME_POINTER);
    };
    #[cfg(target_arch = "x86_64")]
    let caller_fp = registers.bp();
    #[cfg(target_arch = "aarch64")]
    let caller_fp = registers.fp();
    let return_address = place(caller?.wrapping_sub(STORED));
    Some(
        place(registers.sp()).map_or(Rule::FRAME_POINTER, |caller_sp| Rule {
            caller_sp,
            return_address,
            caller_fp: place(caller_fp.wrapping_sub(STORED)),
        }),
    )
}

fn place(value: u64) -> Option<Place> {
    [(false, SP), (true, FP)]
        .into_iter()
        .find_map(|(from_fp, base)| {
            let offset = i32::try_from(value.wrapping_sub(base) as i64).ok()?;
            Some(Place { from_fp, offset })
        })
}

/// A module that ends just after `address`, with its section at its address in memory.
fn module(entry: &Entry, address: u64) -> Module<&[u8]> {
    let sections = ExplicitModuleSectionInfo {
        base_svma: entry.function,
        eh_frame_svma: Some(entry.address..entry.address + entry.bytes.len() as u64),
        eh_frame: Some(&entry.bytes[..]),
        ..Default::default()
    };
    Module::new(
        String::new(),
        entry.function..address + 1,
        entry.function,
        sections,
    )
}
