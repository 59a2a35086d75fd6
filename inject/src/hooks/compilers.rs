//! The entry points that stand in for the compilers' functions.

use std::ffi::c_int;

use gpuprof_forcing::compilers::xla::Opaque;
use gpuprof_forcing::compilers::{Context, Frameworks, List, Pools, Text, nvjitlink, nvrtc, xla};
use gpuprof_process::loader::{Object, Review};
use gpuprof_process::{Aside, wrappers};

use crate::process;

/// Like the list of objects that it comes from, it holds for a forked child too.
static FRAMEWORKS: Frameworks = Frameworks::new();

fn context(aside: Aside) -> Context<'static> {
    let process = process::current(aside);
    Context {
        frameworks: &FRAMEWORKS,
        texts: &process.texts,
        outbox: process.outbox,
        keeps_source: !process.options.no_source,
    }
}

wrappers! {
    static CREATE_PROGRAM: fn(program: *mut usize, source: Text, name: Text, count: c_int, headers: List, names: List) -> c_int =
        |real| nvrtc::create(context, real.function, program, [source, name], count, headers, names);
    static COMPILE_PROGRAM: fn(program: usize, count: c_int, options: List) -> c_int =
        |real| nvrtc::compile(context, real, program, count, options);
    static DESTROY_PROGRAM: fn(program: *mut usize) -> c_int =
        |real| nvrtc::destroy(context, real.function, program);
    static CREATE_LINK: fn(link: *mut usize, count: u32, options: List) -> c_int =
        |real| nvjitlink::create(context, real.function, link, count, options);
    static SPAWN: fn(child: Opaque, program: Text, actions: Opaque, attributes: Opaque, words: List, environment: List) -> c_int =
        |real| xla::spawn(context, real.function, [child, actions, attributes], program, words, environment);
}

pub fn redirect<'a>(review: &Review<'a>, object: &'a Object) {
    let pools = Pools {
        create_program: &CREATE_PROGRAM,
        compile_program: &COMPILE_PROGRAM,
        destroy_program: &DESTROY_PROGRAM,
        create_link: &CREATE_LINK,
        spawn: &SPAWN,
    };
    // SAFETY: those are the functions' prototypes.
    unsafe { pools.redirect(review, object, &FRAMEWORKS) };
}
