//! `hordescript play`: through the library, a pipe and a pseudo-terminal.

mod added_creatures;
mod adventures;
mod commands;
mod data_loss;
mod dice;
mod forecasts;
mod harness;
mod json_lines;
mod manual;
mod misleading_output;
mod next_encounter;
mod param_updates;
mod pipe;
mod player_view;
mod properties;
mod reloading;
mod reopening;
mod roll_ownership;
mod samples;
mod saved_format;
mod saving;
mod several_targets;
mod short_form;
#[cfg(unix)]
mod terminal;
mod traits;
mod turn_groups;
