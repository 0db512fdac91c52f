//! Results as text, JSON, Markdown and HTML.

pub mod compare;
pub mod fight;
pub mod handout;
pub mod json;
pub mod markdown;
pub mod narration;
pub mod odds;
pub mod page;
pub mod play;
pub mod roll;
pub mod sensitivity;
pub mod sim;
pub mod style;
pub mod test_results;
pub mod tune;

mod estimates;
mod grid;
mod objective;

pub use grid::Grid;
