//! End-to-end tests: the real launcher and library, against the stand-in driver.

mod capture;

mod demo;

mod harness;

mod hazards;

mod jit;

mod jobs;

mod launcher;

mod recordings;

mod window;
