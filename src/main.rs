fn main() -> std::process::ExitCode {
    planarem::command_line(std::env::args_os().collect()).into()
}
