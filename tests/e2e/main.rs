//! End-to-end tests: the real launcher and library, against the stand-in driver.

mod harness;

mod capture;

mod demo;

mod jit;

mod launcher;

mod recordings;

mod window;
