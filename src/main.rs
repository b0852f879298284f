fn main() -> std::process::ExitCode {
    deskgym::cli::main()
}
