//! The code and the words for what took a step's time.

use gpuprof_model::{IdleCause, Profile, ShapeId, Work};
use gpuprof_terms::format::shortened;

pub fn of_idle(cause: IdleCause) -> (String, String) {
    // As the JSON spells the causes of idle time.
    let mut code = String::new();
    for letter in format!("{cause:?}").chars() {
        if letter.is_uppercase() && !code.is_empty() {
            code.push('_');
        }
        code.push(letter.to_ascii_lowercase());
    }
    (code, cause.describe().into())
}

pub fn of_work(profile: &Profile, shape: ShapeId) -> (String, String) {
    match profile[shape].work {
        Work::Kernel(id, _) => {
            let code = if profile[id].is_communication() {
                "communication"
            } else {
                "kernel"
            };
            (code.into(), shortened(&profile[id].name, 48))
        }
        Work::Transfer(transfer, _) => ("copy".into(), transfer.describe()),
    }
}
