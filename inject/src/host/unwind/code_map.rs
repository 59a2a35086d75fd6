//! What is known about each code address that has been on a stack.

use std::ops::ControlFlow;
use std::sync::Mutex;

use framehop::FrameAddress;
use gpuprof_record::Frame;
use rustc_hash::FxHashMap;

use super::images::{Images, Role, Sighting};
use super::loader;
use super::rule::{self, Rule};
use crate::host::definitions::lock;
use crate::outbox::Outbox;

/// Past this the table starts afresh.
const MAX_ADDRESSES: usize = 50_000;

#[derive(Clone, Copy, Debug)]
pub struct Code {
    pub frame: Frame,
    pub role: Role,
    /// `None` for the outermost frame of a thread.
    pub rule: Option<Rule>,
    /// Its image has been at this address since this time at the latest.
    pub seen_ns: u64,
}

impl Code {
    pub const UNKNOWN: Self = Self {
        frame: Frame::Unknown,
        role: Role::Program,
        rule: Some(Rule::FRAME_POINTER),
        seen_ns: 0,
    };
}

pub struct CodeMap {
    outbox: &'static Outbox,
    known: Mutex<Known>,
    images: Mutex<Images>,
}

#[derive(Default)]
struct Known {
    unloads: u64,
    by_address: FxHashMap<u64, Code>,
}

impl CodeMap {
    pub fn new(outbox: &'static Outbox) -> Self {
        Self {
            outbox,
            known: Mutex::default(),
            images: Mutex::default(),
        }
    }

    /// Catches up with unloads that did not come through our `dlclose`.
    pub fn refresh(&self) {
        loader::refresh();
    }

    pub fn at(&self, address: FrameAddress) -> Code {
        let (key, unloads) = (address.address_for_lookup(), loader::unloads());
        {
            let known = lock(&self.known);
            if known.unloads == unloads
                && let Some(&code) = known.by_address.get(&key)
            {
                return code;
            }
        }
        // An address outside every image is not kept, since a library may be loaded there.
        let Some(code) = self.look_up(address, unloads) else {
            return Code::UNKNOWN;
        };
        let mut known = lock(&self.known);
        if known.unloads != unloads || known.by_address.len() >= MAX_ADDRESSES {
            known.by_address.clear();
            known.unloads = unloads;
        }
        known.by_address.insert(key, code);
        code
    }

    fn look_up(&self, address: FrameAddress, unloads: u64) -> Option<Code> {
        let mut found = None;
        loader::visit(&mut |object| {
            if !object.has_code_at(address.address_for_lookup()) {
                return ControlFlow::Continue(());
            }
            found = Some((Sighting::of(object), rule::rule_at(object, address)));
            ControlFlow::Break(())
        });
        let (sighting, rule) = found?;
        let in_file = address.address_for_lookup().wrapping_sub(sighting.bias);
        let image = lock(&self.images).identify(sighting, unloads, self.outbox);
        Some(Code {
            frame: Frame::Native {
                image: image.id,
                address: in_file,
            },
            role: image.role,
            rule,
            seen_ns: image.seen_ns,
        })
    }
}
