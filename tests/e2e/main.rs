//! End-to-end tests: the real launcher and library, against the stand-in driver.

mod capture;
mod clients;
mod compilers;
mod demo;
mod diff;
mod doctor;
mod exports;
mod findings;
mod golden;
mod gpu_counters;
mod harness;
mod hazards;
mod host;
mod jit;
mod jobs;
mod launcher;
mod library;
mod list;
mod nvtx;
mod page;
mod python;
mod recordings;
mod report;
mod schema;
mod stat;
mod window;
