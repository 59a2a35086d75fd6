//! Finds, loads and calls NVIDIA's CUPTI and driver libraries at run time.
