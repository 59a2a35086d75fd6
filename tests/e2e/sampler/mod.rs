//! The sampler against the worst that NVIDIA's documents allow.

mod periods;
mod scene;
mod set_ups;
mod stops;
