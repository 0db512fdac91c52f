//! What a play session shows, for the `play` command and the workbench.

pub mod forecast;
pub mod help;
pub mod json;
pub mod output;
pub mod overview;
pub mod players;
pub mod status;
mod status_rows;
pub mod targets;
pub mod transcript;
