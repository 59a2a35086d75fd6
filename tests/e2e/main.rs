//! End-to-end tests: the real launcher and library, against the stand-in driver.

mod capture;

mod demo;

mod harness;

mod diff;

mod findings;

mod schema;

mod doctor;
mod hazards;

mod gpu_counters;

mod library;

mod list;

mod compilers;
mod host;
mod stat;

mod jit;

mod jobs;

mod launcher;

mod nvtx;
mod page;

mod recordings;

mod python;

mod report;

mod window;
