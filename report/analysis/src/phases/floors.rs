//! A step's two floors, in words.

use gpuprof_model::Profile;
use gpuprof_model::steps::Phase;
use gpuprof_terms::format::duration;

pub fn sentence(profile: &Profile, phase: &Phase) -> Option<String> {
    if profile.sampling.serialized {
        return Some("not known, since --exact pauses after each kernel.".into());
    }
    let floors = phase.floors?;
    let mut text = format!("{} with an infinitely fast host", duration(floors.gpu_ns));
    if floors.stalled_ns > phase.median_ns / 10 {
        text += &format!(
            " (for {} of it, queued work waited for something that was not recorded)",
            duration(floors.stalled_ns)
        );
    }
    text += &match floors.host_ns.map(duration) {
        Some(host) if floors.infers_waits => {
            format!(", about {host} with an infinitely fast GPU (no sync was recorded).")
        }
        Some(host) => format!(", {host} with an infinitely fast GPU."),
        None => ". The host's own time is not known: no wait for the GPU was seen.".into(),
    };
    Some(text)
}
