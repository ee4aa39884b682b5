#[global_allocator]
static ALLOCATOR: planarem_linalg::HugePages = planarem_linalg::HugePages;

fn main() -> std::process::ExitCode {
    planarem::command_line(std::env::args_os().collect()).into()
}
