//! A message between two of a browser's processes leaves a marker on each thread that handles it.

use rustc_hash::FxHashMap;

use crate::model::{Marker, Profile, Thread};

/// The sending process, the receiving one, the message's number and its type.
type Key = [String; 4];

/// When each message was sent, and when it was received.
pub(super) struct Messages(FxHashMap<Key, [Option<f64>; 2]>);

pub(super) struct Hop {
    key: Key,
    time: Option<f64>,
    is_sending: bool,
    is_sync: bool,
    /// Whether it is on the thread that sends or receives, and not on one that carries the bytes.
    is_endpoint: bool,
    /// The start of a transfer already stands for it.
    ends_sending: bool,
}

impl Hop {
    pub(super) fn of(profile: &Profile, thread: &Thread, marker: &Marker) -> Option<Self> {
        let fields = super::fields_of_type(profile, marker, "IPC")?;
        let text =
            |key: &str| fields[key].as_str().map_or_else(|| fields[key].to_string(), Into::into);
        let is_sending = fields["direction"] == "sending";
        let (own, other) = (profile.processes[thread.process].pid.clone(), text("otherPid"));
        let [from, to] = if is_sending { [own, other] } else { [other, own] };
        Some(Self {
            key: [from, to, text("messageSeqno"), text("messageType")],
            time: fields["startTime"].as_f64(),
            is_sending,
            is_sync: fields["sync"] == true,
            is_endpoint: fields["phase"].as_str().is_none_or(|phase| phase == "endpoint"),
            ends_sending: is_sending && fields["phase"] == "transferEnd",
        })
    }

    /// None for a hop that is not shown.
    pub(super) fn name(&self) -> Option<&'static str> {
        (!self.ends_sending).then_some(match (self.is_sync, self.is_sending) {
            (false, true) => "IPCOut",
            (false, false) => "IPCIn",
            (true, true) => "SyncIPCOut",
            (true, false) => "SyncIPCIn",
        })
    }
}

impl Messages {
    pub(super) fn new(profile: &Profile) -> Self {
        let mut times: FxHashMap<Key, [Option<f64>; 2]> = FxHashMap::default();
        for thread in &profile.threads {
            let hops = thread.markers.iter().filter_map(|it| Hop::of(profile, thread, &it));
            for hop in hops.filter(|hop| hop.is_endpoint) {
                let time = &mut times.entry(hop.key).or_default()[usize::from(!hop.is_sending)];
                *time = time.or(hop.time);
            }
        }
        Self(times)
    }

    /// From the sending to the receipt, if both were recorded.
    pub(super) fn span(&self, hop: &Hop) -> Option<(f64, f64)> {
        self.0.get(&hop.key).and_then(|&[sent, received]| sent.zip(received))
    }
}
