//! gpuprof's records, file format and recording options.
