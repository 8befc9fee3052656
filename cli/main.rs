//! The `profpipe` command.

fn main() -> std::process::ExitCode {
    profpipe::main()
}
