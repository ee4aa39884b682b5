/// The system's allocator gives large arrays back at once, and a sweep then pays for their pages again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    planarem::command_line(std::env::args_os().collect()).into()
}
