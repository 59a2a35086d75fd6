//! What each shape and stack is, worked out once for all events.

use std::hash::BuildHasher;

use gpuprof_model::communication::{CollectiveKind, in_mpi};
use gpuprof_model::{Operation, Profile, Shape, Stack, Transfer, Work};
use rustc_hash::FxBuildHasher;

use super::holes::Place;

#[derive(Clone, Copy)]
pub enum Class {
    /// With a hash of its symbol and grid.
    Computes(u64),
    Copies,
    Communicates(CollectiveKind),
    Migrates,
}

/// By their ids.
pub struct Classes {
    pub shapes: Vec<Class>,
    pub stacks: Vec<Place>,
    /// Whether a stack is one on which MPI gives up the CPU.
    pub yields: Vec<bool>,
}

impl Classes {
    pub fn of(profile: &Profile) -> Self {
        let hashes: Vec<u64> = (profile.kernels.iter())
            .map(|kernel| FxBuildHasher.hash_one(&kernel.symbol))
            .collect();
        let kind = |operation, kernel, bytes| CollectiveKind {
            operation,
            kernel,
            ranks: None,
            bytes,
        };
        let class = |shape: &Shape| match shape.work {
            Work::Kernel(id, config) => match profile[id].communication {
                Some(operation) => Class::Communicates(kind(operation, Some(id), None)),
                None => Class::Computes(FxBuildHasher.hash_one((hashes[id.index()], config.grid))),
            },
            Work::Transfer(Transfer::Migration { .. }, _) => Class::Migrates,
            Work::Transfer(transfer, bytes) if transfer.is_between_gpus() => {
                Class::Communicates(kind(Operation::SendRecv, None, Some(bytes)))
            }
            Work::Transfer(..) => Class::Copies,
        };
        let in_mpi = in_mpi(&profile.frames, &profile.stacks);
        let has_code = |stack: &Stack| {
            let mut frames = stack.frames.iter().map(|&id| &profile[id]);
            frames.any(|frame| frame.image.is_some() || frame.file.is_some())
        };
        let place = |(stack, is_mpi)| match is_mpi {
            true => Place::Mpi,
            false if has_code(stack) => Place::Elsewhere,
            false => Place::Unknown,
        };
        let yields = |(stack, &is_mpi): (&Stack, &bool)| {
            let mut frames = stack.frames.iter().map(|&id| &profile[id]);
            is_mpi && frames.any(|frame| frame.function.ends_with("sched_yield"))
        };
        Self {
            yields: profile.stacks.iter().zip(&in_mpi).map(yields).collect(),
            shapes: profile.shapes.iter().map(class).collect(),
            stacks: profile.stacks.iter().zip(in_mpi).map(place).collect(),
        }
    }
}
