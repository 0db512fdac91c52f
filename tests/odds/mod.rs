//! Exact odds against brute force, arithmetic and sampling, and the `odds` and `roll` commands.

pub mod brute_force;
mod commands;
mod dead_fields;
mod dice;
mod foreign_notation;
mod pool_values;
mod pools;
pub mod query;
mod questions;
mod rules;
