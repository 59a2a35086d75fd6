//! Notices when a profiler in the program asks for CUPTI after we have it.
//!
//! CUPTI has one subscriber, and tells only the latecomer. So we stand in front of its subscribe
//! functions, pass each call on unchanged, and look at the result.

use cupti_sys::Status;
use gpuprof_process::loader::{Object, Review};
use gpuprof_process::{guest, wrappers};
use gpuprof_record::Notice;

use crate::process;

wrappers! {
    static SUBSCRIBE: fn(a: usize, b: usize, c: usize, d: usize) -> Status =
        |real| seen((real.function)(a, b, c, d));
}

fn seen(status: Status) -> Status {
    if status == Status::MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
        && let Some(session) = process::session().filter(|session| session.cuda.get().is_some())
    {
        guest::enter_aside(|aside| session.recorder.note(aside, Notice::SubscriberRefused));
    }
    status
}

pub fn redirect<'a>(review: &Review<'a>, object: &'a Object) {
    let names = [c"cuptiSubscribe", c"cuptiSubscribe_v2"];
    if names.iter().any(|name| object.function(name).is_some()) {
        // SAFETY: both functions take pointers only, and the older one ignores the fourth.
        unsafe { review.definitions(object, |name| names.contains(&name).then_some(&SUBSCRIBE)) };
    }
}
