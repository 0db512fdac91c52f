//! The `hordescript` command.

// Loading, compiling and narrating allocate many small objects. This allocator is faster for those, and faults fewer pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    hordescript::run_cli()
}
