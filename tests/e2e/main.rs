//! End-to-end tests: the real launcher and library, against the stand-in driver.
