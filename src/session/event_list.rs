//! The events of one step, which a saved fight parses only when they are read.
//!
//! They are most of its bytes, and reopening needs none of them.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::eval::{Event, EventKind};

/// An immutable list of events. Clones share it.
#[derive(Clone, Debug)]
pub struct EventList(Arc<LazyEvents>);

#[derive(Debug)]
struct LazyEvents {
    /// `None` if `events` was set at construction.
    json: Option<Box<RawValue>>,
    /// `None` inside if `json` is not a list of events.
    events: OnceLock<Option<Vec<Event>>>,
}

impl EventList {
    /// Parses the events, unless that has been done. Returns `None` if they are malformed.
    pub(super) fn parse_events(&self) -> Option<&[Event]> {
        self.0.events.get_or_init(|| serde_json::from_str(self.0.json.as_ref()?.get()).ok()).as_deref()
    }
}

impl From<Vec<Event>> for EventList {
    fn from(events: Vec<Event>) -> Self {
        Self(Arc::new(LazyEvents { json: None, events: Some(events).into() }))
    }
}

impl Deref for EventList {
    type Target = [Event];

    /// Events that pass their checksum and cannot be parsed come from a later release. One `say` stands for them.
    fn deref(&self) -> &[Event] {
        static PLACEHOLDER: OnceLock<[Event; 1]> = OnceLock::new();
        let text = "This release cannot tell what this command did.";
        let create_placeholder = || [Event { depth: 0, kind: EventKind::Say { text: text.into() } }];
        self.parse_events().unwrap_or_else(|| PLACEHOLDER.get_or_init(create_placeholder))
    }
}

impl PartialEq for EventList {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for EventList {}

impl Serialize for EventList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for EventList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Some(Box::<RawValue>::deserialize(deserializer)?);
        Ok(Self(Arc::new(LazyEvents { json, events: OnceLock::new() })))
    }
}
