//! A step's two floors, in words.

use gpuprof_model::Profile;
use gpuprof_model::steps::Phase;
use gpuprof_terms::format::duration;

pub fn sentence(profile: &Profile, phase: &Phase) -> Option<String> {
    if profile.sampling.serialized {
        return Some("not known, since --exact pauses after each kernel.".into());
    }
    let floors = phase.floors?;
    let gpu = format!("{} with an infinitely fast host", duration(floors.gpu_ns));
    Some(match floors.host_ns.map(duration) {
        Some(host) => format!("{gpu}, {host} with an infinitely fast GPU."),
        None => format!("{gpu}. The host's own time is not known: no wait for the GPU was seen."),
    })
}
