//! The profpipe command line.
